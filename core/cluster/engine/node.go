package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal/postgres"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// A Node is one process's membership of a cluster. Package cluster documents the
// methods that it passes on to users. It is safe for concurrent use.
type Node struct {
	*leaderClient
	config       Config
	role         role
	journal      *postgres.Journal
	db           *pg.Pool
	worker       *worker
	receiver     receiver
	listeners    listeners
	downtime     downtime
	lease        atomic.Pointer[lease]      // the latest
	leadership   atomic.Pointer[leadership] // nil unless it leads
	started      atomic.Bool                // Start has been called, so its listeners have been added
	recovered    atomic.Bool                // it can answer for the output of the runs that it has inherited
	lastFollowed atomic.Pointer[time.Time]  // when all of a run's output was last asked for
	noLeader     signal
	shutdown     shutdown

	mu          sync.Mutex
	mode        core.Mode // Idle, Running, Stopping or Stopped
	localQueues []string  // one for each of its local files
	notices     map[string]string
	inherited   []*dispatch.Fire // to adopt at the start
}

var _ core.Control = (*Node)(nil)

// Join adds a node to the cluster at address, and creates the cluster if there is none.
func Join(ctx context.Context, address string, config Config) (*Node, error) {
	config.setDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	return join(ctx, address, config, roleNode)
}

func join(ctx context.Context, address string, config Config, as role) (*Node, error) {
	j, err := openDatabase(ctx, address)
	if err != nil {
		return nil, err
	}
	n := &Node{
		config: config, role: as, journal: j, db: j.Pool(),
		listeners: listeners{stops: map[*core.Listener]func(){}}, noLeader: newSignal(),
		mode: core.Idle, notices: map[string]string{},
	}
	n.shutdown.init()
	n.leaderClient = newLeaderClient(newEndpoint(n.db, n.serve, n.notified), n.leadership.Load, nil)
	n.worker = newWorker(n)
	n.receiver.node = n
	if err := n.enter(ctx); err != nil {
		return nil, errors.Join(err, n.release())
	}
	return n, nil
}

// enter takes the first lease, and starts the node's goroutines.
func (n *Node) enter(ctx context.Context) error {
	if err := n.rpc.open(ctx); err != nil {
		return err
	}
	l, err := n.takeFirstLease(ctx)
	if err != nil {
		return err
	}
	n.lease.Store(l)
	s := &n.shutdown
	s.background.Go(func() { n.worker.storeResults(s.alive) })
	s.background.Go(func() { n.keepLeases(l) })
	if err := n.takeOverRuns(ctx, l); err != nil || n.role == roleStandIn {
		return err
	}
	_ = n.endDeadLeases(ctx) // the leader does so too, if it is on this machine
	s.campaign.Go(n.campaign)
	s.background.Go(func() { n.receiver.restartAfterOutages(s.alive) })
	return n.receiver.start(s.alive)
}

// serve answers a call that has arrived at the node's endpoint.
func (n *Node) serve(ctx context.Context, method string, request []byte) ([]byte, error) {
	if nodeMethods.Has(method) {
		return nodeMethods.Serve(ctx, n, method, request), nil
	}
	l := n.leadership.Load()
	if l == nil {
		return nil, errDeclined
	}
	return l.serve(ctx, method, request)
}

// notified takes the notifications that [vacate] and [finishTasks] send.
func (n *Node) notified(payload string) {
	if payload == vacancyNotice {
		n.noLeader.notify()
		return
	}
	l := n.leadership.Load()
	if l != nil {
		l.dispatcher.noteFinished(parseRunIDs(payload))
	}
}

func (n *Node) profile() profile {
	own := n.worker.pool.Nodes()[0]
	n.mu.Lock()
	defer n.mu.Unlock()
	return profile{
		Accepting: n.mode == core.Running, Workers: own.Workers, Funcs: own.Funcs,
		Queues: slices.Concat(n.config.Queues, n.localQueues), Notices: maps.Clone(n.notices),
		Host: n.config.Host, ProcessTable: processTable(), PID: os.Getpid(),
	}
}

// publishProfile stores the node's profile now, rather than at the next heartbeat.
func (n *Node) publishProfile() {
	_, _ = n.lease.Load().renew() // if this fails, the next renewal or lease stores it
}

// Name returns the node's name, as history shows it.
func (n *Node) Name() string { return n.config.Name }

// Leads reports whether this node is the leader.
func (n *Node) Leads() bool { return n.leadership.Load() != nil }

// Busy returns how many runs are going on this node.
func (n *Node) Busy() int { return n.worker.pool.Nodes()[0].Busy }

// Workers returns the number of this node's workers.
func (n *Node) Workers() int { return n.worker.pool.Nodes()[0].Workers }

// Register adds a function to this node.
func (n *Node) Register(name string, fn job.Func) { n.worker.pool.Register(name, fn) }

// Use adds middleware around the runs on this node.
func (n *Node) Use(middleware func(job.Func) job.Func) { n.worker.pool.Use(middleware) }

// Inherit gives the values of ctx to the contexts of this node's runs.
func (n *Node) Inherit(ctx context.Context) { n.worker.pool.Inherit(ctx) }

// Listen adds a listener for this node's runs and, while it leads, the cluster's events.
func (n *Node) Listen(l core.Listener) (stop func()) {
	l.Target = cmp.Or(l.Target, job.Target{All: true})
	unhook := n.worker.pool.Hook(pool.Hooks{Target: l.Target, Veto: l.Veto, Started: l.Started, Finished: l.Finished})
	if l.Event == nil {
		return unhook
	}
	remove := n.listeners.add(l)
	return func() {
		unhook()
		remove()
	}
}

// SetNotice shows a text to operators, with the node's name.
func (n *Node) SetNotice(id, text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if text == "" {
		delete(n.notices, id)
	} else {
		n.notices[id] = text
	}
}

// SetWorkers sets the number of this node's workers.
func (n *Node) SetWorkers(ctx context.Context, workers int) error {
	if err := n.worker.pool.Resize(ctx, workers); err != nil {
		return err
	}
	n.publishProfile()
	return nil
}

// Start makes the node take runs, and ends a standby of the cluster.
func (n *Node) Start(ctx context.Context) error {
	if err := n.acceptRuns(); err != nil {
		return err
	}
	return n.idempotent.Start(ctx)
}

func (n *Node) acceptRuns() error {
	if !n.changeMode(core.Running, core.Idle, core.Running) {
		return core.ErrStopped
	}
	n.adoptInherited()
	n.started.Store(true)
	n.publishProfile()
	return nil
}

// changeMode reports whether the mode was among from, and if so changes it.
func (n *Node) changeMode(to core.Mode, from ...core.Mode) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	ok := slices.Contains(from, n.mode)
	if ok {
		n.mode = to
	}
	return ok
}

// Snapshot is [core.Scheduler.Snapshot]. Its mode is the node's own until it
// is started, and once it is stopping.
func (n *Node) Snapshot(ctx context.Context, view core.View) (core.Snapshot, error) {
	snapshot, err := n.leaderClient.Snapshot(ctx, view)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.mode != core.Running {
		snapshot.Status.Mode = n.mode
	}
	return snapshot, err
}
