package core

import (
	"github.com/belfry-scheduler/belfry/core/forecast"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/loop"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/core/store"
)

// The types that a [Scheduler] shares with the packages beneath it, so that a
// program need not import those.
type (
	// Definitions are a schedule, or part of one.
	Definitions = store.Definitions
	// A Change adds, replaces and removes definitions atomically.
	Change = store.Change
	// Existing is what a Change does where a key is taken.
	Existing = store.Existing
	// A Row is a trigger as a viewer sees it.
	Row = store.Row
	// A Mark is a run in brief.
	Mark = store.Mark
	// A Pause is one reason why triggers do not fire.
	Pause = store.Pause
	// A Group is a trigger group as a viewer sees it.
	Group = store.Group
	// A Detail is all there is to say of one row.
	Detail = store.Detail
	// A Match is something that a typed key could mean.
	Match = store.Match
	// An Effect says what a pause or a resume does.
	Effect = store.Effect
	// A Span is a stretch of time to forecast.
	Span = forecast.Span
	// Expected is a fire that a forecast expects.
	Expected = forecast.Expected
	// A Timeline is a forecast cut into columns.
	Timeline = forecast.Timeline
	// A Lane is one group's part of a timeline.
	Lane = forecast.Lane
	// A Cell is what one group does in one column.
	Cell = forecast.Cell
	// A Mode says whether a scheduler fires.
	Mode = loop.Mode
	// A Second is what the pool did in one second.
	Second = loop.Second
	// A Node is one machine's share of the workers.
	Node = pool.Node
)

// What a [Change] does where a key is taken, if it is not to refuse.
const (
	Update  = store.Update  // a trigger keeps its pause and, if its timing is the same, its phase
	Declare = store.Declare // as Update, for what a program says at each start; see [Scheduler.Ensure]
	Replace = store.Replace // a trigger starts afresh
)

// The modes of a scheduler.
const (
	Idle     = loop.Idle     // not started yet
	Running  = loop.Running  // firing
	Standby  = loop.Standby  // not firing, until started again
	Stopping = loop.Stopping // waiting for running jobs
	Stopped  = loop.Stopped
)

// Unlimited is the number of workers that sets no limit.
const Unlimited = pool.Unlimited

// The errors that a scheduler's methods wrap; test for them with errors.Is.
var (
	ErrInvalid    = job.ErrInvalid
	ErrNotFound   = store.ErrNotFound
	ErrExists     = store.ErrExists
	ErrNeverFires = store.ErrNeverFires
	ErrInUse      = store.ErrInUse
	ErrOwned      = store.ErrOwned
	ErrNoRun      = journal.ErrNoRun
	ErrNotRunning = pool.ErrNotRunning
	ErrJournal    = loop.ErrJournal
	ErrUnsaved    = loop.ErrUnsaved
	ErrStopped    = loop.ErrStopped
)
