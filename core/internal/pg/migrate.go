package pg

import (
	"context"
	"fmt"
	"hash/fnv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Step takes part of the schema to its next version. It shares tx with the
// record of that version.
type Step func(ctx context.Context, tx pgx.Tx) error

// Script returns the step that runs some SQL.
func Script(sql string) Step {
	return func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, sql)
		return err
	}
}

// LockKey returns the key of an advisory lock that is private to db's schema.
func LockKey(db *pgxpool.Pool, purpose string) int64 {
	h := fnv.New64a()
	h.Write([]byte("belfry " + Schema(db) + " " + purpose))
	return int64(h.Sum64())
}

// Migrate creates the schema, and takes the named part of it through the steps
// that it lacks. Processes that start together take turns. A part that a newer
// program has taken further is refused and left as it is.
func Migrate(ctx context.Context, db *pgxpool.Pool, part string, steps ...Step) error {
	// Not from the pool: a step may need all of that.
	conn, err := Dial(ctx, db)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fmt.Sprintf(`SET LOCAL idle_in_transaction_session_timeout = '1min'; SELECT pg_advisory_xact_lock(%d)`, LockKey(db, "migrate"))); err != nil {
			return err
		}
		version, err := currentVersion(ctx, tx, Schema(db), part)
		switch {
		case err != nil || version == len(steps):
			return err
		case version > len(steps):
			return fmt.Errorf("a newer belfry wrote schema %s (%s format %d; this one reads %d)", Schema(db), part, version, len(steps))
		}
		for _, step := range steps[version:] {
			if err := step(ctx, tx); err != nil {
				return fmt.Errorf("set up schema %s: %w", Schema(db), err)
			}
		}
		_, err = tx.Exec(ctx, `INSERT INTO belfry_versions VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET version = $2`, part, len(steps))
		return err
	})
}

// currentVersion creates only what is missing: IF NOT EXISTS would need the
// right to create it even so.
func currentVersion(ctx context.Context, tx pgx.Tx, schema, part string) (version int, err error) {
	var hasSchema, hasVersions bool
	err = tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'belfry_versions')`, schema).Scan(&hasSchema, &hasVersions)
	if err == nil && !hasSchema {
		_, err = tx.Exec(ctx, "CREATE SCHEMA "+pgx.Identifier{schema}.Sanitize())
	}
	if err == nil && !hasVersions {
		_, err = tx.Exec(ctx, `CREATE TABLE belfry_versions (part text PRIMARY KEY, version int NOT NULL)`)
	}
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM belfry_versions WHERE part = $1`, part).Scan(&version)
	}
	return version, err
}
