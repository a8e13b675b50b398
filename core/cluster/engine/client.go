package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
	"github.com/belfry-scheduler/belfry/core/journal/postgres"
	"github.com/belfry-scheduler/belfry/internal/actor"
)

// ErrNoCluster is returned by [Connect] where no node has ever been.
var ErrNoCluster = errors.New("the database holds no cluster")

// ClientOptions configure a [Client]. Package cluster documents them.
type ClientOptions struct {
	Create   bool
	LiveOnly bool
}

// A Client controls a cluster, and runs nothing. While no node is running, it
// takes the lead itself to work on the stored state. It is safe for concurrent use.
type Client struct {
	*leaderClient
	journal *postgres.Journal

	mu     sync.Mutex
	stored *leadership // nil until it has led
}

var _ core.Control = (*Client)(nil)

// Connect returns a client of the cluster at address.
func Connect(ctx context.Context, address string, opts ClientOptions) (*Client, error) {
	if !opts.Create {
		if err := findCluster(ctx, address); err != nil {
			return nil, err
		}
	}
	j, err := openDatabase(ctx, address)
	if err != nil {
		return nil, err
	}
	c := &Client{journal: j}
	withNoNode := c.serveStored
	if opts.LiveOnly {
		withNoNode = failWith(ErrNoNode)
	}
	rpc := newEndpoint(j.Pool(), failWith(errDeclined), func(string) {})
	c.leaderClient = newLeaderClient(rpc, func() *leadership { return nil }, withNoNode)
	if err := rpc.open(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func failWith(err error) wire.Caller {
	return func(context.Context, string, []byte) ([]byte, error) { return nil, err }
}

func findCluster(ctx context.Context, address string) error {
	db, err := pg.Connect(ctx, address)
	if err != nil {
		return err
	}
	defer db.Close()
	found, err := db.InUse(ctx)
	if err == nil && !found {
		return ErrNoCluster
	}
	return err
}

// Live reports whether any node is running.
func (c *Client) Live(ctx context.Context) (bool, error) {
	_, anyNode, err := c.findLeader(ctx)
	return anyNode, err
}

// serveStored answers a call as the leader. That holds up no node: one that
// starts simply takes the lead from the client.
func (c *Client) serveStored(ctx context.Context, method string, request []byte) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	db := c.journal.Pool()
	// Clients take turns, or they could depose each other for ever. Closing conn ends the turn.
	conn, err := db.Dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	turn, err := conn.Begin(ctx)
	if err != nil {
		return nil, err
	}
	if err := db.Lock(ctx, turn, "stored"); err != nil {
		return nil, err
	}
	if err := c.ensureLead(ctx); err != nil {
		return nil, err
	}
	return c.stored.serve(actor.With(ctx, actor.Actor{User: conn.Config().User, Outside: true}), method, request)
}

// ensureLead loads the stored state again, unless the client has led ever since it last did.
func (c *Client) ensureLead(ctx context.Context) error {
	if c.stored != nil {
		err := c.stored.confirm(ctx)
		if err == nil && !c.stored.fence.failing.Load() {
			return nil
		}
		c.closeStored()
	}
	epoch, err := elect(ctx, c.journal.Pool(), noLease, c.rpc.address)
	if err != nil {
		return err
	}
	config := &Config{Options: Options{Logger: slog.New(slog.DiscardHandler)}}
	c.stored, err = openLeadership(ctx, c.journal, c.rpc, config, epoch, "")
	return err
}

func (c *Client) closeStored() {
	if c.stored != nil {
		c.stored.depose() // each change was durable when it returned
		c.stored.close()
		c.stored = nil
	}
}

// Close releases the client's connections.
func (c *Client) Close() error {
	c.rpc.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closeStored()
	return c.journal.Close()
}
