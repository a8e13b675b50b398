package store

import (
	"cmp"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
)

const (
	// maxSetAside bounds the work of one scan, when many entries are in the way.
	maxSetAside = 1024
	// maxPassed is how many blocked entries a scan steps over before it sets them
	// aside. Those that are not due yet are mostly free in time, and so keep
	// their place on a viewer's screen.
	maxPassed = 64
)

// A batch is the triggers that are acquired and not yet fired or released.
type batch struct {
	entries []*triggerEntry
	horizon series.Instant // how far the last search for a head looked
	stale   bool           // something should go before it, or has left it
	passed  bool           // a blocked entry was stepped over on the way
}

// noticeInsert takes note of an item that has joined the queue's first section.
func (b *batch) noticeInsert(it item) {
	switch {
	case b.stale:
	case len(b.entries) == 0:
		b.stale = it.at <= b.horizon
	default:
		b.stale = before(it, b.last().item())
	}
}

func (b *batch) last() *triggerEntry { return b.entries[len(b.entries)-1] }

func (b *batch) reset() {
	clear(b.entries)
	*b = batch{entries: b.entries[:0]}
}

// Stale reports whether the queue has changed so that the acquired batch, or
// the lack of one, is no longer what should fire next. [Queue.Release] ends that.
func (q *Queue) Stale() bool { return q.batch.stale }

// Acquired returns the size of the batch, and when all of it is due.
func (q *Queue) Acquired() (n int, due series.Instant) {
	if len(q.batch.entries) == 0 {
		return 0, 0
	}
	return len(q.batch.entries), q.batch.last().due
}

// Head returns when the first trigger that can fire is due, or 0 if that is
// after horizon. Where many others are in its way it may return an earlier
// time, at which [Queue.Acquire] finds nothing: ask again.
func (q *Queue) Head(now, horizon series.Instant) (due series.Instant) {
	if len(q.batch.entries) > 0 {
		return q.batch.entries[0].due
	}
	q.batch.horizon = 0
	stop := q.scan(now, horizon, func(e *triggerEntry) bool {
		due = e.due
		return false
	})
	q.batch.horizon = horizon
	return cmp.Or(stop, due)
}

// Acquire adds the triggers that are due by limit to the batch, in order, until
// it holds size. It takes only one trigger of a job that may not overlap itself.
// It is Quartz's acquireNextTriggers.
func (q *Queue) Acquire(now, limit series.Instant, size int) {
	b := &q.batch
	if len(b.entries) >= size {
		return
	}
	first := len(b.entries)
	q.scan(now, limit, func(e *triggerEntry) bool {
		e.acquired, e.job.acquired = true, true
		b.entries = append(b.entries, e)
		return len(b.entries) < size
	})
	// Publishing is atomic. Inside the scan it would keep the processor from fetching several entries at once.
	for _, e := range b.entries[first:] {
		q.events.trigger(event.TriggerChanged, e, now)
	}
}

// Release gives the batch back.
func (q *Queue) Release(now series.Instant) {
	for _, e := range q.batch.entries {
		if e.acquired {
			q.unacquire(e)
			q.events.trigger(event.TriggerChanged, e, now)
		}
	}
	q.batch.reset()
}

// releasePaused gives back the acquired triggers that a new pause holds.
func (q *Queue) releasePaused() {
	for _, e := range q.batch.entries {
		if e.acquired && e.paused() {
			q.unacquire(e)
		}
	}
}

func (q *Queue) unacquire(e *triggerEntry) {
	if e.acquired {
		e.acquired, e.job.acquired = false, false
		q.batch.stale = true
		q.wake(idleJob{e.job})
	}
}

// scan calls take on the entries after the batch that are due by limit and could
// be acquired, in order, until it returns false. It sets aside those in the way;
// if there are too many it stops early, and returns how far it came.
func (q *Queue) scan(now, limit series.Instant, take func(*triggerEntry) bool) (stop series.Instant) {
	q.flushDueBy(limit)
	for range maxSetAside {
		e := q.walk(now, min(limit, lastTime), take)
		if e == nil {
			return 0
		}
		stop = e.due
		if e.paused() {
			q.refile(e)
		} else {
			q.wait(e, idleJob{e.job})
		}
	}
	return stop
}

// walk is the part of scan that leaves the tree as it is. It returns the entry
// that is in the way, if there is one.
func (q *Queue) walk(now, limit series.Instant, take func(*triggerEntry) bool) (obstacle *triggerEntry) {
	passed := 0
	visit := func(it item) bool {
		e := it.entry
		switch {
		case it.at > limit:
			return false
		case e.acquired:
			return true
		case e.paused(), e.job.taken() && (it.at <= now || passed == maxPassed):
			obstacle = e
			return false
		case e.job.taken():
			passed++
			q.batch.passed = true
			return true
		}
		return take(e)
	}
	if len(q.batch.entries) > 0 {
		q.tree.Ascend(q.batch.last().item(), visit)
	} else {
		q.tree.Scan(visit)
	}
	return obstacle
}
