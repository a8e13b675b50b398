package loop

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
)

// The wait before a failed commit is retried doubles between these.
const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 2 * time.Second
)

// probeInterval is how long a loop goes without a commit before its next cycle
// commits an empty batch, to learn in good time that its storage is gone.
const probeInterval = 2 * time.Second

// commitTimeout is how long a commit may take before that shows as a fault, and how
// long a shutdown that is not to wait goes on waiting for the journal.
const commitTimeout = 15 * time.Second

// commitGap is how long after one commit the results of commands wait to share the
// next. Their supervisor keeps them meanwhile.
const commitGap = 25 * time.Millisecond

// unsaved is what goes into the next batch, besides the store's own changes.
type unsaved struct {
	fires   []*dispatch.Fire
	outputs map[job.RunID]*job.Output
	number  uint64    // of that batch, less one
	since   time.Time // when the last batch was made; kept only if it is saved, or there is a supervisor
}

func (u *unsaved) addOutput(id job.RunID, output *job.Output) {
	if u.outputs == nil {
		u.outputs = map[job.RunID]*job.Output{}
	}
	u.outputs[id] = output
}

// A committer writes one batch at a time. Whoever needs a commit takes the turn
// and commits for everyone, so changes that arrive together share one write.
type committer struct {
	turn    chan struct{}
	began   atomic.Pointer[time.Time] // of the commit under way
	ctx     context.Context
	abandon context.CancelFunc

	// The rest belongs to whoever has the turn.
	batch     journal.Batch
	fires     []*dispatch.Fire // that start once the batch is committed
	changes   *store.State     // of the batch, until they are encoded
	committed uint64           // how many batches are durable
	err       error            // set while the batch is waiting to be retried
	failedAt  series.Instant
	backoff   time.Duration
	retryAt   time.Time
	lastWrite time.Time // when the last commit began
	draining  bool      // no fire may start any more
	closed    bool
}

// postponeCommit returns until when the next commit is put off, or 0 if it is not.
// No fire waits for that, nor anyone who asks for a commit.
func (l *Loop) postponeCommit() (until series.Instant) {
	if l.Supervisor == nil {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	wait := commitGap - time.Since(l.unsaved.since)
	if wait <= 0 || len(l.unsaved.fires) > 0 || !l.store.Unsaved() {
		return 0
	}
	return l.now().Add(wait)
}

// commitInTurn commits all there is. If that fails it returns when to try again.
func (l *Loop) commitInTurn() (retry series.Instant) {
	c := &l.commits
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	err := l.commit(false)
	if err == nil {
		return 0
	}
	return l.now().Add(max(time.Until(c.retryAt), time.Millisecond))
}

// awaitCommit returns once the batch with that number, from 1, is durable.
func (l *Loop) awaitCommit(ctx context.Context, number uint64) error {
	c := &l.commits
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		l.results.Wake()
		return ctx.Err()
	}
	commit := func() error {
		defer func() { <-c.turn }()
		if c.committed >= number {
			return nil
		}
		return l.commit(false)
	}
	if !l.durable {
		return commit()
	}
	done := make(chan error, 1)
	go func() { done <- commit() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// commit writes what is unsaved; the caller has the turn. A batch that has failed
// goes first, when its wait is over or if forced.
func (l *Loop) commit(force bool) error {
	c := &l.commits
	if c.closed {
		return cmp.Or(c.err, ErrStopped)
	}
	if c.err != nil && (force || !time.Now().Before(c.retryAt)) {
		_ = l.write() // c.err has the result
	}
	if c.err != nil {
		return c.err
	}
	collected := l.collect()
	if !collected {
		return nil
	}
	return l.write()
}

// collect makes a batch of what is unsaved, and reports whether there is any.
func (l *Loop) collect() bool {
	c, u := &l.commits, &l.unsaved
	l.mu.Lock()
	defer l.mu.Unlock()
	probe := l.durable && l.ended != nil && time.Since(c.lastWrite) >= probeInterval
	if !l.store.Unsaved() && !probe {
		return false
	}
	c.batch.Runs, c.changes = l.store.Drain(c.batch.Runs)
	c.fires, u.fires = u.fires, c.fires[:0]
	c.batch.Outputs, u.outputs = u.outputs, nil
	u.number++
	if l.durable || l.Supervisor != nil {
		u.since = time.Now()
	}
	return true
}

// write commits the batch, and then dispatches its fires.
func (l *Loop) write() (err error) {
	c := &l.commits
	var began series.Instant
	if l.durable {
		began, c.lastWrite = l.now(), time.Now()
	}
	if fires := c.fires; len(fires) > 0 && began.Sub(fires[0].Fired) > heartbeat {
		l.mu.Lock()
		for _, fire := range fires { // in a cluster they leave with the commit
			l.store.CheckMisfire(fire, began)
		}
		l.mu.Unlock()
	}
	if c.changes != nil {
		c.batch.Records, err = encode(c.changes)
	}
	if err == nil {
		c.changes = nil
		err = l.timedCommit(&c.batch)
	}
	if err != nil {
		c.backoff = min(max(2*c.backoff, firstRetry), lastRetry)
		c.retryAt = time.Now().Add(c.backoff)
		l.setFault(fmt.Errorf("%w: %w", ErrJournal, err))
		return c.err
	}
	c.committed++
	c.batch.Records, c.batch.Outputs = nil, nil
	if c.err != nil {
		c.backoff = 0
		l.setFault(nil)
	} else if l.durable && time.Since(c.lastWrite) > heartbeat {
		l.mu.Lock()
		l.noteIfLong("the journal was slow to answer", began)
		l.mu.Unlock()
	}
	l.dispatch(c.fires)
	l.acknowledge(c.batch.Runs)
	return nil
}

// acknowledge tells the supervisor which results it need keep no longer.
func (l *Loop) acknowledge(committed []job.Run) {
	if l.Supervisor == nil {
		return
	}
	for i := range committed {
		if committed[i].Outcome != job.Running {
			l.Supervisor.Committed(committed[i].ID)
		}
	}
}

// timedCommit answers to no caller's context, as the batch is everyone's.
func (l *Loop) timedCommit(b *journal.Batch) error {
	if l.durable {
		l.commits.began.Store(new(time.Now()))
		defer l.commits.began.Store(nil)
	}
	if d, ok := l.journal.(Distributor); ok {
		return d.CommitFires(l.commits.ctx, b, l.commits.fires, l.awaitDue)
	}
	if err := l.journal.Commit(l.commits.ctx, b); err != nil {
		return err
	}
	l.awaitDue()
	return nil
}

// awaitDue returns when the fires of the batch may start. There is no head start
// where commits take no time, nor on a clock that sleeping may not move.
func (l *Loop) awaitDue() {
	c := &l.commits
	if len(c.fires) > 0 && l.durable && l.Now == nil {
		l.headStart.await(c.lastWrite, c.fires[len(c.fires)-1].Fired)
	}
}

// dispatch hands committed fires to the workers.
func (l *Loop) dispatch(fires []*dispatch.Fire) {
	if len(fires) == 0 {
		return
	}
	if !l.commits.draining {
		l.mu.Lock()
		now := l.now()
		l.meter.noteFires(l.store.Dispatch(fires, now), now)
		l.mu.Unlock()
		l.Executor.Dispatch(fires)
		return
	}
	for _, fire := range fires {
		l.results.Report(dispatch.Result{
			Fire: fire, Outcome: job.Interrupted, Reason: "the scheduler was shut down before the run could start",
			Started: fire.Fired, Finished: l.now(), Orderly: true,
		})
	}
}
