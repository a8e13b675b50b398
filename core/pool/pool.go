// Package pool is Quartz's ThreadPool and JobRunShell. It runs fires on a bounded
// number of workers, each inside a run shell that tells listeners, enforces the
// timeout and survives a panic.
//
// Runs start in the order that they are dispatched. An idle pool keeps one goroutine,
// until it is drained.
package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/graceful"
)

// DefaultSize is the number of workers unless another is set.
const DefaultSize = 10

// interruptWait is how long [Pool.Drain] waits for interrupted runs to return:
// a little more than a command is given before it is killed outright.
const interruptWait = 7 * time.Second

// ErrNotRunning is wrapped when a run that is asked for is not in a worker.
var ErrNotRunning = errors.New("is not running")

// Options configure a [Pool]. The zero value is ready to use.
type Options struct {
	Name   string // of the node
	Size   int    // [DefaultSize] if zero; or [Unlimited]
	Logger *slog.Logger
	Now    func() time.Time
	// Adopt returns once a run that an earlier scheduler left is surely over,
	// and stops it when ctx is done. If it is nil, such runs are over at once.
	Adopt func(ctx context.Context, run job.Run)
	// Supervisor, if set, is where the functions for commands and requests run them.
	Supervisor Supervisor
}

// A Pool is the [Executor] for one process.
type Pool struct {
	opts          Options
	reporter      Reporter
	refill        func()                          // may be nil
	refilling     atomic.Bool                     // a worker is in refill, and takes a fire next
	parent        atomic.Pointer[context.Context] // of the contexts of runs; it marks them as this pool's
	size          atomic.Int64
	recentOutputs recentOutputs
	spare         spareGoroutine
	registry

	mu       sync.Mutex
	queue    []*dispatch.Fire
	next     int // the head of queue
	workers  map[*worker]struct{}
	starting bool          // a worker is spawned and has not taken a fire yet
	idle     chan struct{} // if set, closed when the last worker ends
}

var _ Executor = (*Pool)(nil)

// New returns an idle pool.
func New(opts Options) *Pool {
	opts.Logger = cmp.Or(opts.Logger, slog.Default())
	if opts.Now == nil {
		opts.Now = time.Now
	}
	p := &Pool{opts: opts, workers: map[*worker]struct{}{}}
	p.Inherit(context.Background())
	p.size.Store(int64(max(cmp.Or(opts.Size, DefaultSize), Unlimited)))
	return p
}

// Inherit gives the runs that start from now on the values of ctx.
func (p *Pool) Inherit(ctx context.Context) {
	p.parent.Store(new(graceful.ForRuns(context.WithoutCancel(ctx), p)))
}

func (p *Pool) base() context.Context { return *p.parent.Load() }

// Holds reports whether ctx comes from one of p's runs.
func (p *Pool) Holds(ctx context.Context) bool { return graceful.InRun(ctx, p) }

// Attach implements [Executor].
func (p *Pool) Attach(r Reporter) { p.reporter = r }

// RefillWith has a worker that finds no fire waiting call refill, which may dispatch
// more, before it ends. It must come before the first dispatch.
func (p *Pool) RefillWith(refill func()) { p.refill = refill }

// Free implements [Executor].
func (p *Pool) Free(running int) int {
	size := int(p.size.Load())
	if size == Unlimited {
		return math.MaxInt
	}
	return size - running
}

// Room implements [Executor]. A pool takes any job.
func (*Pool) Room(*job.Job) int { return math.MaxInt }

// Assign implements [Executor].
func (p *Pool) Assign(*job.Job) (node string, ok bool) { return p.opts.Name, true }

// Dispatch implements [Executor]. Fires for which there is no worker wait for one.
func (p *Pool) Dispatch(fires []*dispatch.Fire) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.next > len(p.queue)/2 {
		p.queue, p.next = slices.Delete(p.queue, 0, p.next), 0
	}
	p.queue = append(p.queue, fires...)
	p.spawnWorker()
}

// spawnWorker starts a worker if a fire waits and none is about to take it. Each
// worker that takes a fire spawns the next, so slow jobs get one each within
// microseconds, while a few workers get through any number of quick ones.
func (p *Pool) spawnWorker() {
	if p.next < len(p.queue) && !p.starting && !p.refilling.Load() && p.Free(len(p.workers)) > 0 {
		w := &worker{pool: p}
		p.workers[w] = struct{}{}
		p.starting = true
		p.spare.run(func() { p.work(w, nil) })
	}
}

// work runs first, if there is one, and then what waits.
func (p *Pool) work(w *worker, first *task) {
	defer p.retire(w) // also if a job calls runtime.Goexit
	if first != nil {
		p.await(first)
	}
	var ended series.Instant
	for t := p.take(w, first == nil); t != nil; {
		p.run(t, ended)
		t, ended = p.take(w, false), w.result.Finished
		if t == nil {
			t, ended = p.refillAndTake(w), 0
		}
	}
}

