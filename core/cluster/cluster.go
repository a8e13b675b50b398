// Package cluster makes one scheduler of several processes that share a
// PostgreSQL database.
//
//	node, err := cluster.Join(ctx, "postgres://belfry@db/belfry", cluster.Options{})
//	...
//	node.Register("report", sendReport)
//	err = node.Ensure(ctx, job.Job{Key: "report"}, trigger.Trigger{Schedule: trigger.Every(time.Hour)})
//	...
//	err = node.Run(ctx)
//
// One node leads. It decides what fires, and hands each run to a node that has
// the job's function, its queue and a free worker. Every call on a [Node] or a
// [Client] goes to the leader, through the database.
//
// The promises of package core hold across nodes, because:
//
//   - every commit checks who leads, so a deposed leader commits nothing;
//   - a node claims a run in the database, so it starts once however often it is delivered;
//   - a run counts as interrupted only once its node's lease has ended, by the
//     database's clock, and a node that cannot renew its lease cancels its runs
//     before then.
//
// A function that ignores its context, or whose process is frozen, can outlast
// the lease, and so overlap its job's next run.
package cluster

import (
	"context"
	"log/slog"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/core/job"
)

// DefaultLease is the lease of a node that sets none: 5 minutes.
const DefaultLease = engine.DefaultLease

// Options configure a [Node]. The zero value is ready to use.
type Options struct {
	// Name tells the node from every other that is running. If it is empty, the
	// node is named after its host, with a random suffix.
	Name string
	// Workers is how many jobs this node runs at once: 10 if zero, or [core.Unlimited].
	Workers int
	// Grace is how long [Node.Run] waits for running jobs before it interrupts
	// them. Zero is for as long as they take.
	Grace time.Duration
	// Queues are the queues that it serves, besides the jobs that name none.
	Queues []string
	// Lease is how long this node's runs go on without the database, and so how long
	// their jobs stay blocked if the node is lost. It is [DefaultLease] if zero. Other
	// jobs move after 3 seconds. On Linux nothing waits for a process whose death is
	// seen by the leader, or by a node that starts, on the same machine.
	Lease time.Duration
	// Logger hears of faults, panics and changes of leader. It is slog.Default() if nil.
	Logger *slog.Logger
	// Now replaces the machine's wall clock.
	Now func() time.Time
}

// A Node is one process's membership of a cluster. It is safe for concurrent use.
type Node struct {
	// Control stands for the whole cluster: Resize sets the total of all nodes'
	// workers, and Standby holds them all. Start also makes this node take runs.
	core.Control
	// Editor has Schedule, Ensure, Reschedule, Unschedule and Remove. Every node
	// of a program may call Ensure at its start.
	core.Editor

	node *engine.Node
}

// Join adds a node to the cluster in the database at address, a postgres:// URL,
// and creates the cluster if there is none. The node takes no runs until it is
// started. It must be shut down.
func Join(ctx context.Context, address string, opts Options) (*Node, error) {
	node, err := engine.Join(ctx, address, engine.Config{Options: engine.Options(opts)})
	if err != nil {
		return nil, err
	}
	return &Node{Control: node, Editor: node.Editor, node: node}, nil
}

// Register gives a function the name by which jobs call for it. A job runs only
// on nodes that have its function, and waits while there is none.
func (n *Node) Register(name string, fn job.Func) { n.node.Register(name, fn) }

// Func is [core.Scheduler.Func].
func (n *Node) Func(ctx context.Context, key job.Key, schedule string, fn job.Func) error {
	return n.FuncOn(ctx, n.Register, key, schedule, fn)
}

// Use is [core.Scheduler.Use], for the runs on this node.
func (n *Node) Use(middleware func(job.Func) job.Func) { n.node.Use(middleware) }

// Listen adds a listener. Its Veto, Started and Finished hear the runs on this
// node. Its Event hears the whole cluster, but only while this node leads: with
// the same listener on every node, added before the start, each event is heard once.
func (n *Node) Listen(l core.Listener) (stop func()) { return n.node.Listen(l) }

// Run starts the node and, once ctx is done, shuts it down, waiting for its
// running jobs as [Options.Grace] says. It also returns if the node is shut down by other means.
func (n *Node) Run(ctx context.Context) error { return n.node.Run(ctx) }

// Shutdown takes the node out of the cluster, as [core.Scheduler.Shutdown] stops
// a scheduler: it waits for this node's runs until ctx is done, and then
// interrupts them. The other nodes go on, and one of them takes the lead.
func (n *Node) Shutdown(ctx context.Context) error { return n.node.Shutdown(ctx) }

// Name returns the node's name, as history shows it.
func (n *Node) Name() string { return n.node.Name() }

// Leads reports whether this node is the leader.
func (n *Node) Leads() bool { return n.node.Leads() }

// Busy returns how many runs are going on this node.
func (n *Node) Busy() int { return n.node.Busy() }

// SetWorkers sets the number of this node's workers, or [core.Unlimited].
func (n *Node) SetWorkers(ctx context.Context, workers int) error {
	return n.node.SetWorkers(ctx, workers)
}

// SetNotice is [core.Scheduler.SetNotice]. The text is shown with the node's name.
func (n *Node) SetNotice(id, text string) { n.node.SetNotice(id, text) }
