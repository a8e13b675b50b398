package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
)

// noLease stands in for a lease's ID where there is none. IDs start at 1.
const noLease = 0

// campaign has the node lead whenever no other does, until it resigns.
func (n *Node) campaign() {
	lastFault := ""
	for {
		select {
		case <-n.noLeader:
		case <-n.shutdown.eligible.Done():
			return
		}
		l := n.lease.Load()
		ctx, cancel := context.WithCancel(n.shutdown.eligible)
		unhook := context.AfterFunc(l.whileInContact(), cancel)
		err := n.lead(ctx, l)
		if err != nil && !errors.Is(err, errDeclined) && ctx.Err() == nil {
			if err.Error() != lastFault {
				lastFault = err.Error()
				n.config.Logger.Error("the node cannot take the lead", "error", err)
			}
			sleep(ctx, 2*heartbeat) // gives another node the chance
		}
		unhook()
		cancel()
	}
}

// lead stands for election and, if the node wins, leads until ctx is done or it is deposed.
func (n *Node) lead(ctx context.Context, held *lease) error {
	members, err := readMembers(ctx, n.db)
	if err != nil || n.yieldsTo(members) {
		return err
	}
	epoch, err := elect(ctx, n.db, held.id, n.rpc.address)
	if err != nil {
		return err
	}
	defer vacate(ctx, n.db, epoch)
	l, err := openLeadership(ctx, n.journal, n.rpc, &n.config, epoch, n.downtime.reason())
	if err != nil {
		return err
	}
	l.node = n
	n.listeners.attach(l)
	defer n.listeners.attach(nil)
	defer n.watchOutage()
	defer l.close()
	defer context.AfterFunc(ctx, l.end)()
	if err := l.checkCluster(); err != nil {
		return err
	}
	n.config.Logger.Info("this node leads the cluster", "node", n.Name(), "epoch", epoch)
	n.leadership.Store(l)
	defer n.leadership.Store(nil)
	l.runDuties()
	if l.fence.closed() && ctx.Err() == nil {
		n.config.Logger.Warn("another node has taken the lead", "node", n.Name())
	}
	return nil
}

// yieldsTo reports whether the lead is better left to one of members. A leader
// that is not started fires nothing, since its listeners may be yet to come.
func (n *Node) yieldsTo(members []member) bool {
	return !n.started.Load() && slices.ContainsFunc(members, func(m member) bool { return m.Accepting })
}

// elect makes the holder of a lease the leader, and returns the new epoch. It
// fails with errDeclined if another node that is present leads. A client passes
// noLease, and wins only while no node at all is running.
func elect(ctx context.Context, db *pg.Pool, lease int64, address string) (epoch int64, err error) {
	err = db.QueryRow(ctx, `SELECT epoch FROM leader
		WHERE NOT EXISTS (SELECT FROM present WHERE id <> $1 AND id = leader.lease_id)
			AND NOT EXISTS (SELECT FROM candidates WHERE $1 = 0)`, lease).Scan(&epoch)
	if err != nil {
		return 0, declinedIfNoRows(err)
	}
	// A leader that froze within a commit still locks the row, so end its session.
	// If this role may not, the update below waits for that session's own timeout.
	_, _ = db.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_locks, leader
		WHERE epoch = $1 AND relation = 'leader'::regclass AND mode = 'RowShareLock'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`, epoch)
	err = db.QueryRow(ctx, `UPDATE leader SET epoch = epoch + 1, lease_id = $2, address = $3 WHERE epoch = $1 RETURNING epoch`,
		epoch, lease, address).Scan(&epoch)
	return epoch, declinedIfNoRows(err)
}

// vacancyNotice is the notification that nobody leads. The next renewal would show that too.
const vacancyNotice = "vacant"

// vacate has the other nodes stand for election at once. If it fails, then either
// the lease expires too, or this node stands for election again.
func vacate(ctx context.Context, db *pg.Pool, epoch int64) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_, _ = db.Exec(ctx, `WITH vacated AS (UPDATE leader SET lease_id = NULL, address = NULL WHERE epoch = $1)
		SELECT pg_notify(address, $2) FROM candidates`, epoch, vacancyNotice)
}

func declinedIfNoRows(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return errDeclined
	}
	return err
}
