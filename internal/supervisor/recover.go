package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// leastTimeLeft keeps a run that ended while nobody watched from passing for one that timed out.
const leastTimeLeft = time.Second

// Recover implements [pool.Supervisor].
func (c *Client) Recover(unfinished []job.Run) {
	if c.dir == "" {
		return
	}
	c.spawning.Lock()
	defer c.spawning.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, run := range unfinished {
		c.runs[run.ID] = &tracked{record: record{ID: run.ID, Scheduled: run.Scheduled, Process: run.Process}, settled: make(chan struct{})}
	}
	// Results are read last, as a supervisor saves them until it is reached.
	dead, allReached := c.reachSupervisors()
	allRead := c.readResults()
	ledger, valid := c.dir.readLedger()
	accounted := valid && allReached && allRead
	for _, r := range c.runs {
		switch {
		case r.Ending != nil:
			c.settle(r)
		case r.link != nil:
			r.counted = true
			c.capacity.add()
		default:
			r.doubtful = !accounted || ledger.Doubtful[r.ID] || r.Process != ""
			c.settle(r)
		}
	}
	c.keepLedger = c.own == nil || c.own.Socket != ""
	c.removeSockets(dead...)
}

// expected returns the unfinished run that a record is of, or nil.
func (c *Client) expected(found *record) *tracked {
	if r := c.runs[found.ID]; r != nil && r.Scheduled.Equal(found.Scheduled) {
		return r
	}
	return nil
}

// reachSupervisors links to the older supervisors, and returns the sockets of those that are dead.
func (c *Client) reachSupervisors() (dead []string, all bool) {
	sockets, err := c.dir.list(socketSuffix)
	for _, path := range sockets {
		if c.own != nil && path == c.own.Socket {
			continue
		}
		l, err := dial(path)
		if err != nil {
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) { // one that exits removes it first
				dead = append(dead, path)
			}
			continue
		}
		for _, held := range l.Runs {
			if r := c.expected(held); r != nil {
				r.record, r.link = *held, l
			} else {
				l.send(request{Release: held.ID})
			}
		}
		l.Runs = nil
		c.addLink(l)
	}
	return dead, err == nil && len(dead) == 0
}

// readResults takes the saved results of unfinished runs, and removes the others.
func (c *Client) readResults() (all bool) {
	paths, err := c.dir.list(resultSuffix)
	all = err == nil
	waste, _ := c.dir.list(partialSuffix)
	for _, path := range paths {
		saved, err := readResult(path)
		if err != nil {
			c.logger.Warn("a run's result is lost", "error", err)
			all = false
			waste = append(waste, path)
		} else if r := c.expected(saved); r != nil {
			r.record, r.file = *saved, path
		} else {
			waste = append(waste, path)
		}
	}
	if !all {
		_ = c.dir.removeLedger() // before the evidence goes
	}
	for _, path := range waste {
		_ = os.Remove(path) // or the next scheduler does
	}
	return all
}

// removeSockets removes the sockets of dead supervisors, once the ledger names the runs
// that they leave in doubt. It must be called with the lock held.
func (c *Client) removeSockets(sockets ...string) {
	if c.keepLedger {
		doubtful := map[job.RunID]bool{}
		for id, r := range c.runs {
			if r.doubtful {
				doubtful[id] = true
			}
		}
		if err := c.dir.writeLedger(doubtful); err != nil {
			return
		}
	}
	for _, path := range sockets {
		_ = os.Remove(path) // one that stays only makes the next scheduler careful
	}
}

// lose takes note that a supervisor has ended. An older one does when it has nothing left.
func (c *Client) lose(l *link, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.links = slices.DeleteFunc(slices.Clone(c.links), func(other *link) bool { return other == l })
	if c.closed {
		return
	}
	unexpected := c.own == l
	if unexpected {
		c.own = nil
	}
	for _, r := range c.runs {
		if r.link != l {
			continue
		}
		r.link, r.doubtful = nil, true
		unexpected = true
		if r.Ending == nil {
			c.settle(r)
		}
	}
	if unexpected {
		c.logger.Error("a supervisor has died; the runs that it had will end as interrupted", "pid", l.PID, "error", err)
	}
	c.removeSockets(l.Socket)
}

// Adopt implements [pool.Supervisor].
func (c *Client) Adopt(ctx context.Context, x job.Execution) error {
	c.mu.Lock()
	r := c.runs[x.ID]
	if r == nil {
		r = &tracked{record: record{ID: x.ID, Scheduled: x.Scheduled}, settled: make(chan struct{}), doubtful: true}
		c.runs[x.ID] = r
		c.settle(r)
	}
	r.recorder = x.Recorder
	known := r.link != nil || r.Ending != nil || r.doubtful
	c.mu.Unlock()
	if !known {
		return pool.ErrNeverStarted
	}
	return c.await(ctx, r, &x)
}

// awaitSurvivor waits for what is left of a run that has no supervisor, and stops it if ctx or its timeout says so.
func (c *Client) awaitSurvivor(ctx context.Context, r *tracked, x *job.Execution) error {
	// The run's own context ends when the scheduler leaves, and that must not stop the command.
	watch, stop := context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
	if timeout := x.Job.Timeout; timeout > 0 {
		left := max(timeout-time.Since(x.Started), leastTimeLeft)
		defer time.AfterFunc(left, func() { stop(pool.TimedOut(timeout)) }).Stop()
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		c.survivors.Adopt(watch, job.Run{ID: r.ID, Job: x.Job.Key, Scheduled: r.Scheduled, Process: r.Process})
	}()
	select {
	case <-c.left.Done():
		return pool.ErrLeft
	case <-gone:
	}
	if watch.Err() != nil {
		return context.Cause(watch)
	}
	return pool.ErrLost
}
