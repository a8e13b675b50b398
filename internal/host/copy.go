package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/postgres"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
	"github.com/belfry-scheduler/belfry/internal/records"
)

// copiedWhileGoing is the reason of a run whose end a copy cannot know.
const copiedWhileGoing = "it was still going when the state was copied"

// CopyOptions configure [Copy].
type CopyOptions struct {
	// Host and Boot identify this machine and its present boot. A cluster knows a
	// folder's files by them.
	Host, Boot string
	// NoHistory leaves out finished runs and their output, and does not read them.
	NoHistory bool
}

// Copied says what [Copy] wrote.
type Copied struct {
	Runs int
	// Going are the runs that the copy records as interrupted, and does not repeat.
	Going []job.Run
	// Paused are other hosts' crontabs, as "host:path", whose entries a folder must not run.
	Paused []string
}

// Copy writes all of a state, as of one moment, to a new folder or an empty
// schema. It neither holds nor changes the state that it reads. If it fails there
// is no copy.
func Copy(ctx context.Context, from, to State, opts CopyOptions) (Copied, error) {
	if from == Memory || to == Memory {
		return Copied{}, errors.New("a state in memory is not stored, so it cannot be copied from or to")
	}
	source, err := from.dump(ctx)
	if err != nil {
		return Copied{}, err
	}
	c := copier{from: from, to: to, opts: opts}
	if f, ok := to.folder(); ok {
		err = f.importFrom(ctx, from, c.convert(source))
	} else {
		err = postgres.Import(ctx, string(to), c.convert(source))
	}
	if err != nil {
		return Copied{}, fmt.Errorf("copy %s to %s: %w", from, to, err)
	}
	return c.Copied, nil
}

func (s State) dump(ctx context.Context) (journal.Dump, error) {
	f, ok := s.folder()
	if !ok {
		return postgres.Dump(ctx, string(s)), nil
	}
	exists, err := f.exists()
	if err != nil {
		return nil, err
	}
	if !exists {
		return nil, fmt.Errorf("%w at %s", ErrNoState, f)
	}
	return sqlite.Dump(ctx, f.path(databaseFile)), nil
}

// importFrom makes f a state that holds the dump of from.
func (f folder) importFrom(ctx context.Context, from State, dump journal.Dump) (err error) {
	names, err := f.names()
	isNew := errors.Is(err, fs.ErrNotExist)
	if err != nil && !isNew {
		return err
	}
	if len(names) > 0 {
		return fmt.Errorf("the folder is not empty, as it holds %s: name a new one", names[0])
	}
	if err := f.prepare(); err != nil {
		return err
	}
	if err := sqlite.Import(ctx, f.path(databaseFile), dump); err != nil {
		if isNew {
			os.Remove(string(f))
		}
		return err
	}
	// So that a console which is opened on a backup waits, and does not start to fire.
	if err := f.setHolder(Serve); err != nil {
		return errors.Join(err, os.Remove(f.path(databaseFile)))
	}
	if source, ok := from.folder(); ok {
		source.giveToOwner(string(f), f.path(databaseFile), f.path(holderFile))
	}
	return nil
}

// A copier changes what has to differ in a copy, as the batches pass.
type copier struct {
	Copied
	from, to State
	opts     CopyOptions
	renames  records.Renames
}

func (c *copier) convert(source journal.Dump) journal.Dump {
	return func(yield func(*journal.Batch, error) bool) {
		first := true
		for b, err := range source {
			if err == nil && first {
				err = c.convertState(b, time.Now())
			}
			if err != nil {
				yield(nil, err)
				return
			}
			first = false
			c.convertHistory(b.Runs)
			if !yield(b, nil) || c.opts.NoHistory {
				return
			}
		}
	}
}

// convertState ends the runs that are going. They stay the source's: a scheduler
// on the copy must not wait for their processes, stop them or run them again.
func (c *copier) convertState(b *journal.Batch, now time.Time) (err error) {
	set := records.NewSet(b.Records)
	set.EndRuns(b.Runs)
	for i := range b.Runs {
		run := &b.Runs[i]
		run.Outcome, run.Reason, run.Process = job.Interrupted, copiedWhileGoing, ""
		run.Finished = run.Started.Add(max(0, now.Sub(run.Started)))
	}
	c.Going = b.Runs

	switch {
	case c.to.IsCluster() && !c.from.IsCluster():
		err = c.intoCluster(set)
	case c.from.IsCluster() && !c.to.IsCluster():
		err = c.outOfCluster(set, now)
	}
	if err != nil {
		return err
	}
	b.Records, err = set.Records()
	return err
}

func (c *copier) convertHistory(runs []job.Run) {
	c.Runs += len(runs)
	for i := range runs {
		run := &runs[i]
		run.Job, run.Trigger = c.renames.Of(run.Job), c.renames.Of(run.Trigger)
	}
}
