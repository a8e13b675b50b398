package cluster

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/journal/postgres"
)

var schema = fmt.Sprintf(`
-- A row for each lease. An ID is never used again.
CREATE TABLE nodes (
	id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
	name    text NOT NULL,
	address text NOT NULL,
	profile bytea NOT NULL,
	backend int NOT NULL DEFAULT pg_backend_pid(),
	renewed timestamptz NOT NULL DEFAULT now(),
	lease   interval NOT NULL);

-- A process that dies takes its connection with it, so that is seen at once.
CREATE VIEW present AS SELECT * FROM nodes
	WHERE renewed > now() - interval '%d ms' AND EXISTS (SELECT FROM pg_stat_get_activity(backend));

CREATE TABLE leader (epoch bigint PRIMARY KEY, node bigint, address text);
INSERT INTO leader VALUES (0);

-- A row for each run that the journal shows as running; see the states in task.go.
CREATE TABLE tasks (
	id     bigint PRIMARY KEY,
	node   bigint NOT NULL,
	state  text NOT NULL DEFAULT 'sent',
	sent   timestamptz NOT NULL DEFAULT clock_timestamp(),
	claim  bigint,
	result bytea
) WITH (fillfactor = 30, vacuum_truncate = off);

CREATE UNLOGGED TABLE messages (
	recipient text NOT NULL,
	sender    text NOT NULL,
	call      bigint NOT NULL,
	method    text NOT NULL,
	body      bytea,
	sent      timestamptz NOT NULL DEFAULT now());
CREATE INDEX ON messages (recipient);`, silence.Milliseconds())

// openDatabase connects, and creates what is missing.
func openDatabase(ctx context.Context, address string) (*postgres.Journal, error) {
	j, err := postgres.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	db := j.Pool()
	// River's steps each need a transaction of their own. The one around them holds the lock.
	migrateRiver := func(ctx context.Context, _ pgx.Tx) error {
		migrator, err := rivermigrate.New(riverpgxv5.New(db), &rivermigrate.Config{Schema: pg.Schema(db), Logger: slog.New(slog.DiscardHandler)})
		if err == nil {
			_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
		}
		return err
	}
	if err := pg.Migrate(ctx, db, "cluster", migrateRiver, pg.Script(schema)); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}
