// Package sqlite keeps a scheduler's journal in one SQLite file.
//
// A commit is on the disk when it returns, and readers never delay one. History
// is pruned in the background: each job keeps 20,000 runs, runs and their output
// take about 512 MiB each at most, shared out so that a busy job cannot push out
// a rare one's, and a job that has not run for 400 days is forgotten.
//
// Once any read, write or check finds the file damaged, every commit fails and
// says so. What is stored can still be loaded, as far as it is whole.
//
// The caller sees to it that one scheduler at a time uses a file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

const (
	readerOptions = "mode=ro&_busy_timeout=5000"
	writerOptions = "mode=rw&_busy_timeout=5000&_txlock=immediate&_synchronous=FULL" +
		"&_pragma=fullfsync(1)&_pragma=cache_size(-32768)&_pragma=temp_store(MEMORY)" +
		"&_pragma=wal_autocheckpoint(4096)&_pragma=journal_size_limit(33554432)"
	readers = 4
)

// A Journal is a [journal.Journal] in a SQLite file.
type Journal struct {
	path           string
	reader, writer *sql.DB
	statements     statements
	pruner         *tables.Pruner
	damage         atomic.Pointer[error]

	startChores func() // at the first commit, so that those who only read pay nothing
	stopChores  context.CancelFunc
	chores      sync.WaitGroup
}

// Open opens the journal at path, or creates it, for its owner's eyes only. A
// file that is damaged, another program's or a newer version's is refused and
// left as it is.
func Open(ctx context.Context, path string) (*Journal, error) {
	return open(ctx, path, tables.DefaultLimits)
}

func open(ctx context.Context, path string, limits tables.Limits) (*Journal, error) {
	j := &Journal{path: path}
	size, err := touch(path)
	if err == nil {
		err = j.connect(ctx, size)
	}
	if err != nil {
		for _, db := range []*sql.DB{j.reader, j.writer} {
			if db != nil {
				db.Close()
			}
		}
		return nil, fmt.Errorf("cannot use %s: %w", path, err)
	}
	background, stop := context.WithCancel(context.Background())
	j.pruner, j.stopChores = tables.NewPruner(j.reader, j.writer, limits), stop
	j.startChores = sync.OnceFunc(func() {
		j.chores.Go(func() {
			if size > checkFirst {
				_ = j.noting(checkPages(background, j.reader, wholeFile)) // any other fault, the pruner meets too
			}
			j.pruner.Run(background, func(err error) { slog.Warn("history could not be pruned", "error", j.noting(err)) })
		})
	})
	return j, nil
}

func (j *Journal) connect(ctx context.Context, size int64) error {
	path, err := filepath.Abs(j.path)
	if err != nil {
		return err
	}
	uri := "file:" + (&url.URL{Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).EscapedPath() + "?"
	if j.reader, err = sql.Open("sqlite", uri+readerOptions); err != nil {
		return err
	}
	j.reader.SetMaxOpenConns(readers)
	empty, err := inspect(ctx, j.reader, size)
	if err != nil {
		return err
	}
	// SQLite gives the files beside it the same mode.
	if err := os.Chmod(path, 0o600); err != nil {
		return err
	}
	if j.writer, err = sql.Open("sqlite", uri+writerOptions); err != nil {
		return err
	}
	j.writer.SetMaxOpenConns(1)
	if empty {
		disconnect(j.reader) // leaving WAL mode, if a crash left the file in it, needs it alone
		if err := create(ctx, j.writer); err != nil {
			return err
		}
	}
	return j.statements.prepare(ctx, j.writer)
}

// touch creates the file if there is none, and returns its size. It does not
// open one that exists: closing it would drop this process's locks on it.
func touch(path string) (size int64, err error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, os.WriteFile(path, nil, 0o600)
	}
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// disconnect closes db's idle connections. The next statement opens a new one.
func disconnect(db *sql.DB) {
	db.SetMaxIdleConns(0)
	db.SetMaxIdleConns(readers)
}

// Load implements [journal.Journal].
func (j *Journal) Load(ctx context.Context) (*journal.Batch, error) {
	return tables.Load(ctx, j.reader)
}

// History implements [journal.Journal].
func (j *Journal) History(ctx context.Context, q journal.Query) ([]job.Run, error) {
	runs, err := tables.History(ctx, j.reader, tables.SQLite, q)
	return runs, j.noting(err)
}

// Output implements [journal.Journal].
func (j *Journal) Output(ctx context.Context, id job.RunID) (*job.Output, error) {
	output, err := tables.ReadOutput(ctx, j.reader, id)
	return output, j.noting(err)
}

// Close releases the file. The writer goes last, so that it folds the log into it.
func (j *Journal) Close() error {
	j.stopChores()
	j.chores.Wait()
	return errors.Join(j.reader.Close(), j.writer.Close())
}
