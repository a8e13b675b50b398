package store

import (
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A Store holds a schedule and how far it has come. Each of its parts keeps its
// own invariants; the store's methods combine the parts into operations.
type Store struct {
	Queue   Queue
	Runs    Runs
	Outages Outages
	Outbox  Outbox
	Audit   Audit

	index        index
	calendars    calendars
	pauses       pauses
	extraRuns    extraRuns
	dependencies dependencies
	flows        flows
	gates        gates
	fromEnd      fromEndTimer
	locks        locks
	requests     requests
	withdrawn    withdrawals
	overdue      overdueWatch
	attention    attention
	interned     interner

	counters   Counters
	maintained series.Instant // when Maintain was last called
	fileEdits  int            // how many changes have listed files; see [Reload]
	notes      map[string]string
	changes    changeLog
	events     publisher
}

// New returns an empty store that publishes its changes on events. It keeps no
// account of them for a journal: for that, see [Restore].
func New(events *event.Bus) *Store {
	s := &Store{calendars: newCalendars(), interned: newInterner(), notes: map[string]string{}, events: publisher{events}}
	s.Queue = newQueue(&s.events)
	s.dependencies, s.requests = newDependencies(), requests{}
	s.flows = newFlows(s)
	s.Audit.changes = &s.changes
	s.gates = newGates(s)
	s.fromEnd = newFromEndTimer(s)
	s.locks = newLocks(&s.Queue)
	s.Runs = newRuns(&s.Queue, &s.locks, s.requests)
	s.index = newIndex(&s.pauses)
	s.pauses = newPauses(&s.index, &s.Queue, &s.extraRuns, &s.changes)
	s.extraRuns = newExtraRuns(&s.index, &s.Queue, &s.changes)
	s.withdrawn = newWithdrawals(s)
	s.overdue = newOverdueWatch(s)
	s.Outbox = newOutbox(s)
	return s
}

// Settle does what follows from the operations so far and from the time: it ends
// timed pauses and waits at gates, and moves flows and backfills on. Call it after
// each operation, and again at the time that it returns, unless that is 0.
func (s *Store) Settle(now series.Instant) (next series.Instant) {
	next = earlier(s.endPauses(now), s.gates.endWaits(now))
	s.queueReady(now)
	s.Queue.recheckLines()
	return next
}

// queueReady queues the steps of flows and the slots of backfills that have nothing left to wait for.
func (s *Store) queueReady(now series.Instant) {
	s.flows.decideReady(now)
	if len(s.extraRuns.backfills) > 0 {
		s.advanceBackfills(now)
	}
}

// Maintain does what is due with the passing of time, apart from firing. Call it
// about once a second, and say whether the scheduler is firing.
func (s *Store) Maintain(now series.Instant, firing bool) {
	s.overdue.checkJobs(now)
	if firing {
		s.overdue.checkWaits(now)
	}
	s.withdrawn.expire(now)
	s.fromEnd.giveSlots(now)
	s.announceFeeds(now)
	if s.maintained == 0 || now < s.maintained {
		s.hastenExtraRuns(now)
	}
	s.maintained = now
	s.Queue.filters.dropUnused(now, maxFilters)
	s.Runs.releaseMemory()
}

// IdleUntil reports whether, with no change or fire, the last [Store.Maintain] will do until then.
func (s *Store) IdleUntil(then series.Instant) bool {
	waiting := slices.ContainsFunc(s.Queue.lines[:], func(lines map[resource]*line) bool { return len(lines) > 0 })
	return s.Runs.Count() == 0 && !waiting && s.Queue.workers.since == 0 && s.overdue.next > then
}

// update applies a change to e that is to be saved, and may move it in the queue.
func (s *Store) update(e *triggerEntry, change func()) {
	s.attention.countError(e, -1)
	s.Queue.update(e, change)
	s.attention.countError(e, 1)
	s.changes.progress(e.key)
}

func (s *Store) nextRunID() job.RunID {
	s.counters.LastRun++
	return s.counters.LastRun
}
