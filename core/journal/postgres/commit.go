package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

// Commit implements [journal.Journal]. An empty batch does not reach the database.
func (j *Journal) Commit(ctx context.Context, b *journal.Batch) error {
	if b.Empty() {
		return nil
	}
	return j.CommitWith(ctx, b, func(*pgx.Batch) {}, func() {})
}

// CommitWith commits b together with the statements that first queues, or neither
// if one fails. It calls first once the transaction has begun, and last just before it commits.
func (j *Journal) CommitWith(ctx context.Context, b *journal.Batch, first func(*pgx.Batch), last func()) error {
	var own pgx.Batch
	runs, outputs := queueBatch(&own, b)
	// COMMIT goes in a trip of its own, once the rows are locked. So an attempt that
	// timed out cannot commit after a later one, and overwrite it.
	err := pgx.BeginFunc(ctx, j.pool, func(tx pgx.Tx) error {
		var statements pgx.Batch
		first(&statements)
		statements.QueuedQueries = append(statements.QueuedQueries, own.QueuedQueries...)
		if err := tx.SendBatch(ctx, &statements).Close(); err != nil {
			return err
		}
		last()
		return nil
	})
	if err == nil {
		j.pruner.Wrote(runs, outputs)
	}
	return err
}

// queueBatch queues the statements that write b, and returns its rows of history.
func queueBatch(statements *pgx.Batch, b *journal.Batch) (runs []tables.Run, outputs []tables.Output) {
	runs, outputs = tables.Rows(b)
	pg.QueueRecords(statements, b.Records)
	queueRuns(statements, runs)
	for _, block := range tables.Blocks(runs) {
		statements.Queue(`INSERT INTO blocks VALUES ($1, $2, $3) ON CONFLICT (block) DO UPDATE
			SET earliest = least(blocks.earliest, $2), latest = greatest(blocks.latest, $3)
			WHERE $2 < blocks.earliest OR $3 > blocks.latest`, block.Number, block.Earliest, block.Latest)
	}
	for _, o := range outputs {
		statements.Queue(`INSERT INTO outputs (id, job, size, total, head, tail) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO UPDATE SET size = $3, total = $4, head = $5, tail = $6`, o.ID, o.Job, o.Size, o.Total, o.Head, o.Tail)
	}
	return runs, outputs
}

func queueRuns(statements *pgx.Batch, runs []tables.Run) {
	n := len(runs)
	if n == 0 {
		return
	}
	ids, started, sizes := make([]int64, n), make([]int64, n), make([]int64, n)
	jobs, triggers, groups, bodies := make([][]byte, n), make([][]byte, n), make([][]byte, n), make([][]byte, n)
	outcomes, flows, requests, printed := make([]string, n), make([]int64, n), make([]int64, n), make([]int64, n)
	for i, r := range runs {
		ids[i], jobs[i], triggers[i], groups[i] = r.ID, r.Job, r.Trigger, r.Group
		outcomes[i], started[i], sizes[i], bodies[i] = r.Outcome, r.Started, r.Size, r.Body
		flows[i], requests[i], printed[i] = r.Flow, r.Request, r.Printed
	}
	// Cheaper than an upsert, which locks each old row and speculatively inserts each new one.
	statements.Queue(`DELETE FROM runs WHERE id = ANY ($1)`, ids)
	statements.Queue(`INSERT INTO runs (id, job, trigger_key, trigger_group, outcome, started, size, body, flow, request, printed)
		SELECT * FROM unnest($1::bigint[], $2::bytea[], $3::bytea[], $4::bytea[], $5::text[], $6::bigint[], $7::bigint[], $8::bytea[],
			array_replace($9::bigint[], 0, NULL), array_replace($10::bigint[], 0, NULL), $11::bigint[])`,
		ids, jobs, triggers, groups, outcomes, started, sizes, bodies, flows, requests, printed)
}
