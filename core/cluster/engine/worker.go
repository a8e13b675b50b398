package engine

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// A worker is the side of a node that runs jobs: it takes batches from River,
// claims their runs, hands those to the pool and stores the results.
//
// River's job ends as soon as the pool has the runs. So River neither times a
// run nor retries it, and whatever it delivers twice fails the claim.
type worker struct {
	river.WorkerDefaults[runBatch]
	node *Node
	pool *pool.Pool

	starting sync.Mutex // keeps a start from slipping past the interruption of all runs
	draining bool

	mu        sync.Mutex
	unstored  []dispatch.Result
	hasResult signal
}

func newWorker(n *Node) *worker {
	w := &worker{node: n, hasResult: newSignal()}
	w.pool = pool.New(pool.Options{Name: n.Name(), Size: n.config.Workers, Logger: n.config.Logger, Now: n.config.Now, Supervisor: n.config.Place})
	place := n.config.Place
	if place != nil {
		w.pool.Register(job.ShellFunc, place.Run)
		w.pool.Register(job.HTTPFunc, place.Run)
	}
	w.pool.Attach(w)
	return w
}

// Work implements [river.Worker]. The leader revokes the runs that it does not claim.
func (w *worker) Work(_ context.Context, delivery *river.Job[runBatch]) error {
	delivered := time.Now()
	l := w.node.lease.Load()
	if l.id != delivery.Args.Lease {
		return nil
	}
	var fires []*dispatch.Fire
	if err := json.Unmarshal(delivery.Args.Fires, &fires); err != nil {
		w.node.config.Logger.Error("the node cannot read the runs that it was sent; is the leader another version?", "error", err)
		return err
	}
	fires = w.claim(l, fires)

	w.starting.Lock()
	defer w.starting.Unlock()
	if l.valid() && !w.draining && time.Since(delivered) < claimTimeout {
		w.pool.Dispatch(fires)
		return nil
	}
	for _, fire := range fires {
		w.Report(w.node.unstarted(fire, fire.Fired))
	}
	return nil
}

// claim returns those of the fires that are this node's to start.
func (w *worker) claim(l *lease, fires []*dispatch.Fire) []*dispatch.Fire {
	var claimed []job.RunID
	claim := rand.Int64()
	retry(l.ctx, func() (err error) {
		claimed, err = claimTasks(l.ctx, w.node.db, runIDs(fires), l.id, claim)
		return err
	})
	slices.Sort(claimed)
	return slices.DeleteFunc(fires, func(fire *dispatch.Fire) bool {
		_, ours := slices.BinarySearch(claimed, fire.ID)
		return !ours
	})
}

// unstarted is the result that has a fire run again, whatever its job says of
// recovery, unless by now its misfire policy drops it.
func (n *Node) unstarted(fire *dispatch.Fire, now series.Instant) dispatch.Result {
	return dispatch.Result{
		Fire: fire, Outcome: job.Interrupted, Reason: n.downtime.whyUnstarted(fire),
		Started: now, Finished: now, Then: job.ReExecute, Unstarted: true, Orderly: true,
	}
}

func (w *worker) interrupt(reason string) {
	w.starting.Lock()
	defer w.starting.Unlock()
	w.pool.Interrupt(reason)
}

// drain is [pool.Pool.Drain], after which no run starts.
func (w *worker) drain(ctx context.Context) error {
	w.starting.Lock()
	w.draining = true
	w.starting.Unlock()
	return w.pool.Drain(ctx)
}

// Report implements [pool.Reporter].
func (w *worker) Report(result dispatch.Result) {
	if result.Outcome == job.Running {
		return // it only names the run's process, which means nothing on another machine
	}
	if result.Outcome == job.Missed { // it was inherited too late to start, and the leader has its misfire policy
		result.Fire.Misfired = false
		result = w.node.unstarted(result.Fire, result.Fire.Fired)
	}
	w.mu.Lock()
	w.unstored = append(w.unstored, result)
	w.mu.Unlock()
	w.hasResult.notify()
}

// Wake implements [pool.Reporter].
func (*worker) Wake() {}

// storeResults stores results as they come, until ctx is done. Those that come
// during one write share the next.
func (w *worker) storeResults(ctx context.Context) {
	for {
		select {
		case <-w.hasResult:
		case <-ctx.Done():
			return
		}
		w.mu.Lock()
		results := slices.Clone(w.unstored)
		w.mu.Unlock()
		for chunk := range slices.Chunk(results, maxResults) {
			if !w.store(ctx, chunk) {
				return
			}
		}
		w.mu.Lock()
		w.unstored = slices.Delete(w.unstored, 0, len(results))
		w.mu.Unlock()
	}
}

// store reports whether the results are stored before ctx is done.
func (w *worker) store(ctx context.Context, results []dispatch.Result) bool {
	ids := make([]int64, len(results))
	bodies := make([][]byte, len(results))
	for i := range results {
		ids[i] = int64(results[i].Fire.ID)
		bodies[i], _ = json.Marshal(&results[i]) // plain data always marshals
	}
	stored := retry(ctx, func() error { return finishTasks(ctx, w.node.db, ids, bodies) })
	place := w.node.config.Place
	if stored && place != nil {
		for _, id := range ids {
			place.Committed(job.RunID(id))
		}
	}
	return stored
}

// awaitStored reports whether every result is stored before ctx is done.
func (w *worker) awaitStored(ctx context.Context) bool {
	for wait := time.Millisecond; ; wait = min(2*wait, retryWait) {
		w.mu.Lock()
		left := len(w.unstored)
		w.mu.Unlock()
		if left == 0 {
			return true
		}
		if !sleep(ctx, wait) {
			return false
		}
	}
}
