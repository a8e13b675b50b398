package store

import (
	"fmt"
	"maps"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// locks counts who holds each lock. A run takes all of its locks or none, and only
// if each has room for it and for all who are ahead of it in that lock's line. So
// fires go in the order of the queue, and the first waiter of all never starves.
type locks struct {
	defined map[string]*job.Lock
	holders multimap[string, *dispatch.Fire]
	queue   *Queue
}

func newLocks(q *Queue) locks {
	return locks{defined: map[string]*job.Lock{}, holders: multimap[string, *dispatch.Fire]{}, queue: q}
}

// A lock is the resource of one name.
type lock struct {
	all  *locks
	name string
}

func (l lock) free() int {
	limit := 1
	if def := l.all.defined[l.name]; def != nil {
		limit = def.Slots
	}
	return limit - l.all.holders[l.name].len()
}

func (l lock) describe(*Runs) trigger.Wait {
	wait := heldBy(trigger.ForLock, l.name, l.all.holders[l.name].all)
	if line := l.all.queue.lineOf(l); line != nil && len(wait.Holders) == 0 {
		first, _ := line.waiters.Min()
		wait.What += ", which is kept for " + first.entry.job.key.String()
	}
	return wait
}

func (lock) delay() delay { return delayedByLock }

func (l lock) String() string { return l.name }

// lacks returns nil if e may take its locks now. Otherwise it returns them all,
// beginning with one that it cannot have.
func (l *locks) lacks(e *triggerEntry) []resource {
	names := e.job.def.Locks
	taken := slices.IndexFunc(names, func(name string) bool {
		r := lock{l, name}
		return l.queue.ahead(e, r) >= r.free()
	})
	if taken < 0 {
		return nil
	}
	all := make([]resource, len(names))
	for i, name := range names {
		all[i] = lock{l, name}
	}
	all[0], all[taken] = all[taken], all[0]
	return all
}

func (l *locks) take(fire *dispatch.Fire) {
	for _, name := range fire.Locks {
		l.holders.add(name, fire)
	}
}

func (l *locks) release(fire *dispatch.Fire) {
	for _, name := range fire.Locks {
		l.holders.remove(name, fire)
		l.queue.release(lock{l, name})
	}
}

// put defines a lock, or lets one run at a time hold it again if def is nil.
func (l *locks) put(name string, def *job.Lock) {
	l.defined[name] = def
	if def == nil {
		delete(l.defined, name)
	}
	l.queue.release(lock{l, name})
}

// A LockStatus is a lock that is in use. Package core documents its fields.
type LockStatus struct {
	Name        string
	Slots, Held int
	Holders     []trigger.Holder
	Waiters     int
	Waiting     []job.Key
}

// maxLocksShown is how many locks a view lists.
const maxLocksShown = 50

// Locks returns some of the locks that are held or waited for, or all if they are few, by name.
func (v *View) Locks() (locks []LockStatus) {
	s, names := v.store, map[string]bool{}
	if len(s.locks.holders)+len(s.Queue.lines[delayedByLock]) == 0 {
		return nil
	}
	for r := range firstN(maps.Keys(s.Queue.lines[delayedByLock]), maxLocksShown) {
		names[fmt.Sprint(r)] = true
	}
	for name := range firstN(maps.Keys(s.locks.holders), maxLocksShown-len(names)) {
		names[name] = true
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		r, held := lock{&s.locks, name}, s.locks.holders[name].len()
		status := LockStatus{Name: name, Slots: r.free() + held, Held: held, Holders: v.describe(r).Holders}
		if l := s.Queue.lineOf(r); l != nil {
			status.Waiters = l.waiters.Len()
			first, _ := window(l.waiters, 0, maxHolders)
			for _, waiter := range first {
				status.Waiting = append(status.Waiting, waiter.entry.job.key)
			}
		}
		locks = append(locks, status)
	}
	return locks
}
