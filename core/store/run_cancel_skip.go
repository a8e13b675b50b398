package store

import (
	"cmp"
	"fmt"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// RunNow queues a run of a job, which ignores pauses, and returns its ID.
// Unless it is to run alone, that of a root opens a flow.
func (s *Store) RunNow(key job.Key, data job.Data, alone bool, now series.Instant) (job.RunID, error) {
	j, err := s.index.findJob(key)
	if err != nil {
		return 0, err
	}
	if err := data.Validate(); err != nil {
		return 0, err
	}
	id := s.nextRunID()
	extra := &ExtraRun{
		Request: Request{job.Manual, id}, Trigger: j.key, Scheduled: now, Attempts: Attempts{Attempt: 1}, Run: id,
		Detached: true, Alone: alone,
	}
	s.addExtraRun(j, extra, id, trigger.Trigger{Data: data}, now, now)
	s.Audit.Record(Ran, runSubject(j.key, id), now)
	return id, nil
}

// queuedRun returns the extra run that has that ID and has not started, or nil.
func (s *Store) queuedRun(id job.RunID) *triggerEntry {
	e := cmp.Or(s.extraRuns.byID[id], s.withdrawn.byID[id])
	if e == nil || e.due == 0 {
		return nil
	}
	return e
}

// Cancel drops the run that is queued under that ID, and reports whether there was one.
func (s *Store) Cancel(id job.RunID, now series.Instant) bool {
	e := s.queuedRun(id)
	if e == nil {
		return false
	}
	wasOut := s.withdrawn.putBack(e.job, now)
	if wasOut {
		defer s.withdrawn.takeOut(e.job, now)
	}
	s.Audit.Record(Killed, runSubject(e.job.key, id), now)
	s.skip(e, e.drop(now), cancelled, now)
	return true
}

const cancelled = "it was cancelled"

// CancelAll drops the manual runs, reruns and backfills that are queued for a job,
// with the retries and steps that come of such runs, and returns how many there were.
func (s *Store) CancelAll(key job.Key, now series.Instant) (dropped int, err error) {
	j, err := s.index.findJob(key)
	if err != nil {
		return 0, err
	}
	for e := range j.entries() {
		byHand := !e.isTrigger() && (!e.kind().hasParent || e.extras.ExtraRun.ID != 0)
		if byHand && (e.canFire() || e.slotsLeft() > 0) {
			s.Audit.Record(Killed, Subject{Job: j.key, Detail: "what was queued"}, now)
			s.discard(e, cancelled, now)
			s.events.trigger(event.TriggerRemoved, e, now)
			dropped++
		}
	}
	s.removeIfUnused(j, false, now)
	return dropped, nil
}

// SkipNext drops a trigger's next fire, on record, along with any that it owes.
func (s *Store) SkipNext(key job.Key, now series.Instant) error {
	e, err := s.index.findTrigger(key)
	if err != nil {
		return err
	}
	if !e.canFire() {
		return fmt.Errorf("the next fire of trigger %s is %w: it is %s", e.key, ErrNotFound, e.shownState())
	}
	s.Audit.Record(Skipped, e.subject(), now)
	s.skip(e, e.dropOne(now), skippedOnRequest, now)
	return nil
}

const skippedOnRequest = "skipped on request"

// skip records the slots that advance drops, and moves e past them.
func (s *Store) skip(e *triggerEntry, advance series.Advance, reason string, now series.Instant) {
	s.recordMiss(e, advance, miss{reason: reason}, now)
	s.moveCursor(e, advance.Next, now)
}
