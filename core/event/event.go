// Package event says what happened in a scheduler, and fans it out.
//
// Publishing never blocks. A subscriber that falls behind loses events, is told
// how many, and is expected to catch up from a snapshot.
package event

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A Kind is a sort of event.
type Kind string

// The kinds. A change that reaches many triggers at once, such as the pause of
// a group or the block of a running job's triggers, is one event.
const (
	JobAdded       Kind = "job-added" // or replaced
	JobRemoved     Kind = "job-removed"
	TriggerAdded   Kind = "trigger-added" // or replaced
	TriggerRemoved Kind = "trigger-removed"
	TriggerChanged Kind = "trigger-changed" // State is its new state
	Paused         Kind = "paused"          // Target is what was paused; Text says by whom, for how long and why
	Resumed        Kind = "resumed"         // likewise; Text is empty if a pause has run out

	RunStarted  Kind = "run-started"
	RunFinished Kind = "run-finished" // Text says when it is retried, if it is
	Missed      Kind = "missed"       // Run holds the count and the reason
	Skipped     Kind = "skipped"      // Run holds the step and the run that caused that
	Overdue     Kind = "overdue"      // Text says why; sent once until the job next succeeds
	Recovered   Kind = "recovered"    // Run is the job's first success after a bad run, a miss or being overdue

	FlowOpened Kind = "flow-opened" // Job is the root; a rerun opens a flow again
	FlowEnded  Kind = "flow-ended"  // Text names what failed, or is empty

	ModeChanged Kind = "mode-changed" // Text is the new mode
	PoolResized Kind = "pool-resized" // Text is the new size
	Fault       Kind = "fault"        // Text says why nothing fires, or is empty once that is over
	Notice      Kind = "notice"       // Text is a new notice, or is empty when one is withdrawn
)

// An Event is one thing that happened. Fields that do not apply are zero.
type Event struct {
	Kind    Kind          `json:"kind"`
	Time    time.Time     `json:"time"`
	Job     job.Key       `json:"job,omitzero"`
	Trigger job.Key       `json:"trigger,omitzero"`
	State   trigger.State `json:"state,omitzero"`
	Target  job.Target    `json:"target,omitzero"`
	Run     *job.Run      `json:"run,omitzero"` // shared: do not change it
	Text    string        `json:"text,omitzero"`
	Flow    job.RunID     `json:"flow,omitzero"` // that has opened or ended
	// SkippedSteps lists, on the RunFinished of a run that has finally ended badly, the steps
	// that are skipped because of it. MoreSkipped is set if there are too many to list.
	SkippedSteps []job.Key `json:"skipped_steps,omitempty"`
	MoreSkipped  bool      `json:"more_skipped,omitzero"`
	// Cause is the same on the Overdue and Missed events of all the jobs that one
	// thing holds up, such as a full pool. It is an identifier, not for display.
	Cause string `json:"cause,omitzero"`
}

// A Batch is the events since the last batch, oldest first.
type Batch struct {
	Events []Event `json:"events,omitempty"`
	Lost   int     `json:"lost,omitzero"` // how many more followed them and were dropped
}
