package job

import (
	"cmp"
	"time"
)

// A RunID numbers a run, from 1. A scheduler's state never uses one twice.
type RunID int64

// An Origin says why a run exists, if not because its trigger came due. A
// step has the origin of the run by hand that set it off, if one did.
type Origin string

// The origins.
const (
	Scheduled Origin = ""
	Manual    Origin = "manual"
	Retry     Origin = "retry"
	Recovery  Origin = "recovery"
	Rerun     Origin = "rerun"
	Backfill  Origin = "backfill"
)

// A Run is one line of history: one attempt at a fire, or a count of fires
// that were missed. Retries and recoveries keep the trigger and the scheduled
// time of the fire that they repeat.
type Run struct {
	ID      RunID   `json:"id"`
	Job     Key     `json:"job"`
	Trigger Key     `json:"trigger"`
	Origin  Origin  `json:"origin,omitzero"`
	Attempt int     `json:"attempt"` // from 1; 0 for missed fires
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitzero"` // the cause of any outcome but ok

	// Scheduled is the slot that the run stands for, or the first slot missed.
	Scheduled time.Time `json:"scheduled"`
	// Started and Finished are both the time of recording for missed fires.
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	// Late is how long after it was due the run started. Jitter and backoff are not lateness.
	Late time.Duration `json:"late,omitzero"`
	// Missed counts the fires dropped, when Outcome is [Missed].
	Missed int `json:"missed,omitzero"`

	// Flow is the number of the flow that the run is part of: the ID of its root's first run.
	Flow RunID `json:"flow,omitzero"`
	// Request identifies the run by hand, rerun or backfill that set it off, if one did.
	Request RunID `json:"request,omitzero"`
	// Cause is the run because of which a step was [Skipped].
	Cause RunID `json:"cause,omitzero"`
	// Data is what the run was given, or would have been, for a rerun. It may hold
	// secrets, and is shared: do not change it.
	Data Data `json:"data,omitempty"`
	// Locks are those that it holds or held.
	Locks []string `json:"locks,omitempty"`

	Node string `json:"node,omitzero"`
	// Process identifies what the run started, so that it can be found after a crash.
	Process string `json:"process,omitzero"`
	// Exit is set when a command ran to its end.
	Exit *Exit `json:"exit,omitzero"`
}

// Duration returns how long the run took, or zero if it is still going.
func (r *Run) Duration() time.Duration {
	if r.Finished.IsZero() {
		return 0
	}
	return r.Finished.Sub(r.Started)
}

// IsDroppedRetry reports whether r records a retry that never came, and so leaves
// the result of the attempt before it standing.
func (r *Run) IsDroppedRetry() bool { return r.Outcome == Missed && r.Missed == 0 }

// ByEnd orders runs by when they ended, with those that are going last. Their IDs
// would not do, as a rerun gets its own when it is asked for.
func ByEnd(a, b Run) int {
	if a.Finished.IsZero() != b.Finished.IsZero() {
		return b.Finished.Compare(a.Finished)
	}
	return cmp.Or(a.Finished.Compare(b.Finished), cmp.Compare(a.ID, b.ID))
}

// Exit is how a command ended and what it used.
type Exit struct {
	Code       int           `json:"code"` // 128 plus the signal, if one ended it
	CPU        time.Duration `json:"cpu,omitzero"`
	PeakMemory int64         `json:"peak_memory,omitzero"` // bytes
}
