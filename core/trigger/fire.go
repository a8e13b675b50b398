package trigger

import "github.com/belfry-scheduler/belfry/core/job"

// A Fire is a run that a trigger has set off: all that a worker needs, on this
// machine or another. It does not change between its dispatch and the end of its run.
type Fire struct {
	ID      job.RunID  `json:"id"`
	Job     job.Key    `json:"job"`
	Trigger job.Key    `json:"trigger"`
	Origin  job.Origin `json:"origin,omitzero"`
	Attempt int        `json:"attempt"`
	// Definition may be shared between jobs, so its Key is empty.
	Definition *job.Job `json:"definition"`
	Data       job.Data `json:"data,omitempty"`

	Scheduled Instant `json:"scheduled"`
	Due       Instant `json:"due"` // Scheduled, plus jitter or backoff
	Fired     Instant `json:"fired"`
	Previous  Instant `json:"previous,omitzero"`
	Next      Instant `json:"next,omitzero"`

	// Lapsed is set if it could not be committed until too late: it ends as missed.
	Lapsed bool `json:"-"`

	Node string `json:"node,omitzero"`
	// Seat numbers the fires that are running, from 0. It is used again later.
	Seat int `json:"-"`
}

// Run returns the fire as a line of history, still running.
func (f *Fire) Run() job.Run {
	return job.Run{
		ID: f.ID, Job: f.Job, Trigger: f.Trigger, Origin: f.Origin, Attempt: f.Attempt, Outcome: job.Running,
		Scheduled: f.Scheduled.Time(), Started: f.Fired.Time(), Late: f.Fired.Sub(f.Due), Node: f.Node,
	}
}