// refillAndTake is take after a refill. It returns nil if another worker is seeing to that.
func (p *Pool) refillAndTake(w *worker) *task {
	if p.refill == nil {
		return nil
	}
	alone := p.refilling.CompareAndSwap(false, true)
	if !alone {
		return nil
	}
	p.refill()
	p.refilling.Store(false)
	return p.take(w, false)
}

// take returns w's next run, or nil if it is to end.
func (p *Pool) take(w *worker, arriving bool) *task {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.starting = p.starting && !arriving
	if p.next == len(p.queue) || p.Free(len(p.workers)) < 0 {
		return nil
	}
	p.next++
	p.spawnWorker()
	return w.assign(p.queue[p.next-1])
}

func (p *Pool) retire(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.workers, w)
	p.spawnWorker()
	if len(p.workers) == 0 && p.idle != nil {
		close(p.idle)
		p.idle = nil
	}
}

// Adopt implements [Executor].
func (p *Pool) Adopt(fire *dispatch.Fire, process string) {
	w := &worker{pool: p}
	t := w.assign(fire)
	w.result.Process = process
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workers[w] = struct{}{}
	go p.work(w, t)
}

// Kill implements [Executor].
func (p *Pool) Kill(_ context.Context, id job.RunID) error {
	stopped := p.stop(func(run job.RunID) bool { return run == id }, errKilled)
	if stopped == 0 {
		return fmt.Errorf("run %d %w", id, ErrNotRunning)
	}
	return nil
}

// stop cancels the runs that match, ends those that have not started, and counts both.
func (p *Pool) stop(match func(job.RunID) bool, why *StopError) (stopped int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.workers {
		if match(w.id) {
			stopped += w.stop(why)
		}
	}
	now := p.now()
	waiting := slices.DeleteFunc(p.queue[p.next:], func(fire *dispatch.Fire) bool {
		if !match(fire.ID) {
			return false
		}
		stopped++
		p.reporter.Report(dispatch.Result{Fire: fire, Outcome: why.Outcome, Reason: why.Reason, Started: now, Finished: now, Orderly: true})
		return true
	})
	p.queue = p.queue[:p.next+len(waiting)]
	return stopped
}

// Output implements [Executor].
func (p *Pool) Output(ctx context.Context, id job.RunID, offset int64) (job.Chunk, error) {
	if s := p.opts.Supervisor; s != nil {
		if chunk, ok := s.Output(ctx, id, offset); ok {
			return chunk, ctx.Err()
		}
	}
	offset, unabridged := job.PlainOffset(offset)
	if unabridged {
		if chunk, ok := p.recentOutputs.read(id, offset); ok {
			return chunk, nil
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for w := range p.workers {
		if w.id == id {
			return w.outputFrom(offset, unabridged)
		}
	}
	return job.Chunk{}, fmt.Errorf("run %d %w", id, ErrNotRunning)
}

// Resize implements [Executor]. Runs in excess of a smaller size go on to their end.
func (p *Pool) Resize(_ context.Context, workers int) error {
	if workers < 1 && workers != Unlimited {
		return fmt.Errorf("%w number of workers %d: there must be at least one", job.ErrInvalid, workers)
	}
	p.size.Store(int64(workers))
	p.Dispatch(nil)
	p.reporter.Wake()
	return nil
}

// Nodes implements [Executor].
func (p *Pool) Nodes() []Node {
	node := Node{Name: p.opts.Name, Workers: int(p.size.Load()), Funcs: p.funcNames()}
	p.mu.Lock()
	defer p.mu.Unlock()
	node.Busy = len(p.workers)
	return []Node{node}
}

// Drain implements [Executor]. It fails if runs do not return soon after they are interrupted.
func (p *Pool) Drain(ctx context.Context) error {
	p.spare.close()
	p.mu.Lock()
	if len(p.workers) == 0 {
		p.mu.Unlock()
		return nil
	}
	if p.idle == nil {
		p.idle = make(chan struct{})
	}
	idle := p.idle
	p.mu.Unlock()

	select {
	case <-idle:
		return nil
	case <-ctx.Done():
	}
	p.Interrupt("the scheduler was shut down")
	select {
	case <-idle:
		return nil
	case <-time.After(interruptWait):
		return fmt.Errorf("some jobs were still running %s after they were interrupted", interruptWait)
	}
}

// Interrupt stops every run, and has it recorded as interrupted for that reason.
func (p *Pool) Interrupt(reason string) {
	p.stop(func(job.RunID) bool { return true }, &StopError{job.Interrupted, reason})
}

func (p *Pool) now() series.Instant { return series.InstantOf(p.opts.Now()) }
