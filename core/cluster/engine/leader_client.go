package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
	"github.com/belfry-scheduler/belfry/core/remote"
)

// electionWait is how long a call waits for there to be a leader.
const electionWait = 15 * time.Second

// ErrNoNode is returned by a call that needs a running node, while there is none.
var ErrNoNode = wire.ErrNoNode

// A leaderClient takes calls to whoever leads, and waits out a change of leader.
type leaderClient struct {
	core.Viewer
	core.Operator
	core.Editor
	idempotent core.Control // for changes that do no harm if they are made twice
	rpc        *endpoint
	// local returns this process's leadership, or nil. That answers even while the database is away.
	local func() *leadership
	// withNoNode answers while no node is present. If it is nil, calls wait for one.
	withNoNode wire.Caller
}

func newLeaderClient(rpc *endpoint, local func() *leadership, withNoNode wire.Caller) *leaderClient {
	c := &leaderClient{rpc: rpc, local: local, withNoNode: withNoNode}
	c.idempotent = remote.NewClient(transport{c, c.callIdempotent})
	c.Viewer = c.idempotent
	c.Operator = remote.NewClient(transport{c, c.callOnce})
	c.Editor = core.Editor{To: c}
	return c
}

// Apply is [core.Scheduler.Apply]. A schedule in the local zone stays in this machine's, whoever leads.
func (c *leaderClient) Apply(ctx context.Context, change core.Change) (err error) {
	change.Definitions, err = pinZone(change.Definitions, localZone())
	if err != nil {
		return err
	}
	return c.Operator.Apply(ctx, change)
}

// callIdempotent repeats a call a few times if its answer is lost.
func (c *leaderClient) callIdempotent(ctx context.Context, method string, request []byte) (response []byte, err error) {
	for range 4 {
		response, err = c.callOnce(ctx, method, request)
		if !errors.Is(err, errNoAnswer) {
			break
		}
	}
	return response, err
}

// callOnce repeats a call only while it is declined, so it is carried out at most once.
func (c *leaderClient) callOnce(ctx context.Context, method string, request []byte) ([]byte, error) {
	leaderSeen := time.Now()
	for time.Since(leaderSeen) < electionWait {
		if c.rpc.ctx.Err() != nil {
			return nil, core.ErrStopped
		}
		response, hasLeader, err := c.try(ctx, method, request)
		if !errors.Is(err, errDeclined) {
			return response, err
		}
		if hasLeader {
			leaderSeen = time.Now()
		}
		if !sleep(ctx, retryWait) {
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("no node has taken the lead in %s; their logs say why", electionWait)
}

func (c *leaderClient) try(ctx context.Context, method string, request []byte) (response []byte, hasLeader bool, err error) {
	own := c.local()
	if own != nil {
		response, err = own.serve(ctx, method, request)
		return response, true, err
	}
	leader, anyNode, err := c.findLeader(ctx)
	switch {
	case err != nil:
		return nil, false, err
	case leader != "":
		response, err = c.rpc.call(ctx, leader, method, request)
	case !anyNode && c.withNoNode != nil:
		response, err = c.withNoNode(ctx, method, request)
	default:
		err = errDeclined
	}
	return response, leader != "", err
}

// findLeader returns the leader's address if it is present, and whether any node is running.
func (c *leaderClient) findLeader(ctx context.Context) (address string, anyNode bool, err error) {
	err = c.rpc.db.QueryRow(ctx, `SELECT coalesce((SELECT present.address FROM present JOIN leader ON lease_id = id), ''), EXISTS (SELECT FROM candidates)`).
		Scan(&address, &anyNode)
	if err != nil {
		return "", false, c.explain(ctx, err)
	}
	return address, anyNode, nil
}

// explain blames a failed query on a migration, if there has been one.
func (c *leaderClient) explain(ctx context.Context, err error) error {
	if _, answered := errors.AsType[*pgconn.PgError](err); answered {
		err = cmp.Or(c.rpc.db.CheckFormats(ctx), err)
	}
	return fmt.Errorf("reach the cluster: %w", err)
}

// A transport is a [remote.Transport] to the leader.
type transport struct {
	client *leaderClient
	call   wire.Caller
}

func (t transport) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	return t.call(ctx, method, request)
}
