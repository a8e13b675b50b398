package host

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// An update is a file's new content, which is empty if it has gone from its folder.
type update struct {
	file    *file
	content *jobfile.File
	outline jobfile.Outline
}

// record returns what a state is to remember of the update: nothing, if the file has gone.
func (u update) record() *record {
	if u.file.gone {
		return nil
	}
	r := u.file.record
	r.Workers, r.WorkersImplied, r.Includes = u.content.Workers, u.content.WorkersImplied, u.content.Includes
	r.Outline, r.Former, r.Owner = u.outline, u.content.Former, u.file.watched.owner()
	return &r
}

// A failure is why a file is left as it was.
type failure struct {
	file *file
	err  error
}

// A loadAttempt is one try at bringing some files of a set up to date.
type loadAttempt struct {
	set    *fileSet
	stored *storedDefinitions // nil if there is no state yet: the files are then only checked

	// These go with the first change that succeeds.
	required []update
	dropped  []string // files whose definitions are to go

	applied  []update
	failures []failure
}

// load reads the due files and applies them in one change. A file with an error
// stays as it was while the rest go ahead. But if it is a required one, nothing
// changes and load fails.
func (s *fileSet) load(ctx context.Context, due []*file, dropped []string) error {
	stored := newStoredDefinitions(ctx, s.target, s.paths())
	ending := slices.Clone(dropped)
	for _, f := range due {
		if f.gone {
			ending = append(ending, f.Path)
		}
	}
	var ended map[string]*core.Definitions
	if len(ending) > 0 {
		ended = splitByFile(stored.all(), ending)
	}
	a := loadAttempt{set: s, stored: stored, dropped: dropped}
	if err := a.run(ctx, due, s.readWhenClosed(due, stored)); err != nil {
		return err
	}
	a.report(ended, dropped)
	s.forgetGone()
	releaseMemoryAfterLoading(stored.copied + a.jobsApplied())
	return nil
}

func (a *loadAttempt) jobsApplied() (n int) {
	for _, u := range a.applied {
		n += len(u.content.Jobs)
	}
	return n
}

// check reads the files for a state that does not exist yet, so that a bad one
// leaves nothing behind.
func (s *fileSet) check() error {
	s.arrange(nil)
	if !slices.ContainsFunc(s.files, (*file).isRequired) {
		return nil
	}
	readings := s.readWhenClosed(s.files, nil)
	s.ahead = keptReadings(readings)
	a := loadAttempt{set: s}
	return a.run(context.Background(), s.files, readings)
}

// run applies the good readings, and notes the failures of files that are not required.
func (a *loadAttempt) run(ctx context.Context, files []*file, readings []reading) error {
	var optional []update
	var errs []error
	for i, f := range files {
		r := readings[i]
		err := r.err
		if err == nil && f.known && !f.gone {
			err = f.checkWhole(r, a.stored)
		}
		switch {
		case f.isRequired() && err != nil:
			errs = append(errs, err)
		case f.isRequired():
			a.required = append(a.required, update{f, r.content, r.outline})
		case f.watched.changedSinceRead():
			// It was written to while it was read. It is read again once it is still.
		case err != nil:
			a.failures = append(a.failures, failure{f, err})
		default:
			optional = append(optional, update{f, r.content, r.outline})
		}
	}
	if len(errs) > 0 {
		return errors.Join(errs...)
	}
	return a.applyMost(ctx, optional)
}

// readWhenClosed returns a reading for each file. It waits a while for a required one that is being written.
func (s *fileSet) readWhenClosed(files []*file, stored *storedDefinitions) []reading {
	deadline := time.Now().Add(startTimeout)
	for {
		readings := s.read(files, stored)
		waiting := false
		for i, f := range files {
			waiting = waiting || f.isRequired() && readings[i].inUse
		}
		if !waiting || time.Now().After(deadline) {
			return readings
		}
		time.Sleep(pollInterval)
	}
}

// read returns a reading for each file, and notes which version of it that was.
func (s *fileSet) read(files []*file, stored *storedDefinitions) []reading {
	reader := fileReader{stored: stored, earlier: s.ahead.await()}
	readings := make([]reading, len(files))
	var specs []FileSpec
	var places []int
	for i, f := range files {
		f.watched.noteReading(f.record)
		err := f.checkOwner()
		switch {
		case f.gone:
			readings[i].content = &jobfile.File{Path: f.Path}
		case f.watched.isSpecial():
			readings[i].err = problem(f.Path, "not a regular file, so it could not be read again: save it in one")
		case err != nil:
			readings[i].err = err
		default:
			spec := f.FileSpec
			spec.Options.Former, spec.Options.Cluster = f.Former, s.inCluster
			specs = append(specs, spec)
			places = append(places, i)
		}
	}
	writers := newWriterSearch(s.writes)
	for i, r := range withOutlines(reader.readAll(specs)) {
		if err := files[places[i]].checkClosed(r, writers); err != nil {
			r = reading{err: err, inUse: true}
		}
		readings[places[i]] = r
	}
	return readings
}
