package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// withdrawalTime is how long the store remembers what a file no longer defines.
// The file may only have been half written.
const withdrawalTime = time.Hour

// withdrawals holds the jobs and triggers that their files have stopped defining.
//
// They are marked, and then taken out of the store's other parts, so that those do
// not see them. To work on one, put its job back first and take it out again afterwards.
type withdrawals struct {
	store    *Store
	jobs     map[job.Key]*jobEntry
	triggers map[job.Key]*triggerEntry // and extra runs
	byID     map[job.RunID]*triggerEntry
	byJob    map[*jobEntry][]*triggerEntry // has every job with anything taken out
	earliest series.Instant                // nothing was withdrawn before it
}

func newWithdrawals(s *Store) withdrawals {
	return withdrawals{
		store: s, jobs: map[job.Key]*jobEntry{}, triggers: map[job.Key]*triggerEntry{},
		byID: map[job.RunID]*triggerEntry{}, byJob: map[*jobEntry][]*triggerEntry{},
	}
}

// anyJob returns the job with that key, withdrawn or not, or nil.
func (s *Store) anyJob(key job.Key) *jobEntry { return cmp.Or(s.index.job(key), s.withdrawn.jobs[key]) }

// anyTrigger returns the entry with that key, withdrawn or not, or nil.
func (s *Store) anyTrigger(key job.Key) *triggerEntry {
	return cmp.Or(s.index.trigger(key), s.withdrawn.triggers[key])
}

func (w *withdrawals) markJob(j *jobEntry, now series.Instant) {
	j.write().Withdrawn = now
	w.store.changes.health(j.key)
	w.store.events.job(event.JobRemoved, j, now)
}

func (w *withdrawals) unmarkJob(j *jobEntry) {
	if j.read().Withdrawn != 0 {
		j.extras.Withdrawn = 0
		w.store.changes.health(j.key)
	}
}

func (w *withdrawals) markTrigger(e *triggerEntry, now series.Instant) {
	e.write().Withdrawn = now
	w.store.changes.progress(e.key)
	w.store.events.trigger(event.TriggerRemoved, e, now)
}

func (w *withdrawals) unmarkTrigger(e *triggerEntry, now series.Instant) {
	if e.read().Withdrawn == 0 {
		return
	}
	e.extras.Withdrawn = 0
	w.store.changes.progress(e.key)
	if e.owes(now) {
		e.delay = max(e.delay, delayedByFile)
	}
	if e.def.Calendar != "" { // it may have changed meanwhile
		w.store.followCalendar(e, e.series(), now)
	}
	w.store.events.trigger(event.TriggerAdded, e, now)
}

// withdrawnAt returns when e was withdrawn, by itself or with its trigger or job, or 0.
func (e *triggerEntry) withdrawnAt() series.Instant {
	if fired := e.original(); fired != nil && fired.read().Withdrawn != 0 {
		return fired.extras.Withdrawn
	}
	return e.job.read().Withdrawn
}

// takeOut takes whatever of j is marked out of the store's other parts.
func (w *withdrawals) takeOut(j *jobEntry, now series.Instant) {
	w.putBack(j, now)
	if !j.indexed() {
		return
	}
	for e := range j.entries() { // a flow does not wait for it to come back
		if e.withdrawnAt() != 0 && e.canFire() && w.store.flows.of(e) != nil {
			w.store.removeTrigger(e, now)
		}
	}
	var entries []*triggerEntry
	since := j.read().Withdrawn
	for e := range j.entries() {
		if at := e.withdrawnAt(); at != 0 {
			entries = append(entries, e)
			since = earlier(since, at)
		}
	}
	if since == 0 {
		return
	}
	w.byJob[j] = entries
	w.earliest = earlier(w.earliest, since)
	if j.read().Withdrawn != 0 {
		w.store.extractJob(j, w.takeOutEntry, now)
		w.jobs[j.key] = j
		return
	}
	for _, e := range entries {
		w.takeOutEntry(e)
	}
}

func (w *withdrawals) takeOutEntry(e *triggerEntry) {
	w.store.extractTrigger(e)
	w.triggers[e.key] = e
	if !e.isTrigger() && e.extras.ExtraRun.Run != 0 {
		w.byID[e.extras.ExtraRun.Run] = e
	}
}

// putBack undoes takeOut, and reports whether there was anything to undo. The marks stay.
func (w *withdrawals) putBack(j *jobEntry, now series.Instant) bool {
	entries, isOut := w.byJob[j]
	if !isOut {
		return false
	}
	delete(w.byJob, j)
	if !j.indexed() {
		delete(w.jobs, j.key)
		w.store.insertJob(j, now)
	}
	for _, e := range entries {
		delete(w.triggers, e.key)
		if !e.isTrigger() {
			delete(w.byID, e.extras.ExtraRun.Run)
		}
		w.store.insertTrigger(e)
	}
	w.store.updatePlaceholder(j)
	return true
}

// expire removes for good what has been withdrawn for long enough.
func (w *withdrawals) expire(now series.Instant) {
	expired := func(since series.Instant) bool { return since != 0 && now.Sub(since) >= withdrawalTime }
	if !expired(w.earliest) {
		return
	}
	w.earliest = 0
	for _, j := range slices.Collect(maps.Keys(w.byJob)) {
		w.putBack(j, now)
		lostTrigger := false
		for e := range j.entries() {
			if expired(e.read().Withdrawn) {
				w.store.removeTrigger(e, now)
				lostTrigger = true
			}
		}
		if expired(j.read().Withdrawn) {
			w.store.removeJob(j, now)
		}
		w.store.removeIfUnused(j, lostTrigger, now)
		w.takeOut(j, now)
	}
}

// earlier returns the earlier of two times, where 0 is none.
func earlier(a, b series.Instant) series.Instant {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
