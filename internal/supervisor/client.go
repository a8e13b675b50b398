package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/internal/shell"
)

// goodbyeWait bounds how long [Client.Close] waits for supervisors that do not answer.
const goodbyeWait = 2 * time.Second

// Options configure a [Client].
type Options struct {
	// Dir is a private folder, which one scheduler uses at a time. If it is empty,
	// runs outlive the scheduler but nobody collects their results.
	Dir string
	// State identifies the scheduler's state: see [shell.Options].
	State string
	// Logger is [slog.Default] if nil.
	Logger *slog.Logger
}

// A Client is a scheduler's side of its supervisors. It is safe for concurrent use.
type Client struct {
	dir       folder
	state     string
	logger    *slog.Logger
	survivors *shell.Runner
	capacity  *capacity
	left      context.Context // done after Leave
	leave     context.CancelFunc

	spawning sync.Mutex
	lastCall atomic.Uint64
	calls    sync.Map // a read's number, to the channel for its answer

	mu         sync.Mutex
	own        *link   // takes new runs; nil until one is needed
	links      []*link // own and older ones; replaced, never changed
	runs       map[job.RunID]*tracked
	lease      *lease
	keepLedger bool
	closed     bool
}

var _ pool.Supervisor = (*Client)(nil)

// A tracked is a run from when it is sent or recovered until its result is committed.
type tracked struct {
	record
	link     *link         // nil if no living supervisor has it
	settled  chan struct{} // closed once it has an Ending or no link
	recorder job.Recorder  // nil until it is sent or adopted
	doubtful bool          // it may have started, and nobody knows what came of it
	file     string        // has its result
	counted  bool          // it counts against the capacity
}

// New returns a Client. It starts no process until there is a run.
func New(opts Options) *Client {
	c := &Client{dir: folder(opts.Dir), state: opts.State, logger: cmp.Or(opts.Logger, slog.Default()), runs: map[job.RunID]*tracked{}}
	c.survivors = shell.New(shell.Options{State: c.state, Logger: c.logger})
	c.left, c.leave = context.WithCancel(context.Background())
	reserveThreads()
	c.capacity = newCapacity(measureLimit)
	return c
}

// Run is the [job.Func] for commands and HTTP requests.
func (c *Client) Run(ctx context.Context, x job.Execution) error {
	r, err := c.start(ctx, x)
	if c.left.Err() != nil {
		return pool.ErrLeft
	}
	if err != nil {
		return err
	}
	return c.await(ctx, r, &x)
}

func (c *Client) start(ctx context.Context, x job.Execution) (*tracked, error) {
	if x.Job.Command == nil && x.Job.Request == nil {
		return nil, errors.New("the job has no command or HTTP request")
	}
	if err := c.capacity.enter(ctx, c.left); err != nil {
		return nil, err
	}
	r := &tracked{record: record{ID: x.ID, Scheduled: x.Scheduled}, settled: make(chan struct{}), recorder: x.Recorder, counted: true}
	x.Recorder = nil
	for {
		var l *link
		err := shell.RetryWhileShort(ctx, func() (err error) {
			l, err = c.ownLink()
			return err
		})
		if err != nil {
			c.capacity.exit()
			return nil, fmt.Errorf("cannot start the supervisor: %w", err)
		}
		if c.sendRun(l, r, &x) {
			return r, nil
		}
	}
}

// sendRun reports false if the supervisor has gone meanwhile.
func (c *Client) sendRun(l *link, r *tracked, x *job.Execution) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.own != l {
		return false
	}
	r.link = l
	c.runs[r.ID] = r
	l.send(request{Start: x})
	return true
}

// ownLink returns the supervisor for new runs, which it starts if need be.
func (c *Client) ownLink() (*link, error) {
	c.spawning.Lock()
	defer c.spawning.Unlock()
	c.mu.Lock()
	l := c.own
	c.mu.Unlock()
	if l != nil {
		return l, nil
	}
	if c.left.Err() != nil {
		return nil, pool.ErrLeft
	}
	l, err := spawn(c.dir, c.state)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.Socket == "" {
		c.keepLedger = false
		_ = c.dir.removeLedger() // nothing more can be done on such a disk
	}
	c.own = l
	c.addLink(l)
	return l, nil
}

