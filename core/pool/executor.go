package pool

import (
	"context"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/job"
)

// An Executor runs a scheduler's fires: a [Pool], or the pools of a cluster.
//
// Free, Room and Assign are called under the scheduler's lock: they must be
// quick, and must agree with each other. Every fire that is dispatched or adopted
// is to be reported finished once, unless Drain has returned.
type Executor interface {
	// Attach says where news goes. It is called once, before anything else.
	Attach(Reporter)

	// Free returns how many more runs could start, given how many fires are
	// assigned or adopted and not yet taken back by the scheduler.
	Free(running int) int
	// Room returns how many more runs of that job could be assigned.
	Room(*job.Job) int
	// Assign picks the node that is to run a job, and reserves a worker there.
	Assign(*job.Job) (node string, ok bool)

	// Dispatch starts fires that are committed. It neither blocks nor keeps the
	// slice. A fire's memory is used again once it is reported finished.
	Dispatch([]*dispatch.Fire)
	// Adopt takes over a run that an earlier scheduler did not see end.
	Adopt(fire *dispatch.Fire, process string)

	// Kill stops a run, or wraps [ErrNotRunning].
	Kill(ctx context.Context, id job.RunID) error
	// Output returns what a run has written so far, or wraps [ErrNotRunning].
	// For an offset that is [job.Unabridged] it may also answer for a run that has ended.
	Output(ctx context.Context, id job.RunID, offset int64) (job.Chunk, error)
	// Resize sets the number of workers, or [Unlimited].
	Resize(ctx context.Context, workers int) error
	// Nodes describes the workers.
	Nodes() []Node

	// Drain returns once there is nothing more to report. When ctx is done it
	// interrupts the runs rather than waiting for them.
	Drain(ctx context.Context) error
}

// A Reporter takes an [Executor]'s news. Its methods do not block.
type Reporter interface {
	// Report takes a result.
	Report(dispatch.Result)
	// Wake says that there may be room for more runs.
	Wake()
}

// Unlimited is the size of a pool that starts every run at once.
const Unlimited = -1

// A Node is one machine's share of the workers.
type Node struct {
	Name    string   `json:"name"`
	Leader  bool     `json:"leader,omitzero"` // set in a cluster only
	Workers int      `json:"workers"`         // or [Unlimited]
	Busy    int      `json:"busy"`
	Queues  []string `json:"queues,omitempty"`
	Funcs   []string `json:"funcs,omitempty"` // the registered functions, sorted
}
