package engine

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// A dispatcher is the leader's [pool.Executor]. It does not send runs, which
// [fence.CommitFires] has done by the time it gets them: it tracks them, and reports
// their results to the scheduler.
type dispatcher struct {
	members
	leader      *leadership
	reporter    pool.Reporter
	hasFinished signal

	mu           sync.Mutex
	inFlight     map[job.RunID]*dispatch.Fire
	pendingKills map[job.RunID]bool // those that have not reached their node
	finished     []job.RunID        // runs that their nodes say are over
	early        []job.RunID        // likewise, but not in flight: their commit may not have returned yet
}

var _ pool.Executor = (*dispatcher)(nil)

func newDispatcher(leader *leadership) *dispatcher {
	return &dispatcher{
		members: members{leaderAddress: leader.rpc.address}, leader: leader, hasFinished: newSignal(),
		inFlight: map[job.RunID]*dispatch.Fire{}, pendingKills: map[job.RunID]bool{},
	}
}

// Attach implements [pool.Executor].
func (d *dispatcher) Attach(r pool.Reporter) { d.reporter = r }

// Dispatch implements [pool.Executor].
func (d *dispatcher) Dispatch(fires []*dispatch.Fire) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, fire := range fires {
		d.inFlight[fire.ID] = fire
	}
	if len(d.early) > 0 {
		d.finished = append(d.finished, d.early...)
		d.early = nil
		d.hasFinished.notify()
	}
}

// Adopt implements [pool.Executor].
func (d *dispatcher) Adopt(fire *dispatch.Fire, _ string) {
	d.addBusy(fire.Node, 1)
	d.Dispatch([]*dispatch.Fire{fire})
}

// Drain implements [pool.Executor]. The runs go on, for the next leader to adopt.
func (d *dispatcher) Drain(context.Context) error {
	// A stopping scheduler would retry a failed commit, which sends its fires to
	// their nodes, and would then record those fires as never started.
	if d.leader.fence.failing.Load() {
		d.leader.fence.shut()
	}
	return nil
}

func (d *dispatcher) noteFinished(ids []job.RunID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.finished = append(d.finished, ids...)
	d.hasFinished.notify()
}

// collectAsNotified reports results as soon as nodes tell of them, until ctx is done.
func (d *dispatcher) collectAsNotified(ctx context.Context) {
	for {
		select {
		case <-d.hasFinished:
			_ = d.collect(ctx, d.takeFinished()) // collectAll makes up for a failure
		case <-ctx.Done():
			return
		}
	}
}

func (d *dispatcher) takeFinished() (ids []int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range d.finished {
		if d.inFlight[id] != nil {
			ids = append(ids, int64(id))
		} else {
			d.early = append(d.early, id)
		}
	}
	d.finished = d.finished[:0]
	return ids
}

// collectAll reports every result, whether or not its notification arrived, and
// the runs that are lost or revoked.
func (d *dispatcher) collectAll(ctx context.Context) error {
	d.mu.Lock()
	ids := make([]int64, 0, len(d.inFlight))
	for id := range d.inFlight {
		ids = append(ids, int64(id))
	}
	d.early = nil // most were collected already, and the next call finds the others
	d.mu.Unlock()
	if len(ids) == 0 {
		return nil
	}
	if err := expireTasks(ctx, d.leader.db, ids); err != nil {
		return err
	}
	return d.collect(ctx, ids)
}

func (d *dispatcher) collect(ctx context.Context, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	tasks, err := endedTasks(ctx, d.leader.db, ids)
	if err != nil {
		return err
	}
	// All are decoded before any is reported, so that they share the loop's next commit.
	results := make([]dispatch.Result, 0, len(tasks))
	now := d.leader.config.now()
	for _, t := range tasks {
		fire := d.untrack(t.ID)
		if fire != nil {
			results = append(results, d.resultOf(t, fire, max(now, fire.Fired)))
		}
	}
	for _, result := range results {
		d.addBusy(result.Fire.Node, -1)
		d.reporter.Report(result)
	}
	return nil
}

// untrack returns a run's fire, or nil if another collection took it first.
func (d *dispatcher) untrack(id job.RunID) *dispatch.Fire {
	d.mu.Lock()
	defer d.mu.Unlock()
	fire := d.inFlight[id]
	delete(d.inFlight, id)
	delete(d.pendingKills, id)
	return fire
}

func (d *dispatcher) resultOf(t task, fire *dispatch.Fire, now series.Instant) dispatch.Result {
	unknown := func(outcome job.Outcome, reason string) dispatch.Result {
		return dispatch.Result{Fire: fire, Outcome: outcome, Reason: reason, Started: fire.Fired, Finished: now}
	}
	if t.State == taskRevoked {
		return d.leader.node.unstarted(fire, now)
	}
	if t.State != taskDone {
		return unknown(job.Interrupted, "its node stopped answering")
	}
	result := dispatch.Result{Fire: fire}
	if err := json.Unmarshal(t.Result, &result); err != nil {
		return unknown(job.Failed, "its result cannot be read; is its node another version?")
	}
	// The node's clock may differ from the leader's, so the run is moved to lie between its fire and now.
	took := result.Finished.Sub(result.Started)
	result.Started = max(min(result.Started, now.Add(-took)), fire.Fired)
	result.Finished = result.Started.Add(took)
	return result
}
