package store

import (
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A fromEndTimer gives their slots to the triggers that count from the end of the previous run.
//
// While its fire is going, such a trigger has no slot, so nothing of it can be
// missed or overdue. It gets one when the run, its retries and its flow are over.
// That is asked of the store's other parts, and never counted, so that no way of
// ending a run can leave it without a slot or give it two.
type fromEndTimer struct {
	store    *Store
	byJob    multimap[*jobEntry, *triggerEntry]
	awaiting map[*triggerEntry]struct{} // those with [Marks.AwaitsEnd]
}

func newFromEndTimer(s *Store) fromEndTimer {
	return fromEndTimer{s, multimap[*jobEntry, *triggerEntry]{}, map[*triggerEntry]struct{}{}}
}

func (t *fromEndTimer) add(e *triggerEntry) {
	if !e.def.FromEnd {
		return
	}
	t.byJob.add(e.job, e)
	if e.read().AwaitsEnd {
		t.awaiting[e] = struct{}{}
	}
}

func (t *fromEndTimer) remove(e *triggerEntry) {
	if e.def.FromEnd {
		t.byJob.remove(e.job, e)
		delete(t.awaiting, e)
	}
}

// noteStart takes note of a fire of e, which has advanced. A run by hand also
// restarts the interval, unless a fire is owed, which must not be lost.
func (t *fromEndTimer) noteStart(e *triggerEntry, fire *dispatch.Fire, now series.Instant) {
	if len(t.byJob) == 0 {
		return
	}
	byHand := fire.Origin == job.Manual || fire.Origin == job.Rerun
	for other := range t.byJob[e.job].all {
		if other == e || byHand && !other.owes(now) {
			t.awaitEnd(other)
		}
	}
}

// noteAdded has a new trigger wait for the run of the one whose place it takes.
func (t *fromEndTimer) noteAdded(e *triggerEntry) {
	if e.def.FromEnd && t.isGoing(e) {
		t.awaitEnd(e)
	}
}

func (t *fromEndTimer) awaitEnd(e *triggerEntry) {
	if e.cursor.Slot != 0 && e.status != completed {
		t.awaiting[e] = struct{}{}
		t.store.update(e, func() { e.cursor.Slot, e.write().AwaitsEnd = 0, true })
	}
}

// noteEnd is to be called when a run or a flow of j may have ended. j may be nil.
func (t *fromEndTimer) noteEnd(j *jobEntry, end, now series.Instant) {
	if len(t.awaiting) == 0 {
		return
	}
	for e := range t.byJob[j].all {
		t.giveSlot(e, end, now)
	}
}

// giveSlots finds the fires that have come to an end in some other way, as when a
// retry is skipped or a step is paused.
func (t *fromEndTimer) giveSlots(now series.Instant) {
	for e := range t.awaiting {
		t.giveSlot(e, now, now)
	}
}

// giveSlot gives e its next slot, if it awaits an end that has come.
func (t *fromEndTimer) giveSlot(e *triggerEntry, end, now series.Instant) {
	if !e.read().AwaitsEnd || t.isGoing(e) {
		return
	}
	s := t.store
	delete(t.awaiting, e)
	s.update(e, func() { e.cursor, e.extras.AwaitsEnd = e.series().Rest(e.cursor, end), false })
	s.events.trigger(event.TriggerChanged, e, now)
	s.retireIfSpent(e, now)
}

// isGoing reports whether a fire of e, or one that was asked for by hand, has a run
// going, a retry to come or a flow that more than pauses keep open.
func (t *fromEndTimer) isGoing(e *triggerEntry) bool {
	s, j := t.store, e.job
	counts := func(trigger job.Key, request job.RunID) bool { return trigger == e.key || request != 0 }
	if j.isRunning() {
		for run := j.newest; run != nil; run = run.older {
			if counts(run.Trigger, run.Request) {
				return true
			}
		}
	}
	for _, key := range [...]job.Key{e.key, j.key} {
		for retry := range s.extraRuns.byTrigger[key].all {
			if retry.job == j && retry.canFire() && counts(key, retry.extras.ExtraRun.ID) {
				return true
			}
		}
	}
	for f := range s.flows.open[j.key].all {
		if (f.Scheduled == e.cursor.Previous || f.ID != 0) && !f.isStalled() {
			return true
		}
	}
	return false
}

// finished returns when the run ended, which may be well before a scheduler hears of it.
func (end *ending) finished(now series.Instant) series.Instant {
	if end.run.Outcome == job.Interrupted { // nobody saw when
		return now
	}
	return earlier(end.result.Finished, now)
}
