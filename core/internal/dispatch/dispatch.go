// Package dispatch holds what passes between a scheduler and its workers, on this
// machine or another: a [Fire] goes out, and a [Result] comes back.
package dispatch

import (
	"errors"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A Fire is a run that a trigger has set off, like Quartz's TriggerFiredBundle:
// all that a worker needs. It does not change between its dispatch and the end of its run.
type Fire struct {
	ID      job.RunID  `json:"id"`
	Job     job.Key    `json:"job"`
	Trigger job.Key    `json:"trigger"`
	Origin  job.Origin `json:"origin,omitzero"`
	Attempt int        `json:"attempt"`
	// Definition may be shared between jobs, so its Key is empty.
	Definition *job.Job  `json:"definition"`
	Data       job.Data  `json:"data,omitempty"` // shared with history
	Locks      []string  `json:"locks,omitempty"`
	Flow       job.RunID `json:"flow,omitzero"`
	Request    job.RunID `json:"request,omitzero"`
	// SecretVariables is as in [job.Execution], and is shared between fires.
	SecretVariables []string `json:"secret_variables,omitempty"`

	Scheduled series.Instant `json:"scheduled"`
	Due       series.Instant `json:"due"` // Scheduled, plus jitter or backoff
	Fired     series.Instant `json:"fired"`
	Previous  series.Instant `json:"previous,omitzero"`
	Next      series.Instant `json:"next,omitzero"`

	// Misfired is set if it was held up until its misfire policy drops it. It ends as missed.
	Misfired bool `json:"-"`

	Node string `json:"node,omitzero"`
	// Index numbers the fires that are running, from 0. It is used again later.
	Index int `json:"-"`
}

// Run returns the fire as a line of history, still running.
func (f *Fire) Run() job.Run {
	return job.Run{
		ID: f.ID, Job: f.Job, Trigger: f.Trigger, Origin: f.Origin, Attempt: f.Attempt, Outcome: job.Running,
		Scheduled: f.Scheduled.Time(), Started: f.Fired.Time(), Late: f.Fired.Sub(f.Due), Node: f.Node,
		Flow: f.Flow, Request: f.Request, Data: f.Data, Locks: f.Locks,
	}
}

// A Result is what came of a fire. One whose outcome is [job.Running] only amends
// the run's line in history, and another follows.
type Result struct {
	Fire *Fire `json:"-"`

	Outcome  job.Outcome    `json:"outcome"`
	Reason   string         `json:"reason,omitzero"`
	Started  series.Instant `json:"started"`
	Finished series.Instant `json:"finished,omitzero"`
	Process  string         `json:"process,omitzero"`
	Exit     *job.Exit      `json:"exit,omitzero"`

	// Orderly is set if the run was interrupted by its scheduler, and not by a crash.
	Orderly bool `json:"orderly,omitzero"`
	// Unstarted is set if the run never began on its node, and so may still misfire.
	Unstarted bool `json:"unstarted,omitzero"`

	// NoRetry and RetryAfter are what the function's error said, if it was a [job.RetryError].
	NoRetry    bool           `json:"no_retry,omitzero"`
	RetryAfter *time.Duration `json:"retry_after,omitzero"`

	Then   job.Instruction `json:"then,omitzero"`
	Kept   job.Data        `json:"kept,omitempty"`
	Output *job.Output     `json:"output,omitzero"`
}

// NoteError takes what an error says about the next attempt.
func (r *Result) NoteError(err error) {
	if retry, ok := errors.AsType[*job.RetryError](err); ok && retry.Never {
		r.NoRetry = true
	} else if ok {
		r.RetryAfter = new(retry.After)
	}
}

// Late returns how long after it was due the run started.
func (r *Result) Late() time.Duration { return r.Started.Sub(r.Fire.Due) }

// Run returns the result as a line of history.
func (r *Result) Run() job.Run {
	run := r.Fire.Run()
	run.Outcome, run.Reason, run.Process, run.Exit = r.Outcome, r.Reason, r.Process, r.Exit
	run.Started, run.Finished, run.Late = r.Started.Time(), r.Finished.Time(), r.Late()
	if r.Outcome == job.Missed {
		run.Attempt, run.Missed = 0, 1
	}
	return run
}
