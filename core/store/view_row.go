package store

import (
	"cmp"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A Row reads one row of the queue: a trigger, an extra run, or the placeholder of
// a job that has neither. It is valid until the store next changes.
type Row struct {
	view  *View
	entry *triggerEntry
}

// Keys returns the row's key and its job's. A placeholder has its job's key.
func (r Row) Keys() (row, owner job.Key) { return r.entry.key, r.entry.job.key }

// Trigger returns the row's definition, or nil for a placeholder. It is shared,
// and lacks its keys and its line.
func (r Row) Trigger() *trigger.Trigger {
	if r.entry.status == placeholder {
		return nil
	}
	return r.entry.def
}

// Definitions returns whole copies of the trigger, which is nil for a placeholder, and of the job.
func (r Row) Definitions() (*trigger.Trigger, job.Job) {
	if r.entry.status == placeholder {
		return nil, r.entry.job.definition()
	}
	return new(r.entry.definition()), r.entry.job.definition()
}

// Source returns where the row's trigger is defined or, for a placeholder, its job.
func (r Row) Source() job.Source {
	if r.entry.status == placeholder {
		return r.entry.job.def.Source
	}
	return r.entry.source()
}

// Marks returns the row's marks, which must not be changed.
func (r Row) Marks() *Marks { return &r.entry.read().Marks }

// State returns the state that viewers see, and the run that the row is executing
// or is blocked by, if any.
func (r Row) State() (trigger.State, job.RunID) {
	e := r.entry
	state := e.shownState()
	if state == trigger.Waiting && r.flowWait() != nil {
		return trigger.Blocked, 0
	}
	if !e.job.blocked() && state != trigger.Executing && e.running == 0 {
		return state, 0
	}
	run := e.job.newest
	for e.running > 0 && run.entry != e {
		run = run.older
	}
	if state == trigger.Executing && !run.started {
		return trigger.Acquired, 0
	}
	return state, run.ID
}

func (e *triggerEntry) shownState() trigger.State {
	state := e.state()
	switch {
	case e.status == placeholder && e.job.isRunning():
		return trigger.Executing
	case e.status == placeholder:
		return trigger.Waiting
	case state == trigger.Error || state == trigger.Paused || state == trigger.PausedBlocked:
		return state
	case e.running > 0, e.def.IsStep() && e.job.isRunning():
		return trigger.Executing
	case e.status == live && e.due == 0 && !e.atBoot() && !e.standsBy():
		return trigger.Complete
	}
	return state
}

// Next returns when the row is due, and the narrowest pause that holds it.
func (r Row) Next() (due series.Instant, pause *Pause) {
	if r.entry.status == completed || r.entry.status == placeholder {
		return 0, nil
	}
	return r.entry.due, r.entry.pause()
}

// Previous returns the last slot that the trigger ran or dropped, or 0.
func (r Row) Previous() series.Instant { return r.entry.cursor.Previous }

// Upcoming returns when the next n fires are due, not counting those that are owed.
func (r Row) Upcoming(n int) (times []time.Time) {
	ahead := *r.entry
	if ahead.owes(r.view.now) && ahead.isTrigger() {
		ahead.cursor = ahead.drop(r.view.now).Next
	}
	for ahead.status != completed && ahead.cursor.Slot != 0 && len(times) < n {
		due := ahead.series().Due(ahead.cursor)
		times = append(times, due.Time())
		ahead.cursor = ahead.fireAt(due).Next
	}
	return times
}

// Wait returns what the row's due fire waits for, or what of a flow holds the row
// up, or nil. It is shared.
func (r Row) Wait() *trigger.Wait {
	e, s := r.entry, r.view.store
	if l := s.Queue.waitsFor(e, r.view.now); l != nil {
		return r.view.describe(l.resource)
	}
	if flow := r.flowWait(); flow != nil && !e.job.blocked() {
		return r.view.describe(flow)
	}
	return s.flows.stepWait(e)
}

// AwaitedFlow returns the oldest open flow that has yet to come to this step, or nil.
func (r Row) AwaitedFlow() *Flow {
	f, _ := r.view.store.flows.awaitedBy(r.entry)
	if f == nil {
		return nil
	}
	return f.Flow
}

// flowWait returns the open flow that blocks a root's row, or nil.
func (r Row) flowWait() resource {
	e := r.entry
	if e.status != placeholder && !e.canFire() && (!e.standsBy() || e.def.IsStep()) {
		return nil
	}
	return r.view.store.flows.blocking(e)
}

// Overdue says why the row's job is overdue, or is empty.
func (r Row) Overdue() string {
	e, now := r.entry, r.view.now
	starved := e.read().starved
	switch {
	case starved != nil && starved == r.view.store.Queue.waitsFor(e, now):
		return e.starvingReason(r.view.describe(starved.resource), now)
	case e.job.health != nil && e.job.health.Overdue:
		return e.job.overdueReason(now)
	}
	return ""
}

// Recent returns the job's last few runs, oldest first.
func (r Row) Recent() []RunSummary { return r.entry.job.health.recent() }

// JobProgress returns what the job's runs have left behind.
func (r Row) JobProgress() JobProgress { return *cmp.Or(r.entry.job.progress(), &JobProgress{}) }

// Siblings returns how many other triggers and extra runs the job has.
func (r Row) Siblings() int { return max(0, r.entry.job.entryCount()-1) }
