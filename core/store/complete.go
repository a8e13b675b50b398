package store

import (
	"maps"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// Complete takes a worker's result. If the run has ended, that frees its job,
// keeps the data that it asked to keep, queues the next attempt if there is to be
// one, and follows its instruction. It is Quartz's triggeredJobComplete.
func (s *Store) Complete(result *dispatch.Result, now series.Instant) {
	if result.Outcome == job.Running {
		s.changes.run(result.Run())
		return
	}
	active := s.Runs.of(result.Fire)
	// Only the outage tells why a fire had misfired before any worker took it.
	heldUp := result.Fire.Misfired && (result.Unstarted || !active.started)
	if result.Unstarted {
		s.CheckMisfire(result.Fire, now)
	}
	if result.Unstarted && result.Fire.Misfired {
		result.Outcome, result.Then = job.Missed, job.Proceed
	}
	if outage := s.Outages.after(active.Fired); heldUp && result.Outcome == job.Missed && outage != nil {
		result.Reason = outage.reason
	}
	end := ending{result: result, run: result.Run(), job: active.job, entry: active.entry, orphaned: active.orphaned, killed: active.killed}
	wasOut := s.withdrawn.putBack(end.job, now)
	s.Runs.end(active, now)
	s.complete(&end, now)
	s.fromEnd.noteEnd(end.job, end.finished(now), now)
	if wasOut {
		s.withdrawn.takeOut(end.job, now)
	}
	s.queueReady(now)
}

// An ending is a run that has just ended.
type ending struct {
	result   *dispatch.Result
	run      job.Run
	job      *jobEntry
	entry    *triggerEntry // that fired it, if known
	orphaned bool          // its job was removed meanwhile
	killed   bool          // someone asked for it to stop, whether or not that is what ended it
}

func (s *Store) complete(end *ending, now series.Instant) {
	j, e, run := end.job, end.entry, &end.run
	if e != nil && e.owes(now) && !j.def.Concurrent {
		e.delay = max(e.delay, delayedByRun)
	}
	retryNote := ""
	if !end.orphaned {
		s.keep(j, end.result)
		retryNote = s.scheduleRetry(end, now)
	}
	last := retryNote == ""
	if !last && run.Reason != "" {
		run.Reason += "; " + retryNote
	}

	s.changes.run(*run)
	s.flows.record(run, e, last)
	s.Outbox.pingResult(run, j, e, last)
	s.Outbox.alert(j, isNews(run, last), func() event.Event {
		ev := runEvent(event.RunFinished, *run, e, now)
		ev.Text = retryNote
		if run.Outcome.Bad() && last {
			ev.SkippedSteps, ev.MoreSkipped = s.flows.skippedBecauseOf(run)
		}
		if run.Outcome == job.Missed {
			ev.Kind, ev.Cause = event.Missed, s.Outages.after(end.result.Fire.Fired).cause()
		}
		return ev
	})
	if !end.orphaned {
		s.updateHealth(j, run, run.Outcome.Bad() || run.Outcome == job.Missed, now)
		if run.Outcome.Bad() && last {
			j.health.Failing = true
			s.attention.review(j)
		}
	}
	if e != nil && e.status != removed {
		s.applyInstruction(end.result.Then, e, run, now)
		s.retireIfSpent(e, now)
	}
}

// keep stores the data that a run asked to keep.
func (s *Store) keep(j *jobEntry, result *dispatch.Result) {
	if len(result.Kept) == 0 {
		return
	}
	kept := job.Merge(j.read().Kept, withoutRedefined(result.Kept, result.Fire.Definition, j.def))
	maps.DeleteFunc(kept, func(_, value string) bool { return value == "" })
	j.write().Kept = kept
}

// withoutRedefined returns kept without the keys to which the job's data has
// since given a new value, as that would otherwise stay hidden.
func withoutRedefined(kept job.Data, before, after *job.Job) job.Data {
	kept = maps.Clone(kept)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		value, given := after.Data[key]
		return given && value != before.Data[key]
	})
	return kept
}

// applyInstruction does what a run of e asked for when it ended. It has no effect
// on a trigger that has since taken the place of the one that fired.
func (s *Store) applyInstruction(then job.Instruction, e *triggerEntry, run *job.Run, now series.Instant) {
	fired := e.original()
	switch {
	case then == job.CompleteAllTriggers:
		for sibling := range e.job.entries() {
			s.setComplete(sibling, now)
		}
	case then == job.FailAllTriggers:
		for sibling := range e.job.entries() {
			s.setError(sibling, run, now)
		}
	case fired == nil:
	case then == job.DeleteTrigger:
		s.retire(fired, now)
	case then == job.CompleteTrigger:
		s.setComplete(fired, now)
	case then == job.FailTrigger:
		s.setError(fired, run, now)
	}
}

// setComplete makes e complete, for good. An extra run has nothing to show for it, and goes.
func (s *Store) setComplete(e *triggerEntry, now series.Instant) {
	switch {
	case e.status == completed || e.status == removed:
	case !e.isTrigger():
		s.retire(e, now)
	default:
		s.recordOwed(e, "the trigger was set complete", now)
		s.update(e, func() { e.status = completed })
		s.events.trigger(event.TriggerChanged, e, now)
	}
}
