package store

import (
	"fmt"
	"maps"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Totals are a store in figures.
type Totals struct {
	Jobs, Triggers int
	// Backlog counts the fires that wait for a worker, a node or room. If it is more
	// than a few dozen, it may include some that are paused or blocked.
	Backlog int
	// Limited counts those of them that wait for room under the system's limits.
	Limited   int
	LastRun   job.RunID
	Calendars []string // sorted
	Pause     *Pause   // of everything
}

// Totals returns the figures.
func (v *View) Totals() Totals {
	s := v.store
	return Totals{
		Jobs: s.index.jobCount, Triggers: s.index.entryCount - len(s.extraRuns.all),
		Backlog: s.Queue.backlog(v.now), Limited: s.Queue.countWaiters(delayedByCapacity),
		LastRun: s.counters.LastRun, Calendars: slices.Sorted(maps.Keys(s.calendars.byName)), Pause: s.pauses.all,
	}
}

func (q *Queue) countWaiters(kind delay) (n int) {
	for _, l := range q.lines[kind] {
		n += l.waiters.Len()
	}
	return n
}

func (q *Queue) backlog(now series.Instant) int {
	n := q.countWaiters(delayedByNodes) + q.countWaiters(delayedByCapacity)
	q.flushDueBy(now)
	if head, ok := q.tree.Min(); !ok || head.at > now {
		return n
	}
	due := rank(q.tree, func(it item) bool { return it.at <= now })
	first, _ := window(q.tree, 0, min(due, maxPassed))
	for _, it := range first {
		if it.entry.state() != trigger.Waiting {
			due--
		}
	}
	return n + due
}

// maxShortages is how many shortages a view lists.
const maxShortages = 10

// Shortages says, a line for each, what has kept fires waiting for too long.
func (v *View) Shortages() (notices []string) {
	q := &v.store.Queue
	note := func(l *line) {
		if l.starved == 0 || len(notices) == maxShortages {
			return
		}
		subject := fmt.Sprintf("%d overdue fires wait", l.starved)
		if l.starved == 1 {
			subject = "1 overdue fire waits"
		}
		notices = append(notices, fmt.Sprintf("%s for %s", subject, v.describe(l.resource)))
	}
	note(&q.workers)
	for l := range q.allLines() {
		note(l)
	}
	slices.Sort(notices)
	return notices
}

func (v *View) describe(r resource) *trigger.Wait {
	if v.waits == nil {
		v.waits = map[resource]*trigger.Wait{}
	}
	if v.waits[r] == nil {
		v.waits[r] = new(r.describe(&v.store.Runs))
	}
	return v.waits[r]
}
