package store

import (
	"cmp"
	"fmt"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A delay is what has kept a trigger from firing since it came due. Where there
// were several, the later one in this list is the better explanation.
type delay uint8

const (
	notDelayed delay = iota
	delayedByNodes
	delayedByWorkers
	delayedByCapacity
	delayedByGate
	delayedByLock
	delayedByRun
	delayedByFlow
	delayedByOutage
	delayedByFile
	delayedByCalendar
	delayedByPause
	delayedByError
	delayKinds
)

var delayReasons = map[delay]string{
	notDelayed:        "the scheduler fell behind",
	delayedByNodes:    "no node could take it",
	delayedByWorkers:  "no free worker",
	delayedByCapacity: "the system was short of processes or open files",
	delayedByGate:     "it waited for the jobs that it follows",
	delayedByLock:     "a lock was held",
	delayedByFlow:     "its flow was still going",
	delayedByRun:      "the job was still running",
	delayedByFile:     "its file did not define it",
	delayedByCalendar: "a change of calendar moved it into the past",
	delayedByPause:    "paused",
	delayedByError:    "the trigger was in error",
}

// A miss says why slots are dropped.
type miss struct {
	reason  string
	cause   string // see [event.Event.Cause]
	removed bool   // the entry is going
	trouble bool   // nobody asked for it, so it raises an alert
}

// whyLate returns what kept e from firing.
func (s *Store) whyLate(e *triggerEntry) miss {
	worst, outage, starved := e.delay, s.Outages.after(e.due), e.read().starved
	if e.due <= s.Queue.lastFullPool && starved == nil {
		worst = max(worst, delayedByWorkers)
	}
	if starved != nil {
		worst = max(worst, starved.resource.delay())
	}
	if outage != nil && (outage.from <= e.due || worst == notDelayed) {
		worst = max(worst, delayedByOutage)
	}

	why := miss{reason: delayReasons[worst], trouble: true}
	if lines := e.read().lines; worst == delayedByLock && len(lines) > 0 && lines[0].resource.delay() == worst {
		why.reason = fmt.Sprintf("the lock %s was held", lines[0].resource)
	}
	switch {
	case worst == delayedByOutage:
		why.reason, why.cause = outage.reason, outage.cause()
	case starved != nil && starved.resource.delay() == worst:
		why.cause = starved.cause()
	case worst == delayedByWorkers:
		why.cause = s.Queue.workers.cause()
	}
	return why
}

// recordMisfire puts in history the slots that e's misfire policy drops, if any.
func (s *Store) recordMisfire(e *triggerEntry, advance series.Advance, now series.Instant) {
	if advance.Missed > 0 {
		s.recordMiss(e, advance, s.whyLate(e), now)
	}
}

// recordOwed puts in history what e owes, before e ends for the given reason.
func (s *Store) recordOwed(e *triggerEntry, reason string, now series.Instant) {
	until := cmp.Or(e.read().Withdrawn, now)
	if e.due == 0 && e.slotsLeft() > 0 {
		s.nextSlot(e, now)
	}
	if e.status == completed || e.due == 0 || e.isTrigger() && e.cursor.Slot > until {
		return
	}
	advance := e.dropOne(until)
	advance.Missed += e.slotsLeft()
	s.recordMiss(e, advance, miss{reason: reason, removed: true}, now)
}

// recordMiss puts the slots that advance drops in history.
func (s *Store) recordMiss(e *triggerEntry, advance series.Advance, why miss, now series.Instant) {
	run := job.Run{
		Job: e.job.key, Trigger: e.key, Outcome: job.Missed, Reason: why.reason, Scheduled: advance.FirstMissed.Time(), Data: s.dataFor(e),
	}
	if e.kind().newFire {
		run.Missed = advance.Missed
	}
	if advance.Capped {
		run.Reason += " (more were missed than were counted)"
	}
	if extra := e.read().ExtraRun; extra != nil {
		run.ID, run.Origin, run.Request, run.Flow = extra.Run, extra.Origin, extra.ID, extra.Flow
		run.Trigger, run.Scheduled = extra.Trigger, extra.Scheduled.Time()
		if extra.Reopens || extra.Alone { // it has not touched its flow
			run.Flow = 0
		}
		if extra.Step && why.removed {
			run.Outcome, run.Missed = job.Skipped, 0
		}
	}
	s.recordNonRun(&run, e.job, e, why, now)
	s.flows.record(&run, e, true)
}

// recordNonRun puts in history a line for what did not run, and gives it an ID if
// it has none. Its job and its entry may be nil.
func (s *Store) recordNonRun(run *job.Run, j *jobEntry, e *triggerEntry, why miss, now series.Instant) {
	if run.ID == 0 {
		run.ID = s.nextRunID()
	}
	run.Started, run.Finished = now.Time(), now.Time()
	s.changes.run(*run)
	s.Outbox.pingResult(run, j, e, true)
	s.Outbox.alert(j, why.trouble, func() event.Event {
		ev := runEvent(event.Missed, *run, e, now)
		ev.Cause = why.cause
		if run.Outcome == job.Skipped {
			ev.Kind = event.Skipped
		}
		return ev
	})
	if j != nil {
		s.updateHealth(j, run, why.trouble, now)
	}
}
