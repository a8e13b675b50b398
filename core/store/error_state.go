package store

import (
	"fmt"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// setError puts e in error. Extra runs are spared: each will succeed or fail by itself.
func (s *Store) setError(e *triggerEntry, run *job.Run, now series.Instant) {
	if e.status != live || !e.isTrigger() {
		return
	}
	e.write().Failure = fmt.Sprintf("set by run %d", run.ID)
	if run.Reason != "" {
		e.extras.Failure = fmt.Sprintf("run %d: %s", run.ID, run.Reason)
	}
	s.pauses.setExempt(e, false)
	s.update(e, func() { e.status = inError })
	s.events.trigger(event.TriggerChanged, e, now)
}

// ResetError takes the trigger with that key out of error or, if there is none,
// all the triggers of that job. Their pauses and the job's runs hold them as before.
func (s *Store) ResetError(key job.Key, now series.Instant) error {
	target := job.Target{Trigger: key}
	if s.index.trigger(key.Canonical()) == nil && s.index.job(key.Canonical()) != nil {
		target = job.Target{Job: key}
	}
	entries, err := s.index.selected(target)
	if err != nil {
		return err
	}
	for e := range entries {
		if e.status != inError {
			continue
		}
		if e.owes(now) {
			e.delay = delayedByError
		}
		s.Audit.Record(Reset, e.subject(), now)
		s.update(e, func() { e.status, e.extras.Failure = live, "" })
		s.events.trigger(event.TriggerChanged, e, now)
		s.retireIfSpent(e, now)
	}
	return nil
}
