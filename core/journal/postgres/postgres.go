// Package postgres keeps a scheduler's journal in PostgreSQL.
//
// Its tables are in the schema "belfry", or in the one that the address names
// as search_path, and are created on first use. History is bounded as it is in
// package sqlite.
//
// It is not for users: nothing here keeps two schedulers from committing at once.
// Programs use package cluster, which does, through [Journal.Pool] and [Journal.CommitWith].
package postgres

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

// A Journal is a [journal.Journal] in PostgreSQL.
type Journal struct {
	pool   *pg.Pool
	reader *sql.DB // connections of its own, so that history never keeps a commit waiting for one
	pruner *tables.Pruner

	stopPruning context.CancelFunc
	pruning     sync.WaitGroup
}

// Open connects to the database at address, a URL or libpq's keywords and
// values. A schema that a newer version wrote is refused and left as it is.
func Open(ctx context.Context, address string) (*Journal, error) {
	return open(ctx, address, tables.DefaultLimits)
}

func open(ctx context.Context, address string, limits tables.Limits) (*Journal, error) {
	pool, err := pg.Connect(ctx, address)
	if err != nil {
		return nil, err
	}
	if err := pool.Migrate(ctx, pg.Journal); err != nil {
		pool.Close()
		return nil, err
	}
	config := pool.Config()
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec // unprepared, since its statements seldom repeat
	reader := stdlib.OpenDB(*config.ConnConfig, stdlib.OptionAfterConnect(config.AfterConnect))
	reader.SetMaxOpenConns(3)
	reader.SetConnMaxIdleTime(time.Minute)
	background, stop := context.WithCancel(context.Background())
	j := &Journal{pool: pool, reader: reader, pruner: tables.NewPostgresPruner(reader, limits), stopPruning: stop}
	j.pruning.Go(func() {
		j.pruner.Run(background, func(err error) { slog.Warn("history could not be pruned", "error", err) })
	})
	return j, nil
}

// Pool returns the connections that the journal commits through. Close closes them.
func (j *Journal) Pool() *pg.Pool { return j.pool }

// Load implements [journal.Journal].
func (j *Journal) Load(ctx context.Context) (*journal.Batch, error) {
	db := stdlib.OpenDBFromPool(j.pool.Pool) // not the reader, whose unprepared queries get bytes as hex
	defer db.Close()
	return tables.Load(ctx, db)
}

// History implements [journal.Journal].
func (j *Journal) History(ctx context.Context, q journal.Query) ([]job.Run, error) {
	return tables.History(ctx, j.reader, tables.Postgres, q)
}

// Outputs implements [journal.Journal].
func (j *Journal) Outputs(ctx context.Context, ids ...job.RunID) (map[job.RunID]*job.Output, error) {
	return tables.Outputs(ctx, j.reader, ids)
}

// Close closes the journal's connections.
func (j *Journal) Close() error {
	j.stopPruning()
	j.pruning.Wait()
	j.pool.Close()
	return j.reader.Close()
}
