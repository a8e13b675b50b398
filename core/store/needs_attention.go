package store

import (
	"cmp"
	"container/list"
	"maps"
	"slices"
)

// attention lists the jobs that an operator should look at: those whose latest
// result is finally bad, that are overdue, or that have a trigger in error.
type attention struct {
	jobs   list.List // newest first
	places map[*jobEntry]*list.Element
}

// review lists j as the newest if it needs attention, and otherwise unlists it.
func (a *attention) review(j *jobEntry) {
	needs := j.indexed() && (j.read().errors > 0 || j.health != nil && (j.health.Failing || j.health.Overdue))
	if !needs && len(a.places) == 0 {
		return
	}
	if place := a.places[j]; place != nil {
		a.jobs.Remove(place)
		delete(a.places, j)
	}
	if !needs {
		return
	}
	if a.places == nil {
		a.places = map[*jobEntry]*list.Element{}
	}
	a.places[j] = a.jobs.PushFront(j)
}

// countError takes note that e comes or goes with its present status.
func (a *attention) countError(e *triggerEntry, n int) {
	if e.status == inError {
		e.job.write().errors += n
		a.review(e.job)
	}
}

// maxLookedAt bounds how many flows, gates and entries of each one view looks through.
const maxLookedAt = 64

// Attention calls visit on up to limit rows that an operator should look at, and
// returns how many there are: a row for each job that is failing, overdue or in
// error, newest first, and then the paused steps and the gates that hold flows up.
func (v *View) Attention(limit int, visit func(Row)) (total int) {
	s := v.store
	show := func(e *triggerEntry) {
		if limit > 0 {
			limit--
			visit(Row{v, e})
		}
	}
	for place := s.attention.jobs.Front(); place != nil && limit > 0; place = place.Next() {
		if j, ok := place.Value.(*jobEntry); ok {
			show(j.mainEntry())
		}
	}
	holding := slices.SortedFunc(s.holdingUp, byKey)
	for _, e := range holding {
		show(e)
	}
	return s.attention.jobs.Len() + len(holding)
}

// holdingUp yields a paused turn of each open flow that has one, and the fires that wait at gates.
func (s *Store) holdingUp(yield func(*triggerEntry) bool) {
	for f := range firstN(maps.Values(s.flows.byNumber), maxLookedAt) {
		paused := slices.DeleteFunc(slices.Collect(firstN(maps.Keys(f.entries), maxLookedAt)), func(e *triggerEntry) bool {
			return !e.canFire() || !e.paused()
		})
		if len(paused) > 0 && !yield(slices.MinFunc(paused, byKey)) {
			return
		}
	}
	for l := range firstN(maps.Values(s.Queue.lines[delayedByGate]), maxLookedAt) {
		waiters, _ := window(l.waiters, 0, maxLookedAt)
		for _, it := range waiters {
			if !it.entry.paused() && !yield(it.entry) {
				return
			}
		}
	}
}

// mainEntry returns the row that best stands for j: a trigger in error, another
// trigger, an extra run, or its placeholder.
func (j *jobEntry) mainEntry() *triggerEntry {
	entries := slices.Collect(firstN(j.entries(), maxLookedAt))
	if len(entries) == 0 {
		return j.extras.placeholder
	}
	rank := func(e *triggerEntry) int { return count(e.status != inError) + count(!e.isTrigger()) }
	return slices.MinFunc(entries, func(a, b *triggerEntry) int { return cmp.Or(rank(a)-rank(b), byKey(a, b)) })
}
