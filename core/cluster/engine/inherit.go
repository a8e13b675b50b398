package engine

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// Commands outlive their node's process. The next process in the same [Place]
// inherits them: it moves their tasks to its own lease, adopts the runs, and stores
// their results as if it had started them. That process is the node after a restart
// or a crash or, until then, a [StandIn].

// A Place is where a node's commands run, and are found after its process has gone.
// At most one node has it at a time. Only AwaitTurn and the supervisor's methods may block.
type Place interface {
	pool.Supervisor
	// Run is the function for commands and requests.
	Run(context.Context, job.Execution) error
	// Leave lets go of the runs, which go on for the next process.
	Leave()

	// ID tells the place from every other.
	ID() string
	// HasNode tells a stand-in whether a node has taken the place.
	HasNode() bool
	// AwaitTurn returns once the process before this one has let go of the runs.
	AwaitTurn(context.Context) error
	// Renewed is called before any run starts under an extension of the lease. until
	// is the earliest time, by this machine's clock, at which others may run its jobs.
	Renewed(until time.Time)
	// Vacate says that the lease is over, with no run or result left.
	Vacate()
}

// followerWait is how long a stand-in stays for someone who is reading a run's output.
const followerWait = 10 * time.Second

var errNodeIsBack = errors.New("the node is back")

// A role is what the holder of a lease does for the cluster.
type role string

const (
	roleNode       role = "node"
	roleRestarting role = "restarting"
	roleStandIn    role = "stand-in"
)

// inheritTasks ends the earlier leases of a place, and gives the tasks that they had claimed to heir.
func inheritTasks(ctx context.Context, tx pgx.Tx, place string, heir int64) error {
	_, err := tx.Exec(ctx, `WITH earlier AS (DELETE FROM nodes WHERE place = $1 AND id <> $2 RETURNING id)
		UPDATE tasks SET node = $2 WHERE state = 'claimed' AND fire IS NOT NULL AND node IN (SELECT id FROM earlier)`, place, heir)
	return err
}

// claimedFires returns the runs that a lease has inherited, if it has started none itself.
func claimedFires(ctx context.Context, db *pg.Pool, lease int64) ([]*dispatch.Fire, error) {
	rows, _ := db.Query(ctx, `SELECT fire FROM tasks WHERE node = $1 AND state = 'claimed'`, lease)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (fire *dispatch.Fire, _ error) {
		var encoded []byte
		if err := row.Scan(&encoded); err != nil {
			return nil, err
		}
		err := json.Unmarshal(encoded, &fire)
		return fire, err
	})
}

// takeOverRuns finds the runs that the node's first lease has been given. A stand-in
// that had them sees its own lease gone, and lets go.
func (n *Node) takeOverRuns(ctx context.Context, l *lease) error {
	defer n.recovered.Store(true)
	place := n.config.Place
	if place == nil {
		return nil
	}
	if err := place.AwaitTurn(ctx); err != nil {
		return err
	}
	fires, err := claimedFires(ctx, n.db, l.id)
	if err != nil {
		return err
	}
	runs := make([]job.Run, len(fires))
	for i, fire := range fires {
		runs[i] = fire.Run()
	}
	place.Recover(runs)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.inherited = fires
	return nil
}

// takeInherited returns the inherited runs that nobody has taken yet.
func (n *Node) takeInherited() (fires []*dispatch.Fire) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fires, n.inherited = n.inherited, nil
	return fires
}

func (n *Node) adoptInherited() {
	for _, fire := range n.takeInherited() {
		fire.Misfired = n.config.now().Sub(fire.Fired) > claimTimeout // too late to start, if it has not yet
		n.worker.pool.Adopt(fire, "")
	}
}

// StandIn sees the runs of a dead node to their end. It holds their lease, answers
// for them and stores their results, but neither leads nor takes new runs. config is
// the node's. It returns early if the node comes back, or the lease runs out.
func StandIn(ctx context.Context, address string, config Config) (err error) {
	config.setDefaults()
	joining, cancel := context.WithTimeout(ctx, config.Lease)
	defer cancel()
	var n *Node
	for {
		n, err = join(joining, address, config, roleStandIn)
		if err == nil {
			break
		}
		if errors.Is(err, errNodeIsBack) || !sleep(joining, heartbeat) {
			return err
		}
	}
	held := n.lease.Load().ctx
	stop := context.AfterFunc(held, config.Place.Leave)
	n.adoptInherited()
	err = n.worker.drain(ctx)
	n.worker.awaitStored(held)
	n.awaitFollowers(held)
	stillHeld := stop() && held.Err() == nil
	if stillHeld {
		n.endLease()
	}
	return errors.Join(err, n.release())
}

// awaitFollowers returns once the readers of output are done, or ctx is.
func (n *Node) awaitFollowers(ctx context.Context) {
	for {
		last := n.lastFollowed.Load()
		if last == nil || time.Since(*last) > followerWait {
			return
		}
		if !sleep(ctx, heartbeat) {
			return
		}
	}
}
