package store

import (
	"encoding/binary"
	"math"

	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A section is a part of the queue. Each is in order of due time, then higher
// priority, then key.
type section uint8

const (
	unlinked      section = iota
	unlisted              // in no tree, as another row stands for it
	pendingInsert         // not in the tree yet
	scheduled             // fires when it is due
	inLine                // due, and waiting for something that will wake it
	standingBy            // steps, and backfills between two slots
	held                  // paused, or in error
	byHand                // the placeholders
	ended
)

// home returns the section where e belongs if it waits for nothing.
func (e *triggerEntry) home() section {
	switch {
	case e.status == placeholder:
		return byHand
	case e.status == inError:
		return held
	case e.due == 0 && e.read().parent != nil && e.extras.parent.def.IsStep():
		return unlisted // it is running, which the step's own row says
	case !e.canFire() && !e.standsBy():
		return ended
	case e.paused():
		return held
	case e.due == 0:
		return standingBy
	}
	return scheduled
}

// lastTime comes after every due time, and before the later sections.
const lastTime = series.Instant(math.MaxInt64 - int64(ended))

// start returns what stands for the due time in a later section's items.
func (s section) start() series.Instant { return lastTime + series.Instant(s) }

// An item is an entry in a tree. It repeats the first part of the entry's order,
// so that most comparisons follow no pointer. Ties are the rule, as many triggers
// fire on the hour: breaking them here takes a third off the time of adding a job.
type item struct {
	at              series.Instant // the due time, or the start of a later section
	tieHigh, tieLow uint64         // see tieBreak; in the later sections, the due time comes first
	entry           *triggerEntry
}

type itemTree = btree.BTreeG[item]

// item returns e's item in the queue.
func (e *triggerEntry) item() item {
	it := e.scheduledItem()
	if e.section != scheduled {
		return item{e.section.start(), uint64(it.at), it.tieHigh, e}
	}
	return it
}

// scheduledItem returns the item that e has when it is in the first section.
func (e *triggerEntry) scheduledItem() item {
	tie := e.tieBreak()
	return item{e.due, binary.BigEndian.Uint64(tie[:8]), binary.BigEndian.Uint64(tie[8:]), e}
}

// tieBreak returns bytes that sort as priority, group and name do, as far as they reach.
func (e *triggerEntry) tieBreak() (tie [16]byte) {
	priority, group := e.def.EffectivePriority(), e.group.name
	tie[0] = uint8(math.MaxInt8 - min(max(priority, math.MinInt8), math.MaxInt8))
	switch {
	case tie[0] == 0 || tie[0] == math.MaxUint8: // it stands for many priorities, so nothing can follow
	case group == job.DefaultGroup:
		copy(tie[2:], e.key) // after a zero, which sorts before any group
	default:
		copy(tie[1:], e.key)
		if 1+len(group) < len(tie) {
			tie[1+len(group)] = 0 // the slash, which must sort before any longer group
		}
	}
	return tie
}

func before(a, b item) bool {
	switch {
	case a.at != b.at:
		return a.at < b.at
	case a.tieHigh != b.tieHigh:
		return a.tieHigh < b.tieHigh
	case a.tieLow != b.tieLow:
		return a.tieLow < b.tieLow
	}
	return a.entry.before(b.entry)
}

func (e *triggerEntry) before(other *triggerEntry) bool {
	switch {
	case e.due != other.due:
		return e.due < other.due
	case e.def != other.def && e.def.EffectivePriority() != other.def.EffectivePriority():
		return e.def.EffectivePriority() > other.def.EffectivePriority()
	case e.group != other.group:
		return job.CompareGroups(e.group.name, other.group.name) < 0
	}
	return e.key < other.key
}
