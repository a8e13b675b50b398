package store

import (
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// rests times the triggers that count from the end of the previous run.
//
// While its fire is going, such a trigger has no slot, so nothing of it can be
// missed or overdue. It gets one when the run, its retries and its flow are over.
// That is asked of the store's other parts, and never counted, so that no way of
// ending a run can leave it without a slot or give it two.
type rests struct {
	store    *Store
	byJob    multimap[*jobEntry, *triggerEntry]
	awaiting map[*triggerEntry]struct{} // those with [Marks.AwaitsEnd]
}

func newRests(s *Store) rests {
	return rests{s, multimap[*jobEntry, *triggerEntry]{}, map[*triggerEntry]struct{}{}}
}

func (r *rests) add(e *triggerEntry) {
	if !e.def.FromEnd {
		return
	}
	r.byJob.add(e.job, e)
	if e.read().AwaitsEnd {
		r.awaiting[e] = struct{}{}
	}
}

func (r *rests) remove(e *triggerEntry) {
	if e.def.FromEnd {
		r.byJob.remove(e.job, e)
		delete(r.awaiting, e)
	}
}

// noteStart takes note of a fire of e, which has advanced. A run by hand also
// restarts the interval, unless a fire is owed, which must not be lost.
func (r *rests) noteStart(e *triggerEntry, fire *dispatch.Fire, now series.Instant) {
	if len(r.byJob) == 0 {
		return
	}
	byHand := fire.Origin == job.Manual || fire.Origin == job.Rerun
	for t := range r.byJob[e.job].all {
		if t == e || byHand && !t.owes(now) {
			r.suspend(t)
		}
	}
}

// noteAdded has a new trigger wait for the run of the one whose place it takes.
func (r *rests) noteAdded(e *triggerEntry) {
	if e.def.FromEnd && r.isGoing(e) {
		r.suspend(e)
	}
}

func (r *rests) suspend(e *triggerEntry) {
	if e.cursor.Slot != 0 && e.status != completed {
		r.awaiting[e] = struct{}{}
		r.store.update(e, func() { e.cursor.Slot, e.write().AwaitsEnd = 0, true })
	}
}

// noteEnd is to be called when a run or a flow of j may have ended. j may be nil.
func (r *rests) noteEnd(j *jobEntry, end, now series.Instant) {
	if len(r.awaiting) == 0 {
		return
	}
	for e := range r.byJob[j].all {
		r.resume(e, end, now)
	}
}

// resumeAll finds the fires that have come to an end in some other way, as when a
// retry is skipped or a step is paused.
func (r *rests) resumeAll(now series.Instant) {
	for e := range r.awaiting {
		r.resume(e, now, now)
	}
}

// resume gives e its next slot, if it awaits an end that has come.
func (r *rests) resume(e *triggerEntry, end, now series.Instant) {
	if !e.read().AwaitsEnd || r.isGoing(e) {
		return
	}
	s := r.store
	delete(r.awaiting, e)
	s.update(e, func() { e.cursor, e.extras.AwaitsEnd = e.series().Rest(e.cursor, end), false })
	s.events.trigger(event.TriggerChanged, e, now)
	s.retireIfSpent(e, now)
}

// isGoing reports whether a fire of e, or one that was asked for by hand, has a run
// going, a retry to come or a flow that more than pauses keep open.
func (r *rests) isGoing(e *triggerEntry) bool {
	s, j := r.store, e.job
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
