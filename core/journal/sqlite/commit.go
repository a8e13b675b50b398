package sqlite

import (
	"context"
	"database/sql"

	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

const (
	putRecordSQL    = `INSERT INTO records (kind, key, value) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value`
	deleteRecordSQL = `DELETE FROM records WHERE kind = ? AND key = ?`
	putRunSQL       = `REPLACE INTO runs (id, job, trigger_key, trigger_group, outcome, started, size, body, flow, request, printed)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), ?)`
	putOutputSQL = `REPLACE INTO outputs (id, job, size, total, head, tail) VALUES (?, ?, ?, ?, ?, ?)`
	putBlockSQL  = `INSERT INTO blocks VALUES (?, ?, ?) ON CONFLICT (block) DO UPDATE
		SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)
		WHERE excluded.earliest < earliest OR excluded.latest > latest`
)

// largeCommit is the number of records, as of a large job file, after which the cache
// is emptied. They are not read again, and 100,000 jobs would leave about 13 MB behind.
const largeCommit = 10_000

// statements are those of a commit, prepared once.
type statements struct{ putRecord, deleteRecord, putRun, putOutput, putBlock *sql.Stmt }

func (s *statements) prepare(ctx context.Context, db *sql.DB) (err error) {
	for stmt, text := range map[**sql.Stmt]string{
		&s.putRecord:    putRecordSQL,
		&s.deleteRecord: deleteRecordSQL,
		&s.putRun:       putRunSQL,
		&s.putOutput:    putOutputSQL,
		&s.putBlock:     putBlockSQL,
	} {
		*stmt, err = db.PrepareContext(ctx, text)
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *database) commit(b *journal.Batch) error {
	d.sealOnExit = false
	runs, outputs := tables.Rows(b)
	if err := d.write(b.Records, runs, outputs); err != nil {
		// After a disk error, trust nothing that the connection remembers.
		disconnect(d.writer)
		return d.noteDamage(err)
	}
	d.pruner.Wrote(runs, outputs)
	if len(b.Records) >= largeCommit {
		_, _ = d.writer.Exec("PRAGMA shrink_memory") // if it fails, the cache only stays full
	}
	return nil
}

// write takes no context, since a cancellable one costs the driver a goroutine for each statement.
func (d *database) write(records []journal.Record, runs []tables.Run, outputs []tables.Output) error {
	tx, err := d.writer.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the error that led here is the one to report

	if err := execRecords(tx.Stmt(d.statements.putRecord), tx.Stmt(d.statements.deleteRecord), records); err != nil {
		return err
	}
	putRun := tx.Stmt(d.statements.putRun)
	for _, r := range runs {
		if _, err := putRun.Exec(r.ID, r.Job, r.Trigger, r.Group, r.Outcome, r.Started, r.Size, r.Body, r.Flow, r.Request, r.Printed); err != nil {
			return err
		}
	}
	for _, b := range tables.Blocks(runs) {
		if _, err := tx.Stmt(d.statements.putBlock).Exec(b.Number, b.Earliest, b.Latest); err != nil {
			return err
		}
	}
	putOutput := tx.Stmt(d.statements.putOutput)
	for _, o := range outputs {
		if _, err := putOutput.Exec(o.ID, o.Job, o.Size, o.Total, o.Head, o.Tail); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func execRecords(put, remove *sql.Stmt, records []journal.Record) (err error) {
	for _, r := range records {
		if r.Value == nil {
			_, err = remove.Exec(r.Kind, r.Key)
		} else {
			_, err = put.Exec(r.Kind, r.Key, r.Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
