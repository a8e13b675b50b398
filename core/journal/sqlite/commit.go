package sqlite

import (
	"context"
	"database/sql"

	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

type statements struct{ putRecord, deleteRecord, putRun, putOutput *sql.Stmt }

func (s *statements) prepare(ctx context.Context, db *sql.DB) (err error) {
	for stmt, text := range map[**sql.Stmt]string{
		&s.putRecord:    `REPLACE INTO records VALUES (?, ?, ?)`,
		&s.deleteRecord: `DELETE FROM records WHERE kind = ? AND key = ?`,
		&s.putRun:       `REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		&s.putOutput:    `REPLACE INTO outputs VALUES (?, ?, ?, ?, ?, ?)`,
	} {
		if *stmt, err = db.PrepareContext(ctx, text); err != nil {
			return err
		}
	}
	return nil
}

// Commit implements [journal.Journal]. Once begun it is not interrupted.
func (j *Journal) Commit(ctx context.Context, b *journal.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if damage := j.damage.Load(); damage != nil {
		return *damage
	}
	j.startChores()
	runs, outputs := tables.Rows(b)
	if err := j.write(b.Records, runs, outputs); err != nil {
		// After a disk error, trust nothing that the connection remembers.
		disconnect(j.writer)
		return j.noting(err)
	}
	j.pruner.Wrote(runs, outputs)
	return nil
}

// write takes no context: for one that can end, the driver starts a goroutine with each statement.
func (j *Journal) write(records []journal.Record, runs []tables.Run, outputs []tables.Output) error {
	tx, err := j.writer.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // the error that led here is the one to report

	putRecord, deleteRecord := tx.Stmt(j.statements.putRecord), tx.Stmt(j.statements.deleteRecord)
	for _, r := range records {
		if r.Value == nil {
			_, err = deleteRecord.Exec(r.Kind, r.Key)
		} else {
			_, err = putRecord.Exec(r.Kind, r.Key, r.Value)
		}
		if err != nil {
			return err
		}
	}
	putRun := tx.Stmt(j.statements.putRun)
	for _, r := range runs {
		if _, err := putRun.Exec(r.ID, r.Job, r.Trigger, r.Group, r.Outcome, r.Started, r.Size, r.Body); err != nil {
			return err
		}
	}
	putOutput := tx.Stmt(j.statements.putOutput)
	for _, o := range outputs {
		if _, err := putOutput.Exec(o.ID, o.Job, o.Size, o.Total, o.Head, o.Tail); err != nil {
			return err
		}
	}
	return tx.Commit()
}
