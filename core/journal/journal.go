// Package journal makes a scheduler's changes durable, and keeps its history.
//
// A journal decides nothing: it records opaque state and typed runs, and gives
// them back. The packages beneath this one do that on SQLite and PostgreSQL;
// [Memory] keeps history only.
package journal

import (
	"context"
	"errors"
	"iter"

	"github.com/belfry-scheduler/belfry/core/job"
)

// ErrNoRun is returned for a run that is not, or no longer, in history.
var ErrNoRun = errors.New("no such run")

// A Journal is a scheduler's storage. Commit is called by one goroutine at a
// time. History and Outputs may be called at any time, and must not delay it.
type Journal interface {
	// Load returns every record, and every run whose outcome is still running.
	Load(ctx context.Context) (*Batch, error)

	// Commit makes all of b durable, or none of it, and keeps no reference to
	// b's slices. After an error it is called again with the same batch, so
	// committing a batch twice must be the same as committing it once.
	//
	// It fails if the next Load would not find what it writes, as when a file has
	// been deleted. An idle scheduler commits an empty batch every few seconds to
	// learn of that, so such a commit must be cheap and write nothing.
	Commit(ctx context.Context, b *Batch) error

	// History returns the runs that match q, highest ID first.
	History(ctx context.Context, q Query) ([]job.Run, error)

	// Outputs returns what some runs wrote: only the total where the rest has been
	// pruned, and no entry for a run that is unknown. They must not be changed.
	Outputs(ctx context.Context, ids ...job.RunID) (map[job.RunID]*job.Output, error)

	Close() error
}

// A Batch is a set of writes.
type Batch struct {
	// Records are written by Kind and Key. No two in a batch share both.
	Records []Record
	// Runs are written by ID, in order: a later one replaces an earlier one.
	Runs []job.Run
	// Outputs belong to finished runs in Runs.
	Outputs map[job.RunID]*job.Output
}

// Empty reports whether b writes nothing.
func (b *Batch) Empty() bool { return len(b.Records) == 0 && len(b.Runs) == 0 }

// A Dump is a whole journal as of one moment, in batches and in the latest format.
// The first batch is what [Journal.Load] returns. The others, each of a few
// megabytes, hold the finished runs and their output, lowest ID first. An error ends it.
type Dump = iter.Seq2[*Batch, error]

// A Record is one piece of the scheduler's state.
type Record struct {
	Kind  string
	Key   string
	Value []byte // JSON; nil deletes the record
}
