package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

const (
	applicationID = 0x42454c46 // "BELF"
	version       = 1
)

var schema = fmt.Sprintf(`
CREATE TABLE IF NOT EXISTS records (kind TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (kind, key)) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS runs (
	id INTEGER PRIMARY KEY, job BLOB, trigger_key BLOB, trigger_group BLOB,
	outcome TEXT, started INTEGER, size INTEGER, body BLOB);
CREATE INDEX IF NOT EXISTS runs_by_job ON runs (job, id, size, outcome) WHERE outcome <> 'running';
CREATE INDEX IF NOT EXISTS runs_by_trigger ON runs (trigger_key, id) WHERE outcome <> 'running' AND trigger_key IS NOT NULL;
CREATE INDEX IF NOT EXISTS runs_by_group ON runs (trigger_group, outcome, id) WHERE outcome <> 'running';
CREATE INDEX IF NOT EXISTS runs_by_outcome ON runs (outcome, id) WHERE outcome <> 'ok';

CREATE TABLE IF NOT EXISTS outputs (id INTEGER PRIMARY KEY, job BLOB, size INTEGER, total INTEGER, head BLOB, tail BLOB);
CREATE INDEX IF NOT EXISTS outputs_by_job ON outputs (job, id, size);

PRAGMA application_id = %d;
PRAGMA user_version = %d;`, applicationID, version)

// inspect reports whether a database of the given size is still empty, or why it cannot be used.
func inspect(ctx context.Context, db *sql.DB, size int64) (empty bool, err error) {
	var application, found, objects int
	err = db.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&application, &found, &objects)
	switch {
	case err != nil:
		return false, fmt.Errorf("it is damaged or cannot be read: %w", err)
	case application == 0 && found == 0 && objects == 0:
		return true, nil
	case application != applicationID:
		return false, errors.New("it is another program's database")
	case found > version:
		return false, fmt.Errorf("a newer belfry wrote it (format %d; this one reads %d)", found, version)
	}
	if size > checkFirst {
		return false, checkPages(ctx, db, "records")
	}
	return false, checkPages(ctx, db, wholeFile)
}

// create makes the tables. The switch to WAL writes one page, and needs no
// rollback file, which a crash would leave for a read-only connection to trip on.
func create(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, "PRAGMA journal_mode = MEMORY; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"+schema+"COMMIT;")
	return err
}
