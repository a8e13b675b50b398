package store

import (
	"fmt"
	"math"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

const (
	// A fire starves once it has waited starvingTime, or through two more of its
	// slots. No wait shorter than shortestWait counts: it may be part of a burst.
	starvingTime = time.Minute
	shortestWait = time.Second
	// maxChecked bounds the work of one search for starving fires.
	maxChecked = 2048
)

// An overdueWatch announces the jobs that become overdue, each once until it next
// succeeds. A job is overdue if it has not succeeded for the time that it sets, if
// it sets none and one run blocks two of its fires, or if one of its fires starves.
type overdueWatch struct {
	store *Store
	timed map[*jobEntry]struct{} // the jobs that set a time
	next  series.Instant         // when the first of those would be overdue, at the last check
}

func newOverdueWatch(s *Store) overdueWatch {
	return overdueWatch{store: s, timed: map[*jobEntry]struct{}{}}
}

// track takes note that j was added, redefined or removed.
func (w *overdueWatch) track(j *jobEntry, now series.Instant) {
	if j.def.Overdue == 0 || !j.indexed() {
		delete(w.timed, j)
		return
	}
	w.timed[j] = struct{}{}
	h := j.ensureHealth()
	if h.Since == 0 {
		h.Since = now
		w.store.changes.health(j.key)
	}
}

func (w *overdueWatch) checkJobs(now series.Instant) {
	w.next = math.MaxInt64
	for j := range w.timed {
		left := j.def.Overdue - now.Sub(j.health.Since)
		switch {
		case j.health.Overdue:
		case left < 0:
			w.announce(j, j.overdueReason(now), "", now)
		default:
			w.next = min(w.next, now.Add(min(left, time.Hour)))
		}
	}
	for run := range w.store.Runs.active() {
		j := run.job
		if !j.ensureHealth().Overdue && j.def.Overdue == 0 && j.blocked() && run.blocksTwoFires(now) {
			w.announce(j, j.overdueReason(now), "", now)
		}
	}
}

func (run *activeRun) blocksTwoFires(now series.Instant) bool {
	fires := 0
	for e := range run.job.entries() {
		if e.owes(now) && e.due > run.Fired && e.isTrigger() && e.state() == trigger.Blocked {
			fires += e.drop(now).Missed
		}
		if fires >= 2 {
			return true
		}
	}
	return false
}

// overdueReason says why j is overdue by its own time or its own run, or is empty.
func (j *jobEntry) overdueReason(now series.Instant) string {
	h := j.health
	switch {
	case j.def.Overdue > 0 && now.Sub(h.Since) > j.def.Overdue:
		return "no success for " + timetext.Brief(now.Sub(h.Since))
	case j.def.Overdue == 0 && j.blocked():
		return fmt.Sprintf("run %d has blocked two fires or more", j.newest.ID)
	}
	return ""
}

// checkWaits looks for starving fires, in a part of the lines at each call.
func (w *overdueWatch) checkWaits(now series.Instant) {
	q := &w.store.Queue
	if q.workers.since != 0 {
		q.flushDueBy(now)
		w.checkLine(&q.workers, maxChecked, now)
	}
	budget := maxChecked
	for _, kind := range [...]delay{delayedByNodes, delayedByCapacity, delayedByFlow, delayedByLock} {
		for _, l := range q.lines[kind] {
			if budget <= 0 {
				return
			}
			budget -= 1 + w.checkLine(l, budget, now)
		}
	}
}

// checkLine goes on for up to most waiters where it last stopped, and returns how many it checked.
func (w *overdueWatch) checkLine(l *line, most int, now series.Instant) int {
	due := rank(l.waiters, func(it item) bool { return it.at <= now.Add(-shortestWait) })
	if l.checked >= due {
		l.checked = 0
	}
	items, _ := window(l.waiters, l.checked, min(most, due-l.checked))
	l.checked += len(items)

	var wait *trigger.Wait
	for _, it := range items {
		e := it.entry
		if !w.starves(e, l, now) {
			continue
		}
		e.setStarved(l)
		if e.job.ensureHealth().Overdue {
			continue
		}
		if wait == nil {
			wait = new(l.resource.describe(&w.store.Runs))
		}
		w.announce(e.job, e.starvingReason(wait, now), l.cause(), now)
	}
	return len(items)
}

// starves reports whether e has just now waited in l for too long.
func (w *overdueWatch) starves(e *triggerEntry, l *line, now series.Instant) bool {
	if e.read().starved != nil || e.running > 0 || e.isBackground() || w.store.Queue.waitsFor(e, now) != l {
		return false
	}
	since := max(e.due, l.since, w.store.Outages.LastEnd())
	if e.job.health != nil {
		since = max(since, e.job.health.lastEnd)
	}
	waited := now.Sub(since)
	switch {
	case waited < shortestWait:
		return false
	case waited >= starvingTime && l.resource.delay() != delayedByFlow: // a flow is expected to take long
		return true
	}
	slots := e.series()
	return slots.Drop(slots.Seek(e.cursor, since+1), now).Missed >= 2
}

func (e *triggerEntry) starvingReason(wait *trigger.Wait, now series.Instant) string {
	return fmt.Sprintf("due %s ago, it waits for %s", timetext.Brief(now.Sub(e.due)), wait)
}

// setStarved counts e among the fires that starve in l, or in no line if that is nil.
func (e *triggerEntry) setStarved(l *line) {
	if old := e.read().starved; old != nil {
		old.starved--
		e.extras.starved = nil
	}
	if l != nil {
		l.starved++
		e.write().starved = l
	}
}

// cause identifies this spell of waiting as an [event.Event.Cause].
func (l *line) cause() string {
	return fmt.Sprintf("%d %v %d", l.resource.delay(), l.resource, l.since)
}

func (w *overdueWatch) announce(j *jobEntry, reason, cause string, now series.Instant) {
	j.health.Overdue, j.health.Troubled = true, true
	w.store.attention.review(j)
	w.store.changes.health(j.key)
	w.store.Outbox.alert(j, true, func() event.Event {
		return event.Event{Kind: event.Overdue, Time: now.Time(), Job: j.key, Text: reason, Cause: cause}
	})
}
