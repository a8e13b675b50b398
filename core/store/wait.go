package store

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A resource is something that a due fire may have to wait for. To add a kind of
// wait, implement this, call [Queue.wait] where a fire finds it taken, and
// [Queue.release] where it comes free. Rows, history, overdue alerts and
// forecasts all take their reasons from here.
type resource interface {
	// free returns how many more fires it could let through now.
	free() int
	// describe says what it is, and which of the runs hold it.
	describe(runs *Runs) trigger.Wait
	// delay is what history is to blame for fires that are missed by waiting.
	delay() delay
}

// A line is the fires that wait for one resource, in the order of the queue.
//
// A fire that is woken goes back to the queue's first section, but stays in the
// line until it fires or goes elsewhere. The next is woken then, so a line never
// stands still while its resource is free.
type line struct {
	resource resource
	waiters  *itemTree
	since    series.Instant // when the first of them was due

	starved int // how many have waited for too long
	checked int // where the search for those goes on
}

// wait takes e out of the first section, until one of the resources wakes it.
func (q *Queue) wait(e *triggerEntry, resources ...resource) {
	q.move(e, inLine)
	old := e.read().lines
	e.write().lines = nil
	for _, r := range resources {
		l := q.lineOf(r)
		if l == nil {
			l = q.newLine(r, e.due)
		}
		l.waiters.Set(e.scheduledItem())
		e.extras.lines = append(e.extras.lines, l)
		e.delay = max(e.delay, r.delay())
	}
	for _, l := range old {
		if !slices.Contains(e.extras.lines, l) {
			q.leaveLine(e, l)
		}
	}
}

// lineOf returns nil if nothing waits for r.
func (q *Queue) lineOf(r resource) *line {
	lines := q.lines[r.delay()]
	if len(lines) == 0 {
		return nil
	}
	return lines[r]
}

func (q *Queue) newLine(r resource, since series.Instant) *line {
	if q.lines[r.delay()] == nil {
		q.lines[r.delay()] = map[resource]*line{}
	}
	l := &line{resource: r, waiters: newTree(before), since: since}
	q.lines[r.delay()][r] = l
	return l
}

func (q *Queue) allLines() iter.Seq[*line] { return flatten(slices.Values(q.lines[:]), maps.Values) }

// ahead returns how many of r's waiters go before e.
func (q *Queue) ahead(e *triggerEntry, r resource) int {
	l := q.lineOf(r)
	if l == nil {
		return 0
	}
	own := e.scheduledItem()
	first, _ := l.waiters.Min()
	last, _ := l.waiters.Max()
	switch {
	case !before(first, own):
		return 0
	case before(last, own):
		return l.waiters.Len()
	}
	return rank(l.waiters, func(it item) bool { return before(it, own) })
}

func (q *Queue) leaveLines(e *triggerEntry) {
	if e.extras == nil {
		return
	}
	for _, l := range e.extras.lines {
		q.leaveLine(e, l)
	}
	e.extras.lines = nil
	e.setStarved(nil)
}

func (q *Queue) leaveLine(e *triggerEntry, l *line) {
	if e.extras.starved == l {
		e.setStarved(nil)
	}
	l.waiters.Delete(e.scheduledItem())
	if l.waiters.Len() == 0 {
		delete(q.lines[l.resource.delay()], l.resource)
	} else {
		q.wakeFirst(l, l.resource.free())
	}
}

// release is to be called when a resource may have come free.
func (q *Queue) release(r resource) {
	q.batch.stale = q.batch.stale || q.batch.passed
	q.wake(r)
}

// wake wakes as many of r's waiters as it has room for. Waking no
// more keeps the cost of a fire apart from the length of its line.
func (q *Queue) wake(r resource) {
	if l := q.lineOf(r); l != nil {
		q.wakeFirst(l, r.free())
	}
}

func (q *Queue) wakeAll(r resource) {
	if l := q.lineOf(r); l != nil {
		q.wakeFirst(l, math.MaxInt)
	}
}

// recheckLines wakes those whom a pause or an edit may have let on. A paused waiter
// gives up its claim on a lock, a paused step no longer holds its root, and a
// trigger that is gone has no slots for a gate to wait for.
func (q *Queue) recheckLines() {
	if q.recheck.pauses {
		for r := range q.lines[delayedByLock] {
			q.wake(r)
		}
		for r := range q.lines[delayedByFlow] {
			q.wake(r)
		}
	}
	if q.recheck.gates {
		for r := range q.lines[delayedByGate] {
			q.wakeAll(r)
		}
	}
	q.recheck.pauses, q.recheck.gates = false, false
}

func (q *Queue) wakeFirst(l *line, n int) {
	l.waiters.Scan(func(it item) bool {
		if n <= 0 {
			return false
		}
		n--
		if it.entry.section == inLine {
			q.move(it.entry, scheduled)
		}
		return true
	})
}

// waitsFor returns the line that holds up e, or nil if it is not due or is free to go.
func (q *Queue) waitsFor(e *triggerEntry, now series.Instant) *line {
	switch {
	case !e.canFire() || e.due > now || e.paused():
		return nil
	case e.job.blocked():
		return cmp.Or(q.lineOf(idleJob{e.job}), &line{resource: idleJob{e.job}})
	case e.section == inLine:
		return e.extras.lines[0]
	case q.workers.since != 0 && !e.acquired:
		return &q.workers
	}
	return nil
}

// NoteFullPool is to be called whenever no worker is free.
func (q *Queue) NoteFullPool(now series.Instant) {
	q.workers.since = cmp.Or(q.workers.since, now)
	q.lastFullPool = now
}

// NoteNoBacklog is to be called when no fire waits for a worker.
func (q *Queue) NoteNoBacklog() { q.workers.since = 0 }

// WakeForNodes gives another chance to the fires that no node could take: to as
// many of each kind as room says could start now.
func (q *Queue) WakeForNodes(room func(*job.Job) int) {
	for _, l := range q.lines[delayedByNodes] {
		first, _ := l.waiters.Min()
		q.wakeFirst(l, room(first.entry.job.def))
	}
}