// addLink must be called with the lock held.
func (c *Client) addLink(l *link) {
	c.links = append(slices.Clip(c.links), l)
	c.sendLease(l)
	go c.listen(l)
}

// await returns when a run has ended. It passes on a request to stop it.
func (c *Client) await(ctx context.Context, r *tracked, x *job.Execution) error {
	for stopped := ctx.Done(); ; stopped = nil {
		select {
		case <-c.left.Done():
			return pool.ErrLeft
		case <-stopped:
			c.stop(r, context.Cause(ctx))
		case <-r.settled:
			switch {
			case r.Ending == nil:
				return c.awaitSurvivor(ctx, r, x)
			case r.Ending.Outcome == job.OK:
				return nil
			}
			return errors.New(r.Ending.Reason)
		}
	}
}

func (c *Client) stop(r *tracked, cause error) {
	why, ok := errors.AsType[*pool.StopError](cause)
	if !ok {
		why = &pool.StopError{Outcome: job.Failed, Reason: pool.Reason(cause)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.link != nil {
		r.link.send(request{Stop: &stop{r.ID, why.Outcome, why.Reason}})
	}
}

// listen acts on a supervisor's reports until there are no more.
func (c *Client) listen(l *link) {
	defer close(l.over)
	defer l.hangUp()
	for {
		r, err := l.receive()
		switch {
		case err != nil:
			l.hangUp()
			c.lose(l, cmp.Or(l.reap(), err))
			return
		case r.Goodbye:
			return
		case r.Run != nil:
			c.update(l, r.Run)
		case r.Output != nil:
			c.deliver(r.Output)
		case r.Log != nil:
			c.log(r.Log)
		}
	}
}

func (c *Client) update(from *link, news *record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.runs[news.ID]
	if r == nil || r.link != from || r.Ending != nil {
		return
	}
	r.record = *news
	if r.Ending != nil {
		c.settle(r)
	} else if r.recorder != nil {
		r.recorder.Spawned(r.Process)
	}
}

// settle must be called with the lock held.
func (c *Client) settle(r *tracked) {
	if r.counted {
		c.capacity.exit()
	}
	close(r.settled)
}

func (c *Client) log(line *logLine) {
	args := make([]any, len(line.Args))
	for i, arg := range line.Args {
		args[i] = arg
	}
	c.logger.Log(context.Background(), line.Level, line.Text, args...)
}

// Ending implements [pool.Supervisor].
func (c *Client) Ending(id job.RunID) *pool.Ending {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.runs[id]; r != nil {
		return r.Ending
	}
	return nil
}

// Committed implements [pool.Supervisor].
func (c *Client) Committed(id job.RunID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r := c.runs[id]
	if r == nil {
		return
	}
	delete(c.runs, id)
	if r.link != nil {
		r.link.send(request{Release: id})
	}
	if r.file != "" {
		_ = os.Remove(r.file) // or the next scheduler does
	}
}

// Capacity implements [pool.Supervisor].
func (c *Client) Capacity() (runs int, scarce string) { return c.capacity.current() }

// Leave lets go of all runs, for the scheduler that is about to take this one's
// place. From now on [Client.Run] and [Client.Adopt] return [pool.ErrLeft].
func (c *Client) Leave() { c.leave() }

// Close is called once the scheduler has stopped. It returns when the supervisors
// that have nothing to look after have exited.
func (c *Client) Close() {
	successor := c.left.Err() != nil
	c.leave()
	c.spawning.Lock()
	defer c.spawning.Unlock()
	c.mu.Lock()
	links := c.links
	if c.keepLedger && !successor && len(c.runs) == 0 {
		_ = c.dir.removeLedger() // one that stays is still true
	}
	c.closed, c.keepLedger = true, false
	c.mu.Unlock()
	for _, l := range links {
		l.send(request{Goodbye: &goodbye{successor}})
	}
	limited, cancel := context.WithTimeout(context.Background(), goodbyeWait)
	defer cancel()
	for _, l := range links {
		select {
		case <-l.over:
		case <-limited.Done():
			l.hangUp()
		}
	}
}
