package store

import (
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// maxCrashes is how many crashes in a row may cut a job's runs short before the
// job is taken to be their cause.
const maxCrashes = 5

// Attempts counts the attempts at one fire.
type Attempts struct {
	Attempt int `json:"attempt"` // the number of this one, from 1
	// Free counts the earlier ones that used up no retry.
	Free int `json:"free,omitzero"`
	// Streak counts the latest ones that each asked to run again.
	Streak int `json:"streak,omitzero"`
}

// Crashes counts the crashes in a row that cut short a run of a job that recovers.
type Crashes struct {
	Count int            `json:"count"`
	Last  series.Instant `json:"last"` // when it was noticed
}

// streakDelay returns the wait before the n-th attempt in a row that is not a
// counted retry: none for the first, and then from a second up to an hour.
func streakDelay(n int) time.Duration {
	if n <= 1 {
		return 0
	}
	backoff := job.Job{Backoff: time.Second}
	return backoff.RetryDelay(n - 1)
}

// crashed reports whether a crash cut the run short, and its job asks to recover from that.
func (end *ending) crashed() bool {
	r := end.result
	return r.Outcome == job.Interrupted && !r.Orderly && r.Then == job.Proceed && end.job.def.Recover
}

// countCrashes keeps the count of the job's crashes, in which runs that were lost together are one.
func (end *ending) countCrashes(now series.Instant) {
	crashes := end.job.read().Crashes
	switch {
	case end.crashed() && end.result.Fire.Fired >= crashes.Last:
		end.job.write().Crashes = Crashes{crashes.Count + 1, now}
	case crashes.Count > 0 && end.result.Outcome != job.Interrupted && end.result.Outcome != job.Missed:
		end.job.extras.Crashes = Crashes{}
	}
}

// A retry is the attempt that is to follow one that has ended.
type retry struct {
	Attempts
	origin job.Origin
	delay  time.Duration
}

// nextAttempt returns what follows the ending, if anything does.
func (end *ending) nextAttempt() (next retry, ok bool) {
	def, outcome, then := end.job.def, end.result.Outcome, end.result.Then
	last := Attempts{Attempt: end.run.Attempt}
	if end.entry != nil && !end.entry.isTrigger() {
		last = end.entry.extras.ExtraRun.Attempts
	}
	next = retry{Attempts: Attempts{Attempt: last.Attempt + 1, Free: last.Free + 1}, origin: job.Retry}
	counted := last.Attempt - last.Free
	switch {
	case outcome == job.Killed, end.killed, end.result.NoRetry && then == job.Proceed:
		return next, false
	case end.crashed():
		next.origin, next.delay = job.Recovery, streakDelay(end.job.read().Crashes.Count)
	case outcome == job.Interrupted && (def.Recover || then == job.ReExecute):
		next.origin = job.Recovery
	case then == job.ReExecute:
		next.Streak = last.Streak + 1
		next.delay = streakDelay(next.Streak)
	case then == job.Proceed && (outcome == job.Failed || outcome == job.TimedOut) && counted <= def.Retries:
		next.Free, next.delay = last.Free, def.RetryDelay(counted)
		if end.result.RetryAfter != nil {
			next.delay = min(*end.result.RetryAfter, longestPause)
		}
	default:
		return next, false
	}
	return next, true
}

// String says what will happen, for the reason of the attempt before.
func (r retry) String() string {
	words := "retry"
	if r.origin == job.Recovery {
		words = "it will run again"
	}
	switch {
	case r.delay > 0:
		return words + " in " + timetext.FormatDuration(r.delay)
	case r.origin == job.Retry:
		return words + " at once"
	}
	return words
}

// scheduleRetry queues the next attempt at a fire that has ended, if there is to
// be one, and says so in words.
func (s *Store) scheduleRetry(end *ending, now series.Instant) (retryNote string) {
	e, fire := end.entry, end.result.Fire
	end.countCrashes(now)
	if end.crashed() && end.job.read().Crashes.Count >= maxCrashes {
		end.run.Reason += fmt.Sprintf("; that happened %d times in a row, so it is not run again", maxCrashes)
		s.stopRecovering(end.job, &end.run, now)
		return ""
	}
	next, ok := end.nextAttempt()
	if !ok || e != nil && e.status == removed && s.index.trigger(fire.Trigger) == nil {
		return ""
	}
	extra := &ExtraRun{
		Request: Request{next.origin, fire.Request}, Attempts: next.Attempts, Trigger: fire.Trigger, Scheduled: fire.Scheduled,
		Detached: true, Flow: fire.Flow, Alone: e != nil && e.runsAlone(),
	}
	var def trigger.Trigger
	if e != nil {
		def.Data, def.Priority = e.ownData(), e.def.Priority
		if fired := e.original(); fired != nil && fired.status != removed {
			extra.Trigger, extra.Detached = fired.key, false
		}
	}
	s.addExtraRun(end.job, extra, fire.ID, def, now.Add(next.delay), now)
	return next.String()
}

// stopRecovering puts in error the triggers of a job that keeps killing its scheduler,
// and drops its other recoveries.
func (s *Store) stopRecovering(j *jobEntry, run *job.Run, now series.Instant) {
	for e := range j.entries() {
		s.setError(e, run, now)
	}
	for e := range j.entries() {
		if !e.isTrigger() && e.extras.ExtraRun.Origin == job.Recovery && e.canFire() {
			s.skip(e, e.drop(now), "its job keeps killing the scheduler", now)
		}
	}
}
