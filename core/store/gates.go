package store

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// gates holds back the fires of gated triggers until the jobs that they name have
// succeeded. Whether a gate is open follows from those jobs' slots and health.
type gates struct {
	store *Store
	// deadlines are when waiting fires are to be missed. One may outlive its wait.
	deadlines *btree.BTreeG[deadline]
}

type deadline struct {
	at    series.Instant
	key   job.Key
	entry *triggerEntry
}

func newGates(s *Store) gates {
	return gates{s, newTree(func(a, b deadline) bool { return a.at < b.at || a.at == b.at && a.key < b.key })}
}

// An upstreamSuccess is the resource of waiting for a job to succeed. Each waiter needs it
// for a slot of its own, so all are woken to see for themselves.
type upstreamSuccess struct{ job *jobEntry }

func (upstreamSuccess) free() int { return 0 }

func (r upstreamSuccess) describe(*Runs) trigger.Wait {
	wait := trigger.Wait{Kind: trigger.ForGate, What: r.job.key.String() + " to succeed"}
	if r.job.isRunning() {
		wait.What += fmt.Sprintf(" (run %d is going)", r.job.newest.ID)
	}
	return wait
}

func (upstreamSuccess) delay() delay { return delayedByGate }

// pass is [triggerEntry.fireAt] for a gated trigger. If the fire cannot go yet, it
// has e wait or records the miss, and returns false.
func (g *gates) pass(e *triggerEntry, now series.Instant) (advance series.Advance, open bool) {
	s := g.store
	upstream := g.closedBy(e, e.cursor.Slot)
	if upstream != nil {
		g.hold(e, upstream, now)
		return advance, false
	}
	// Waiting is no misfire: lateness counts from when the gate opened.
	opened := e.read().GateOpened
	if opened > e.due && now.Sub(opened) <= e.def.EffectiveMisfireThreshold() {
		return e.fireAt(e.due), true
	}
	advance = e.fireAt(now)
	if advance.Slot > e.cursor.Slot && g.closedBy(e, advance.Slot) != nil { // the slot that the policy picks has to wait
		dropped := e.series().Drop(e.cursor, advance.Slot-1)
		s.recordMisfire(e, dropped, now)
		s.moveCursor(e, dropped.Next, now)
		return advance, false
	}
	return advance, true
}

// hold has e wait for upstream, or records the fires whose wait is over as missed.
func (g *gates) hold(e *triggerEntry, upstream *jobEntry, now series.Instant) {
	s, slots := g.store, e.series()
	until := e.gateDeadline()
	if until == 0 || now < until {
		s.Queue.wait(e, upstreamSuccess{upstream})
		if until != 0 {
			g.deadlines.Set(deadline{until, e.key, e})
		}
		return
	}
	through := now.Add(-e.def.Wait)
	switch {
	case e.def.Wait > 0:
	case e.def.FromEnd: // it owes one slot, however late
		through = now - 1
	default:
		through = slots.Drop(e.cursor, now).Next.Previous - 1
	}
	expired := slots.Drop(e.cursor, through)
	s.recordMiss(e, expired, miss{reason: "it waited for " + upstream.key.String() + ", which has not succeeded", trouble: true}, now)
	s.moveCursor(e, expired.Next, now)
}

// gateDeadline returns when e's due fire has waited for too long, or 0 if it never has.
func (e *triggerEntry) gateDeadline() series.Instant {
	if e.def.Wait > 0 {
		return e.due.Add(e.def.Wait)
	}
	slots := e.series()
	return slots.Due(slots.SkipNext(e.cursor).Next)
}

// closedBy returns a job that keeps e from firing for slot, or nil. It begins with
// the one that it last returned, so that many upstreams cost little each.
func (g *gates) closedBy(e *triggerEntry, slot series.Instant) *jobEntry {
	after, extras := e.def.After, e.write()
	for range after {
		extras.gateAt %= len(after)
		upstream := g.store.index.job(job.Key(after[extras.gateAt]).Canonical())
		if upstream != nil && !g.hasSucceeded(upstream, slot) {
			return upstream
		}
		extras.gateAt++
	}
	return nil
}

// hasSucceeded reports whether j has succeeded for its latest slot at or before
// the given one, or for a later one.
func (g *gates) hasSucceeded(j *jobEntry, slot series.Instant) bool {
	if j.health == nil || j.health.SuccessSlot == 0 {
		return false
	}
	sources := []*jobEntry{j}
	if root := g.store.index.job(j.root()); root != nil && root != j {
		sources = append(sources, root)
	}
	for e := range flatten(slices.Values(sources), (*jobEntry).entries) {
		cursor := e.cursor
		if e.status == completed {
			cursor.Slot = 0
		}
		if e.isTrigger() && e.def.Schedule != nil && e.series().HasSlotIn(cursor, j.health.SuccessSlot, slot) {
			return false
		}
	}
	return true
}

// noteSuccess records that j has succeeded for a slot, and wakes who waits for that.
func (g *gates) noteSuccess(j *jobEntry, slot, now series.Instant) {
	s := g.store
	for e := range s.dependencies.gated[j.key].all {
		if e.owes(now) && !g.hasSucceeded(j, e.cursor.Slot) && now < cmp.Or(e.gateDeadline(), lastTime) {
			e.write().GateOpened = now
			s.changes.progress(e.key)
		}
	}
	j.health.SuccessSlot = max(j.health.SuccessSlot, slot)
	s.Queue.wakeAll(upstreamSuccess{j})
}

// endWaits wakes the fires whose time at a gate is up. It returns when to call it next, or 0.
func (g *gates) endWaits(now series.Instant) (next series.Instant) {
	for {
		first, ok := g.deadlines.Min()
		if !ok || first.at > now {
			return first.at
		}
		g.deadlines.PopMin()
		if first.entry.section == inLine {
			g.store.Queue.move(first.entry, scheduled)
		}
	}
}
