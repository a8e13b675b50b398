package store

import (
	"math"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const (
	// maxParked bounds the work of one scan, when many entries are in the way.
	maxParked = 1024
	// maxPassed is how many blocked entries a scan steps over before it parks
	// them. Those that are not due yet are mostly free in time, and so keep
	// their place on a viewer's screen.
	maxPassed = 64
)

// A batch is the triggers that are acquired and not yet fired or released.
type batch struct {
	entries []*entry
	horizon trigger.Instant // how far the last search for a head looked
	stale   bool            // something should go before it, or has left it
	passed  bool            // a blocked entry was stepped over on the way
}

// notice takes note of an item that has joined the queue.
func (b *batch) notice(it item) {
	switch {
	case b.stale:
	case len(b.entries) == 0:
		b.stale = it.at <= b.horizon
	default:
		b.stale = before(it, b.entries[len(b.entries)-1].item())
	}
}

// Stale reports whether the queue has changed so that the acquired batch, or
// the lack of one, is no longer what should fire next. [Store.Release] ends that.
func (s *Store) Stale() bool { return s.batch.stale }

// Acquired returns the size of the batch, and when all of it is due.
func (s *Store) Acquired() (n int, due trigger.Instant) {
	if n = len(s.batch.entries); n > 0 {
		due = s.batch.entries[n-1].due
	}
	return n, due
}

// Head returns when the first trigger that can fire is due, or 0 if that is
// after horizon. Where many others are in its way it may return an earlier
// time, at which [Store.Acquire] finds nothing: ask again.
func (s *Store) Head(now, horizon trigger.Instant) (due trigger.Instant) {
	if len(s.batch.entries) > 0 {
		return s.batch.entries[0].due
	}
	s.batch.horizon = 0
	if stop := s.scan(now, horizon, func(e *entry) bool { due = e.due; return false }); stop != 0 {
		due = stop
	}
	s.batch.horizon = horizon
	return due
}

// Acquire adds the triggers that are due by limit to the batch, in order, until
// it holds size. It takes only one trigger of a job that may not overlap itself.
func (s *Store) Acquire(now, limit trigger.Instant, size int) {
	b := &s.batch
	if len(b.entries) >= size {
		return
	}
	s.scan(now, limit, func(e *entry) bool {
		e.acquired, e.job.claimed = true, true
		b.entries = append(b.entries, e)
		s.announce(event.TriggerChanged, e, now)
		return len(b.entries) < size
	})
}

// Release gives the batch back.
func (s *Store) Release(now trigger.Instant) {
	for _, e := range s.batch.entries {
		if e.acquired {
			s.unacquire(e)
			s.promote(e.job)
			s.announce(event.TriggerChanged, e, now)
		}
	}
	s.batch.reset()
}

func (b *batch) reset() {
	clear(b.entries)
	b.entries, b.horizon, b.stale, b.passed = b.entries[:0], 0, false, false
}

func (s *Store) unacquire(e *entry) {
	if e.acquired {
		e.acquired, e.job.claimed = false, false
		s.batch.stale = true
	}
}

// scan calls take on the entries after the batch that are due by limit and could
// be acquired, in order, until it returns false. It parks those in the way; if
// there are too many it stops early, and returns how far it came.
func (s *Store) scan(now, limit trigger.Instant, take func(*entry) bool) (stop trigger.Instant) {
	s.fileDueBy(limit)
	for range maxParked {
		e := s.walk(now, min(limit, lastTime), take)
		if e == nil {
			return 0
		}
		if stop = e.due; s.pauseOf(e) != nil {
			s.refile(e)
		} else {
			s.move(e, backlog)
			e.delay = max(e.delay, delayedByRun)
		}
	}
	return stop
}

// walk is the part of scan that leaves the tree as it is. It returns the entry
// that is in the way, if there is one.
func (s *Store) walk(now, limit trigger.Instant, take func(*entry) bool) (obstacle *entry) {
	passed := 0
	visit := func(it item) bool {
		switch e := it.entry; {
		case it.at > limit:
			return false
		case e.acquired:
			return true
		case s.pauseOf(e) != nil, e.job.taken() && (it.at <= now || passed == maxPassed):
			obstacle = e
			return false
		case e.job.taken():
			passed++
			s.batch.passed = true
			return true
		default:
			return take(e)
		}
	}
	if b := s.batch.entries; len(b) > 0 {
		s.queue.tree.Ascend(b[len(b)-1].item(), visit)
	} else {
		s.queue.tree.Scan(visit)
	}
	return obstacle
}

// Unpark gives another chance to the triggers that no node could take: to as
// many of each kind as room says could start now.
func (s *Store) Unpark(room func(*job.Job) int) {
	if s.queue.unplaced == 0 {
		return
	}
	var freed []*entry
	first := s.firstFrom(probe(unplaced, &jobEntry{def: &job.Job{}}, -1))
	for ; first != nil && first.place == unplaced; first = s.firstFrom(probe(unplaced, first.job, math.MaxInt64)) {
		left := room(first.job.def)
		s.queue.tree.Ascend(first.item(), func(it item) bool {
			if left <= 0 || it.entry.place != unplaced || compareLines(first, it.entry) != 0 {
				return false
			}
			left--
			freed = append(freed, it.entry)
			return true
		})
	}
	for _, e := range freed {
		s.move(e, queued)
	}
}
