package store

import (
	"fmt"
	"iter"
	"maps"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// A Repeat marks a one-shot trigger as a manual run, a retry or a recovery, and
// holds what history is to say of it.
type Repeat struct {
	Origin    job.Origin      `json:"origin"`
	Trigger   job.Key         `json:"trigger"`
	Scheduled trigger.Instant `json:"scheduled"`
	Attempt   int             `json:"attempt"`
	Run       job.RunID       `json:"run,omitzero"` // known from the start for a manual run
}

// RunNow queues a run of a job, which ignores pauses, and returns its ID.
func (s *Store) RunNow(key job.Key, data job.Data, now trigger.Instant) (job.RunID, error) {
	j, err := s.findJob(key)
	if err != nil {
		return 0, err
	}
	r := &Repeat{Origin: job.Manual, Trigger: j.key, Scheduled: now, Attempt: 1, Run: s.nextRunID()}
	s.addRepeat(j, r, r.Run, trigger.Trigger{Data: maps.Clone(data)}, now, now)
	return r.Run, nil
}

// Pending reports whether a manual run is queued under that ID.
func (s *Store) Pending(id job.RunID) bool { return s.pending(id) != nil }

func (s *Store) pending(id job.RunID) *entry {
	if e := repeatFor(maps.Keys(s.repeats), id); e != nil && e.due != 0 && id != 0 {
		return e
	}
	return nil
}

// Cancel drops the manual run that is queued under that ID, if there is one.
func (s *Store) Cancel(id job.RunID, now trigger.Instant) bool {
	e := s.pending(id)
	if e == nil {
		return false
	}
	s.recordSkipped(e, s.drop(e, now), "it was cancelled", now)
	s.advance(e, trigger.Cursor{}, now)
	return true
}

func repeatFor(entries iter.Seq[*entry], id job.RunID) *entry {
	for e := range entries {
		if r := e.marks().repeat; r != nil && r.Run == id {
			return e
		}
	}
	return nil
}

// follow queues the next attempt at a fire that has ended, if there is to be
// one, and says so in words.
func (s *Store) follow(fire *trigger.Fire, outcome job.Outcome, then job.Instruction, j *jobEntry, e *entry, now trigger.Instant) string {
	origin, due, words := job.Retry, now, ""
	switch {
	case j.group == nil || outcome == job.Killed:
		return ""
	case outcome == job.Interrupted && (j.def.Recover || then == job.ReExecute):
		origin, words = job.Recovery, "it will run again"
	case then == job.ReExecute:
		words = "retry at once"
	case then == job.Proceed && (outcome == job.Failed || outcome == job.TimedOut) && fire.Attempt <= j.def.Retries:
		delay := j.def.RetryDelay(fire.Attempt)
		due, words = now.Add(delay), "retry in "+human.FormatDuration(delay)
	default:
		return ""
	}
	var def trigger.Trigger
	if e != nil {
		def.Data, def.Priority = e.def.Data, e.def.Priority
	}
	r := &Repeat{Origin: origin, Trigger: fire.Trigger, Scheduled: fire.Scheduled, Attempt: fire.Attempt + 1}
	s.addRepeat(j, r, fire.ID, def, due, now)
	return words
}

// addRepeat queues r under its trigger's key and the number of the run that gave rise to it.
func (s *Store) addRepeat(j *jobEntry, r *Repeat, number job.RunID, def trigger.Trigger, due, now trigger.Instant) {
	key := job.Key(fmt.Sprintf("%s#%d", string(r.Trigger), number))
	for s.trigger(key) != nil {
		key += "'"
	}
	def.Schedule = trigger.At(due.Time())
	e := &entry{key: key, def: &def, job: j, cursor: trigger.Cursor{Slot: due}, rare: &rare{repeat: r}}
	s.insertTrigger(e)
	s.reviewJob(j, false, now)
	s.announce(event.TriggerAdded, e, now)
}

// original returns the trigger that e repeats a fire of, or e itself if it is
// no repeat. It is nil for a manual run, and where that trigger is gone.
func (s *Store) original(e *entry) *entry {
	r := e.marks().repeat
	if r == nil {
		return e
	}
	if first := s.trigger(r.Trigger); first != nil && first.job == e.job && r.Origin != job.Manual {
		return first
	}
	return nil
}

// countRepeats returns how many of the entries that target picks are repeats,
// which users do not think of as triggers.
func (s *Store) countRepeats(target job.Target) (n int) {
	for e := range s.repeats {
		if target.Matches(e.job.key, e.key) {
			n++
		}
	}
	return n
}

// refileRepeats is due when a trigger's pause, which holds its repeats too, has changed.
func (s *Store) refileRepeats() {
	for e := range s.repeats {
		if e.place == held {
			s.refile(e)
		}
	}
}
