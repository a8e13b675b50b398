package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

// Detach shuts the node down without waiting for its commands. They stay under
// its lease for the next process in its place, which is to follow at once. It needs a [Place].
func (n *Node) Detach(ctx context.Context) error {
	return n.stop(ctx, n.handOver)
}

// Reattach is [Node.Start] for the process that follows a Detach. It leaves a standby in force.
func (n *Node) Reattach(ctx context.Context) error {
	if err := n.acceptRuns(); err != nil {
		return err
	}
	_, err := countRuns(ctx, n.callIdempotent, n.Name()) // so that the leader sees the node at once
	return err
}

func (n *Node) handOver() error {
	ctx, cancel := context.WithTimeout(context.Background(), nodeTimeout)
	defer cancel()
	n.publishProfile() // which now says that it accepts no runs
	n.awaitClaimed(ctx)
	n.receiver.stop(ctx)
	n.config.Place.Leave()
	drainErr := n.worker.drain(n.shutdown.grace)
	n.worker.awaitStored(ctx)
	err := n.markRestarting()
	n.shutdown.resign()
	n.shutdown.campaign.Wait()
	return errors.Join(drainErr, err, n.release())
}

// markRestarting has clients wait for the next process, and lets that take the name.
// It has a deadline of its own, as the steps before it may have used up theirs.
func (n *Node) markRestarting() error {
	ctx, cancel := context.WithTimeout(context.Background(), nodeTimeout)
	defer cancel()
	_, err := n.db.Exec(ctx, `UPDATE nodes SET role = $2 WHERE id = $1`, n.lease.Load().id, roleRestarting)
	return err
}

// awaitClaimed returns once no run is on its way to this node, or ctx is done.
func (n *Node) awaitClaimed(ctx context.Context) {
	n.pollRuns(ctx, func(assigned int) bool {
		var claimed int
		err := n.db.QueryRow(ctx, `SELECT count(*) FROM tasks WHERE node = $1 AND state = 'claimed'`, n.lease.Load().id).Scan(&claimed)
		return err != nil || claimed >= assigned
	})
}

// CheckJoin returns why this program could not take the place of a running node. It changes nothing.
func CheckJoin(ctx context.Context, address string, opts Options) error {
	config := Config{Options: opts}
	config.setDefaults()
	if err := config.validate(); err != nil {
		return err
	}
	db, err := pg.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer db.Close()
	migrator, err := newRiverMigrator(db)
	if err != nil {
		return err
	}
	return db.CheckMigrate(ctx, config.Name, pg.Cluster, riverTables{migrator})
}

// A Peer is a node that is running or restarting.
type Peer struct{ Name, Host string }

// Peers lists the nodes by name. It needs no leader.
func (c *Client) Peers(ctx context.Context) ([]Peer, error) {
	rows, _ := c.rpc.db.Query(ctx, `SELECT id, name, address, 'node', 0, profile FROM candidates ORDER BY name`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (Peer, error) {
		m, err := scanMember(row)
		return Peer{m.name, m.Host}, err
	})
}

var askNode = wire.Define(nodeMethods, "node.ask", func(n *Node, ctx context.Context, request []byte) ([]byte, error) {
	if n.config.Answer == nil {
		return nil, fmt.Errorf("%w: node %s is a Go program", errors.ErrUnsupported, n.Name())
	}
	return n.config.Answer(ctx, request), nil
})

// Ask takes a request to the [Config.Answer] of the node of that name. It asks
// again until the node answers or has gone, so a repeat must do no harm.
func (c *Client) Ask(ctx context.Context, name string, request []byte) ([]byte, error) {
	for seen := time.Now(); time.Since(seen) < nodeTimeout; {
		var address string
		err := c.rpc.db.QueryRow(ctx, `SELECT address FROM candidates WHERE name = $1 ORDER BY id DESC LIMIT 1`, name).Scan(&address)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return nil, c.explain(ctx, err)
		}
		if err == nil {
			response, err := askNode(ctx, c.rpc.callerOf(address), request)
			if !errors.Is(err, errDeclined) && !errors.Is(err, errNoAnswer) {
				return response, err
			}
			seen = time.Now()
		}
		if !sleep(ctx, retryWait) {
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("node %s %w", name, core.ErrNotRunning)
}
