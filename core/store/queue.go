package store

import (
	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// The Queue orders every row that a viewer can see, in one B-tree. Its first
// section, by far the largest, is in fire order.
//
// An entry whose group is paused, or whose job is running, may linger in that
// section: it is moved only once it is in the way. But an entry that can fire is
// never left out of it, except while it waits in a [line] that will wake it.
type Queue struct {
	tree    *itemTree
	pending pendingInserts
	filters filterIndexes
	batch   batch
	events  *publisher

	lines [delayKinds]map[resource]*line // by the kind of resource
	// recheck is set when a pause or an edit may have ended waits that no resource knows of.
	recheck struct{ pauses, gates bool }
	// workers has no waiters of its own: they are the due entries of the first section.
	workers      line
	lastFullPool series.Instant
}

func newQueue(events *publisher) Queue {
	tree := newTree(before)
	return Queue{tree: tree, events: events, workers: line{resource: workerPool{}, waiters: tree}}
}

// add puts in an entry that is not in the queue.
func (q *Queue) add(e *triggerEntry) {
	e.due = e.nextDue()
	q.link(e, e.home())
}

// remove takes e out. If it was acquired or waiting, the next in line is woken.
func (q *Queue) remove(e *triggerEntry) {
	q.unlink(e)
	q.leaveLines(e)
}

// update applies a change to e that may move it.
func (q *Queue) update(e *triggerEntry, change func()) {
	q.remove(e)
	change()
	e.due = e.nextDue()
	if e.due == 0 && e.home() == unlisted {
		q.link(e, unlisted)
		return
	}
	q.pending.add(e)
	if e.due != 0 {
		q.batch.noticeInsert(item{at: e.due, entry: e})
	}
}

// refile moves e if a pause has begun or ended for it, or its parent has changed.
func (q *Queue) refile(e *triggerEntry) {
	home := e.home()
	inPlace := e.section == home || e.section == pendingInsert || e.section == unlinked || e.section == inLine && home == scheduled
	if !inPlace {
		q.reinsert(e)
	}
}

// reinsert puts e back as if it were new.
func (q *Queue) reinsert(e *triggerEntry) {
	q.remove(e)
	q.link(e, e.home())
}

func (q *Queue) move(e *triggerEntry, to section) {
	q.unlink(e)
	q.link(e, to)
}

func (q *Queue) link(e *triggerEntry, to section) { q.linkNear(nil, e, to) }

// linkNear is link with a hint of the place, which may be nil.
func (q *Queue) linkNear(hint *btree.PathHint, e *triggerEntry, to section) {
	e.section = to
	if to == unlisted {
		e.group.unlistedCount++
		return
	}
	it := e.item()
	q.tree.SetHint(it, hint)
	q.filters.insert(it)
	if to == scheduled {
		q.batch.noticeInsert(it)
	}
}

func (q *Queue) unlink(e *triggerEntry) {
	e.group.unlistedCount -= count(e.section == unlisted)
	q.pending.count -= count(e.section == pendingInsert)
	if e.section <= pendingInsert {
		e.section = unlinked
		return
	}
	if first, _ := q.tree.Min(); first.entry == e {
		q.tree.PopMin()
	} else {
		q.tree.Delete(e.item())
	}
	q.filters.delete(e)
	e.section = unlinked
	q.unacquire(e)
}

// FlushPending puts some of the triggers that have fired back in the tree, and
// reports whether there are more. It is work for an idle moment: whatever needs
// them there sooner flushes them itself.
func (q *Queue) FlushPending() (more bool) {
	return q.pending.take(stride, func(e *triggerEntry) { q.linkNear(&q.pending.hint, e, e.home()) })
}

// flushDueBy makes the tree complete up to limit.
func (q *Queue) flushDueBy(limit series.Instant) {
	more := q.pending.earliest <= limit
	for more {
		more = q.FlushPending()
	}
}

// flushAll makes the tree complete, and yields on the way.
func (q *Queue) flushAll(yield Yield) error {
	for left := len(q.pending.entries); left > stride; left -= stride {
		q.FlushPending()
		if err := yield(); err != nil {
			return err
		}
	}
	q.flushDueBy(lastTime)
	return nil
}

// redefine gives j a new definition, under which its entries may wait for other things.
func (q *Queue) redefine(j *jobEntry, def *job.Job) {
	for e := range j.entries() {
		if len(e.read().lines) > 0 || e.acquired && def.Concurrent != j.def.Concurrent {
			q.reinsert(e)
		}
	}
	j.def = def
	q.release(idleJob{j})
}
