package journal

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// DefaultLimit is the page size of a [Query] that sets none.
const DefaultLimit = 50

// A Query picks a page of history. Every field that is set must match.
type Query struct {
	ID       job.RunID     `json:"id,omitzero"`
	Job      job.Key       `json:"job,omitzero"`
	Trigger  job.Key       `json:"trigger,omitzero"`
	Group    string        `json:"group,omitzero"`     // the trigger's group
	Name     string        `json:"name,omitzero"`      // the job's name, in any group
	Outcomes []job.Outcome `json:"outcomes,omitempty"` // any of these
	Flow     job.RunID     `json:"flow,omitzero"`
	Request  job.RunID     `json:"request,omitzero"`

	// Since and Until pick the runs that started at or after the one, and before
	// the other. Both count in whole seconds.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// HasOutput leaves out the finished runs of which no output is kept.
	HasOutput bool `json:"has_output,omitzero"`

	Before job.RunID `json:"before,omitzero"` // lower IDs only, for paging
	After  job.RunID `json:"after,omitzero"`  // higher IDs only, for following
	Limit  int       `json:"limit,omitzero"`
}

// matches checks all but HasOutput, which a run does not tell.
func (q *Query) matches(run *job.Run) bool {
	return (q.ID == 0 || q.ID == run.ID) &&
		(q.Before <= 0 || q.Before > run.ID) && q.After < run.ID &&
		(q.Since.IsZero() || q.Since.Unix() <= run.Started.Unix()) &&
		(q.Until.IsZero() || q.Until.Unix() > run.Started.Unix()) &&
		(q.Flow == 0 || q.Flow == run.Flow) &&
		(q.Request == 0 || q.Request == run.Request) &&
		(q.Job == "" || q.Job == run.Job) &&
		(q.Trigger == "" || q.Trigger == run.Trigger) &&
		(q.Group == "" || q.Group == run.Trigger.Group()) &&
		(q.Name == "" || q.Name == run.Job.Name()) &&
		(len(q.Outcomes) == 0 || slices.Contains(q.Outcomes, run.Outcome))
}
