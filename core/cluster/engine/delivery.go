package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
)

// A runBatch is a River job: the runs that one commit gives to one node.
type runBatch struct {
	Lease int64 `json:"lease"`
	// Fires is JSON within JSON, since jsonb refuses some of what a job may hold.
	Fires []byte `json:"fires"`
}

func (runBatch) Kind() string { return "belfry_runs" }

// queueDelivery puts a job in a node's River queue, due whatever any clock says, and
// wakes the node. It uses SQL, as River's clients in other languages do: the Go client
// would add three trips to the commit, and notifies at most once a millisecond.
func queueDelivery(statements *pgx.Batch, schema string, to destination, fires []*dispatch.Fire) {
	body, _ := json.Marshal(fires) // plain data always marshals
	batch := runBatch{to.lease, body}
	statements.Queue(`WITH sent AS (INSERT INTO river_job (kind, queue, args, max_attempts, scheduled_at) VALUES ($1, $2, $3, 1, 'epoch'))
		SELECT pg_notify($4, $5)`, batch.Kind(), to.queue, batch, schema+".river_insert", fmt.Sprintf(`{"queue": %q}`, to.queue))
}

// A receiver keeps a River client at work on its node's queue.
type receiver struct {
	node *Node

	mu      sync.Mutex
	client  *river.Client[pgx.Tx] // nil until it is started
	stopped bool
}

// start starts a client, in place of any that there is.
func (r *receiver) start(ctx context.Context) error {
	client, err := newRiverClient(r.node)
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	spare := client
	if !r.stopped {
		spare, r.client = r.client, client
	}
	if spare != nil {
		go spare.Stop(ctx) //nolint:errcheck // it fails only once ctx is done, which stops it too
	}
	return nil
}

// restartAfterOutages replaces the client each time that the database is back, until ctx
// is done. The old one would wait up to a minute to listen again, and only poll meanwhile.
func (r *receiver) restartAfterOutages(ctx context.Context) {
	for {
		select {
		case <-r.node.rpc.reconnected:
			retry(ctx, func() error { return r.start(ctx) })
		case <-ctx.Done():
			return
		}
	}
}

// stop takes no more deliveries. The leader revokes the runs that are left in the queue.
func (r *receiver) stop(ctx context.Context) {
	r.mu.Lock()
	r.stopped = true
	client := r.client
	r.mu.Unlock()
	if client != nil {
		_ = client.Stop(ctx) // it fails only once ctx is done
	}
}

func newRiverClient(n *Node) (*river.Client[pgx.Tx], error) {
	workers := river.NewWorkers()
	river.AddWorker(workers, n.worker)
	return river.NewClient(riverpgxv5.New(n.db.Pool), &river.Config{
		ID: n.rpc.address, Schema: n.db.Schema, Workers: workers,
		Queues:        map[string]river.QueueConfig{n.rpc.address: {MaxWorkers: 100}},
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: heartbeat,
		JobTimeout:             -1,
		LeaderElectionDisabled: true, // our own leader cleans up River's tables
		// River logs an outage several times a second, so it is heard only when debugging.
		Logger: mutedLogger(n.config.Logger, func(level slog.Level) bool {
			return level < slog.LevelWarn || !n.config.Logger.Enabled(context.Background(), slog.LevelDebug)
		}),
	})
}
