// Package sqlite keeps a scheduler's journal in one SQLite file.
//
// A commit is on the disk when it returns, and readers never delay one. History
// is pruned in the background: each job keeps 20,000 runs, runs and their output
// take about 512 MiB each at most, shared out so that a busy job cannot push out
// a rare one's, and a job that has not run for 400 days is forgotten.
//
// A file has one holder at a time: see [ErrHeld].
//
// If the file, one of those beside it or their folder is deleted or replaced, the
// next commit fails and says so. The one after that writes them again, with
// nothing lost, unless another database has taken their place.
//
// Once any read, write or check finds the file damaged, every commit fails and
// says so. What is stored can still be loaded, as far as it is whole.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

// ErrHeld is wrapped by [Open] for a file that is open as a journal already, in
// this process or in another.
var ErrHeld = errors.New("another program or scheduler has it open")

// A Journal is a [journal.Journal] in a SQLite file.
type Journal struct {
	limits tables.Limits
	lock   *lockFile
	rescue rescueState
	close  func() error

	mu sync.RWMutex // held by readers, and by a rescue while it replaces db
	db *database
}

// Open opens the journal at path, or creates it, for its owner's eyes only. A
// file that an older version wrote is migrated, all at once or not at all. A
// file that is damaged, another program's or a newer version's is refused and
// left as it is.
func Open(ctx context.Context, path string) (*Journal, error) {
	return open(ctx, path, tables.DefaultLimits)
}

func open(ctx context.Context, path string, limits tables.Limits) (_ *Journal, err error) {
	j := &Journal{limits: limits}
	j.close = sync.OnceValue(j.release)
	file, err := holdFile(path)
	if err != nil {
		return nil, unusable(path, err)
	}
	j.lock, err = takeLockFile(file)
	if err != nil {
		file.close()
		return nil, unusable(path, err)
	}
	j.db, err = openDatabase(ctx, file, limits)
	if err != nil {
		j.lock.close()
		return nil, unusable(path, err)
	}
	return j, nil
}

// Commit implements [journal.Journal]. Once begun it is not interrupted.
func (j *Journal) Commit(ctx context.Context, b *journal.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := j.db.damaged(); err != nil {
		return err
	}
	if err := j.ensureFiles(); err != nil {
		return err
	}
	j.db.startUpkeep()
	if b.Empty() {
		return nil
	}
	if err := j.db.commit(b); err != nil {
		return err
	}
	// Had the files gone during the write, another scheduler might not see it.
	return j.ensureFiles()
}

// Load implements [journal.Journal].
func (j *Journal) Load(ctx context.Context) (*journal.Batch, error) {
	return read(ctx, j, tables.Load)
}

// History implements [journal.Journal].
func (j *Journal) History(ctx context.Context, q journal.Query) ([]job.Run, error) {
	return read(ctx, j, func(ctx context.Context, db *sql.DB) ([]job.Run, error) {
		return tables.History(ctx, db, tables.SQLite, q)
	})
}

// Outputs implements [journal.Journal].
func (j *Journal) Outputs(ctx context.Context, ids ...job.RunID) (map[job.RunID]*job.Output, error) {
	return read(ctx, j, func(ctx context.Context, db *sql.DB) (map[job.RunID]*job.Output, error) {
		return tables.Outputs(ctx, db, ids)
	})
}

func read[T any](ctx context.Context, j *Journal, query func(context.Context, *sql.DB) (T, error)) (T, error) {
	j.mu.RLock()
	defer j.mu.RUnlock()
	if j.db.checkFiles() != nil {
		// A new connection would find other files, and a cancelled query would close this one.
		return query(context.WithoutCancel(ctx), j.db.anchor)
	}
	result, err := query(ctx, j.db.reader)
	return result, j.db.noteDamage(err)
}

// Close releases the file.
func (j *Journal) Close() error { return j.close() }

func (j *Journal) release() error {
	var err error
	if loss := j.checkFiles(); loss != nil {
		err = j.restoreFiles(loss)
	}
	err = errors.Join(err, j.db.close())
	j.lock.close()
	return err
}
