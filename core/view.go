package core

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A View says which part of a scheduler to look at. The zero View asks for the
// [Status] alone.
type View struct {
	// Group and Filter narrow the rows: to one trigger group, and to those whose
	// trigger or job key holds Filter, in any letter case.
	Group  string `json:"group,omitzero"`
	Filter string `json:"filter,omitzero"`

	Rows    Window `json:"rows,omitzero"`
	Groups  Window `json:"groups,omitzero"`
	Running int    `json:"running,omitzero"` // how many running jobs to list, longest running first

	// Follow, if it is among the rows, moves the window so that this row is the
	// FollowAt-th in it, or as near as the ends of the list allow.
	Follow   job.Key `json:"follow,omitzero"`
	FollowAt int     `json:"follow_at,omitzero"`
}

// A Window is a stretch of a list. One that reaches past the end slides back.
type Window struct {
	Offset int `json:"offset,omitzero"`
	Limit  int `json:"limit,omitzero"`
}

// A Page is what a [Window] shows.
type Page[T any] struct {
	Items  []T `json:"items,omitempty"`
	Offset int `json:"offset"` // of the first item
	Total  int `json:"total"`
}

// A Snapshot is a [View] of a scheduler at one instant.
type Snapshot struct {
	Status Status `json:"status"`
	// Rows are in fire order. Those that are held up or have ended follow the rest.
	Rows    Page[Row]   `json:"rows"`
	Groups  Page[Group] `json:"groups"` // the default group first, then by name
	Running []Active    `json:"running,omitempty"`
}

// An Active is a run that holds a worker.
type Active struct {
	Run    job.Run       `json:"run"`
	Worker int           `json:"worker"`         // from 1, on Run.Node; 0 if not known
	Usual  time.Duration `json:"usual,omitzero"` // what the job's last successes took
}

// Status is a scheduler in figures.
type Status struct {
	Now   time.Time `json:"now"`
	Mode  Mode      `json:"mode"`
	Since time.Time `json:"since"`          // when the mode last changed
	Pause *Pause    `json:"pause,omitzero"` // set while everything is paused
	Fault string    `json:"fault,omitzero"` // set while the journal fails, and nothing fires
	// Notices are what the program around the scheduler wants operators to see,
	// such as a job file that does not load.
	Notices []string `json:"notices,omitempty"`

	Jobs      int      `json:"jobs"`
	Triggers  int      `json:"triggers"`
	Calendars []string `json:"calendars,omitempty"`

	Workers int    `json:"workers"` // on all nodes, or [Unlimited]
	Busy    int    `json:"busy"`
	Backlog int    `json:"backlog"` // triggers that are due and wait for a worker
	Nodes   []Node `json:"nodes"`   // one, outside a cluster

	Fires   int64         `json:"fires"`    // runs started by this process
	LastRun job.RunID     `json:"last_run"` // the highest ID given out
	LateP50 time.Duration `json:"late_p50"` // over the last minute or two
	LateP99 time.Duration `json:"late_p99"`
	Seconds []Second      `json:"seconds,omitempty"` // the last 60 whole seconds, oldest first
}
