package tables

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

// Load implements [journal.Journal.Load].
func Load(ctx context.Context, db *sql.DB) (*journal.Batch, error) {
	tx, err := beginSnapshot(ctx, db)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it only read
	return load(ctx, tx)
}

// beginSnapshot begins a transaction whose reads all see the same moment.
func beginSnapshot(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	return db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
}

func load(ctx context.Context, tx *sql.Tx) (_ *journal.Batch, err error) {
	var b journal.Batch
	b.Records, err = collect(ctx, tx, scanRecord, `SELECT kind, key, value FROM records`)
	if err != nil {
		return nil, err
	}
	// The first condition looks redundant, and lets the planner use the partial index.
	b.Runs, err = collect(ctx, tx, scanRun, `SELECT body FROM runs WHERE outcome <> 'ok' AND outcome = 'running' ORDER BY id`)
	return &b, err
}

// RecordsOfKind returns the records of one kind, for a migration.
func RecordsOfKind(ctx context.Context, tx *sql.Tx, kind string) ([]journal.Record, error) {
	return collect(ctx, tx, scanRecord, `SELECT kind, key, value FROM records WHERE kind = $1`, kind)
}

// History implements [journal.Journal.History].
func History(ctx context.Context, db *sql.DB, d Dialect, q journal.Query) ([]job.Run, error) {
	if err := narrowToBlocks(ctx, db, &q); err != nil {
		return nil, err
	}
	text, args := historySQL(d, q)
	if text == "" {
		return nil, nil
	}
	return collect(ctx, db, scanRun, text, args...)
}

// Outputs implements [journal.Journal.Outputs].
func Outputs(ctx context.Context, db *sql.DB, ids []job.RunID) (map[job.RunID]*job.Output, error) {
	list := []byte("0") // which is no run's ID, and keeps an empty list valid
	for _, id := range ids {
		list = fmt.Append(list, ",", int64(id))
	}
	outputs := make(map[job.RunID]*job.Output, len(ids))
	scan := func(rows *sql.Rows) (id job.RunID, err error) {
		var out job.Output
		err = rows.Scan(&id, &out.Total, &out.Head, &out.Tail)
		outputs[id] = &out
		return id, err
	}
	_, err := collect(ctx, db, scan,
		`SELECT id, coalesce(total, printed, 0), head, tail FROM runs LEFT JOIN outputs USING (id) WHERE id IN (`+string(list)+`)`)
	return outputs, err
}

func scanRecord(rows *sql.Rows) (r journal.Record, err error) {
	err = rows.Scan(&r.Kind, &r.Key, &r.Value)
	return r, err
}

func scanRun(rows *sql.Rows) (job.Run, error) {
	var body sql.RawBytes
	if err := rows.Scan(&body); err != nil {
		return job.Run{}, err
	}
	return decodeRun(body)
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// collect runs a query, and returns what scan makes of each row.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		if len(all) == cap(all) { // append would grow a long list by quarters, and so copy it five times
			all = slices.Grow(all, len(all))
		}
		all = append(all, item)
	}
	return all, rows.Err()
}
