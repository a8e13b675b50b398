package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	codes "modernc.org/sqlite/lib"

	"github.com/belfry-scheduler/belfry/core/internal/format"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

const applicationID = 0x42454c46 // "BELF"

// scripts[n] takes the tables from format n-1 to n. One that has been released stays as it is.
var scripts = [format.Latest + 1]string{
	1: `
CREATE TABLE records (kind TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;

CREATE TABLE runs (
	id INTEGER PRIMARY KEY, job BLOB, trigger_key BLOB, trigger_group BLOB,
	outcome TEXT, started INTEGER, size INTEGER, body BLOB);
CREATE INDEX runs_by_job ON runs (job, id, size, outcome) WHERE outcome <> 'running';
CREATE INDEX runs_by_trigger ON runs (trigger_key, id) WHERE outcome <> 'running' AND trigger_key IS NOT NULL;
CREATE INDEX runs_by_group ON runs (trigger_group, outcome, id) WHERE outcome <> 'running';
CREATE INDEX runs_by_outcome ON runs (outcome, id) WHERE outcome <> 'ok';

CREATE TABLE outputs (id INTEGER PRIMARY KEY, job BLOB, size INTEGER, total INTEGER, head BLOB, tail BLOB);
CREATE INDEX outputs_by_job ON outputs (job, id, size);`,

	// A search in a table without row IDs copies the whole of each row that it meets, and a record may be megabytes.
	2: `
ALTER TABLE records RENAME TO records_1;
CREATE TABLE records (kind TEXT, key TEXT, value BLOB NOT NULL, UNIQUE (kind, key));
INSERT INTO records SELECT kind, key, value FROM records_1;
DROP TABLE records_1;

ALTER TABLE runs ADD COLUMN flow INTEGER;
ALTER TABLE runs ADD COLUMN request INTEGER;
ALTER TABLE runs ADD COLUMN printed INTEGER;
CREATE INDEX runs_by_flow ON runs (flow, id) WHERE flow IS NOT NULL;
CREATE INDEX runs_by_request ON runs (request, id) WHERE request IS NOT NULL;

CREATE TABLE blocks (block INTEGER PRIMARY KEY, earliest INTEGER, latest INTEGER);
INSERT INTO blocks SELECT id / 1024, min(started), max(started) FROM runs GROUP BY 1;`,
}

type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// readFormat returns a journal's format, or 0 for an empty database, or why it cannot be used.
func readFormat(ctx context.Context, db rowQuerier) (int, error) {
	var application, stored, objects int
	err := db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &stored, &objects)
	switch {
	case err != nil:
		return 0, asDamage(err)
	case application == 0 && stored == 0 && objects == 0:
		return 0, nil
	case application != applicationID || stored < 1:
		return 0, errors.New("it is another program's database")
	case stored > format.Latest:
		return 0, fmt.Errorf("a newer belfry wrote it (format %d; this one reads %d)", stored, format.Latest)
	}
	return stored, nil
}

// migrateAlone migrates a journal that an older version wrote, unless something
// has it open. A program built on the first release takes no lock but SQLite's own.
func migrateAlone(ctx context.Context, path string, from int) error {
	db := connect(path, exclusiveOptions, 1)
	defer db.Close()
	err := migrate(ctx, db, from)
	if resultCode(err) == codes.SQLITE_BUSY {
		return fmt.Errorf("%w: stop that, so that this belfry can migrate it from format %d to %d", ErrHeld, from, format.Latest)
	}
	return err
}

// migrate takes a database through every format after from, in one transaction.
func migrate(ctx context.Context, db *sql.DB, from int) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the error that led here is the one to report

	read := func(kind string) ([]journal.Record, error) { return tables.RecordsOfKind(ctx, tx, kind) }
	write := func(records []journal.Record) error { return writeRecords(ctx, tx, records) }
	for next := from + 1; next <= format.Latest; next++ {
		if _, err := tx.ExecContext(ctx, scripts[next]); err != nil {
			return fmt.Errorf("migrate to format %d: %w", next, err)
		}
		if err := format.RewriteRecords(next, read, write); err != nil {
			return err
		}
	}
	stamp := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, format.Latest)
	if _, err := tx.ExecContext(ctx, stamp); err != nil {
		return err
	}
	return tx.Commit()
}

func writeRecords(ctx context.Context, tx *sql.Tx, records []journal.Record) error {
	put, err := tx.PrepareContext(ctx, putRecordSQL)
	if err != nil {
		return err
	}
	remove, err := tx.PrepareContext(ctx, deleteRecordSQL)
	if err != nil {
		return err
	}
	return execRecords(put, remove, records)
}
