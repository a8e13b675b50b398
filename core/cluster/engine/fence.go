package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/postgres"
	"github.com/belfry-scheduler/belfry/core/loop"
	"github.com/belfry-scheduler/belfry/core/pool"
)

var errDeposed = errors.New("another node has taken the lead")

// A fence is the journal of one leadership. It commits only while that one's
// epoch is the latest, which makes the epoch a fencing token, and it sends the
// fires to their nodes in the same transaction.
type fence struct {
	*postgres.Journal
	leader *leadership
	ctx    context.Context // done once nothing more may be committed
	shut   context.CancelFunc

	uncertainCommits atomic.Int64 // those that failed, and may have gone through all the same
	failing          atomic.Bool  // the last commit failed
	firesSinceVacuum atomic.Int64
}

var _ loop.Distributor = (*fence)(nil)

func newFence(j *postgres.Journal, leader *leadership) *fence {
	ctx, shut := context.WithCancel(context.Background())
	return &fence{Journal: j, leader: leader, ctx: ctx, shut: shut}
}

func (f *fence) closed() bool { return f.ctx.Err() != nil }

// Close implements [journal.Journal]. The connections stay open, as they are the node's.
func (f *fence) Close() error {
	f.shut()
	return nil
}

// Executor implements [loop.Distributor].
func (f *fence) Executor() pool.Executor { return f.leader.dispatcher }

// Commit implements [journal.Journal].
func (f *fence) Commit(ctx context.Context, b *journal.Batch) error {
	return f.CommitFires(ctx, b, nil, func() {})
}

// CommitFires implements [loop.Distributor]. An empty batch does not reach the database.
func (f *fence) CommitFires(_ context.Context, b *journal.Batch, fires []*dispatch.Fire, awaitDue func()) error {
	if b.Empty() {
		return nil
	}
	if f.closed() {
		return errDeposed
	}
	f.firesSinceVacuum.Add(int64(len(fires)))
	began := time.Now()
	epochChecked := false
	err := f.CommitWith(f.ctx, b, func(statements *pgx.Batch) {
		statements.Queue(`SELECT check_epoch($1)`, f.leader.epoch).Exec(func(pgconn.CommandTag) error {
			epochChecked = true
			return nil
		})
		queueTaskDeletion(statements, b.Runs)
		for to, fires := range f.groupByNode(fires) {
			queueTaskInsertion(statements, fires, to.lease, time.Since(began))
			if to.lease != noLease {
				queueDelivery(statements, f.leader.db.Schema, to, fires)
			}
		}
	}, awaitDue)
	if isStaleEpoch(err) {
		f.leader.depose()
		return errDeposed
	}
	if err != nil && epochChecked {
		f.uncertainCommits.Add(1)
	}
	f.failing.Store(err != nil)
	return err
}

// isStaleEpoch reports whether err is the one that check_epoch raises.
func isStaleEpoch(err error) bool {
	const noDataFound = "P0002"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == noDataFound
}

// A destination is a node's lease, and its River queue.
type destination struct {
	lease int64
	queue string
}

// groupByNode gives noLease to the fires that must not start, so that the leader
// revokes them: those that have misfired, and those whose node's name has been taken
// since by a process that cannot run them.
func (f *fence) groupByNode(fires []*dispatch.Fire) map[destination][]*dispatch.Fire {
	byNode := map[destination][]*dispatch.Fire{}
	for _, fire := range fires {
		m := f.leader.dispatcher.member(fire.Node)
		to := destination{m.lease, m.address}
		if fire.Misfired || !m.canRun(fire.Definition) {
			to = destination{lease: noLease}
		}
		byNode[to] = append(byNode[to], fire)
	}
	return byNode
}
