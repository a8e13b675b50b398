package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

var epoch = series.InstantOf(time.Date(2030, 1, 7, 0, 0, 0, 0, time.UTC)) // a Monday

func second(n int) series.Instant { return epoch.Add(time.Duration(n) * time.Second) }

func anywhere(*job.Job) (string, bool) { return "", true }

func atOnce() error { return nil }

// A harness is a store with a clock and the journal's part played by maps.
type harness struct {
	*Store
	t       tester
	now     series.Instant
	saved   *State
	history map[job.RunID]job.Run
}

func newHarness(t tester) *harness {
	r := &harness{t: t, now: epoch, saved: NewState(), history: map[job.RunID]job.Run{}}
	r.restart()
	return r
}

func (r *harness) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func overlay[K comparable, V any](saved, changed map[K]*V) {
	for key, value := range changed {
		if saved[key] = value; value == nil {
			delete(saved, key)
		}
	}
}

func (r *harness) save() {
	runs, changed := r.Drain(nil)
	for _, run := range runs {
		r.history[run.ID] = run
	}
	if changed != nil {
		overlay(r.saved.Jobs, changed.Jobs)
		overlay(r.saved.JobProgress, changed.JobProgress)
		overlay(r.saved.Triggers, changed.Triggers)
		overlay(r.saved.Progress, changed.Progress)
		overlay(r.saved.Calendars, changed.Calendars)
		overlay(r.saved.Locks, changed.Locks)
		overlay(r.saved.Flows, changed.Flows)
		overlay(r.saved.Turns, changed.Turns)
		overlay(r.saved.Backfills, changed.Backfills)
		overlay(r.saved.Pauses, changed.Pauses)
		overlay(r.saved.Messages, changed.Messages)
		overlay(r.saved.Deliveries, changed.Deliveries)
		overlay(r.saved.Notes, changed.Notes)
		overlay(r.saved.Counters, changed.Counters)
	}
}

// runs returns history, oldest first.
func (r *harness) runs() (runs []job.Run) {
	r.save()
	for _, run := range r.history {
		runs = append(runs, run)
	}
	slices.SortFunc(runs, func(a, b job.Run) int { return int(a.ID - b.ID) })
	return runs
}

// restart replaces the store by one restored from what was saved, and returns the adopted fires.
func (r *harness) restart() (adopted []*dispatch.Fire) {
	var runs []job.Run
	if r.Store != nil {
		runs = r.runs()
	}
	s, err := Restore(r.saved, new(event.Bus), r.now)
	r.must(err)
	r.Store = s
	for _, run := range runs {
		if run.Outcome == job.Running {
			adopted = append(adopted, s.Adopt(&run, r.now))
		}
	}
	return adopted
}

// fireDue fires up to n triggers that are due.
func (r *harness) fireDue(n int) []*dispatch.Fire {
	r.Queue.Release(r.now)
	r.Queue.Acquire(r.now, r.now, n)
	fires := r.Fire(r.now, anywhere, nil)
	r.Dispatch(fires, r.now)
	return fires
}

func (r *harness) end(fire *dispatch.Fire, outcome job.Outcome, then job.Instruction) {
	r.Complete(&dispatch.Result{Fire: fire, Outcome: outcome, Started: fire.Fired, Finished: r.now, Then: then}, r.now)
}

func (r *harness) view() *View { return r.View(r.now, atOnce) }

func (r *harness) rows(q Query) (rows []*triggerEntry) {
	_, _, err := r.view().Rows(q, func(row Row) { rows = append(rows, row.entry) })
	r.must(err)
	return rows
}

// waiting returns the queue as the model has it: the waiting triggers that have
// a next fire time, in order. Those behind another of their job are in its line.
func (s *Store) waiting() (queue []*triggerEntry) {
	s.Queue.flushDueBy(lastTime)
	s.Queue.tree.Scan(func(it item) bool {
		if e := it.entry; (e.section == scheduled || e.section == inLine) && e.state() == trigger.Waiting {
			queue = append(queue, e)
		}
		return true
	})
	// Only the lines are out of order: merge them in, and leave the tree's order to speak for itself.
	for i, e := range queue {
		for ; e.section == inLine && i > 0 && modelOrder(e, queue[i-1]) < 0; i-- {
			queue[i-1], queue[i] = e, queue[i-1]
		}
	}
	return queue
}

func modelOrder(a, b *triggerEntry) int {
	return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(b.def.EffectivePriority(), a.def.EffectivePriority()), a.key.Compare(b.key))
}
