package host

import (
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// The first half of a file often parses, and half of a command is another command.
// These checks keep such a file from being loaded.

// checkClosed returns an error if the file that was just read, or one that it
// includes, is open for writing or has changed meanwhile.
func (f *file) checkClosed(r reading, writers *writerSearch) error {
	paths := f.paths()
	if r.content != nil {
		paths = slices.Concat([]string{f.Path}, r.content.Includes)
	}
	for _, path := range paths {
		writer := writers.of(path)
		// Some editors keep a file open. What was loaded before is whole all the same.
		if writer == "" || path == f.Path && f.Outline.Matches(r.data) {
			continue
		}
		return problem(path, "%s has it open for writing, so it may be half saved; it can be loaded once it is closed", writer)
	}
	if f.watched.changedSinceRead() {
		return problem(f.Path, "it keeps changing while it is read")
	}
	return nil
}

// checkWhole returns an error if a file that has been loaded before now looks like
// a part of itself.
func (f *file) checkWhole(r reading, stored *storedDefinitions) error {
	line := f.Outline.CutLine(r.data)
	if line != 0 {
		return jobfile.Problems{{
			Source: job.Source{File: f.Path, Line: line},
			Cause:  "the file looks cut short: this line has no line end, and is the start of what was there before; if it is meant, add a line end",
		}}
	}
	if len(r.content.Jobs) > 0 {
		return nil
	}
	before := stored.of(f.Path)
	lostAll := len(r.content.Calendars)+len(r.content.Locks) == 0 && len(before.Calendars)+len(before.Locks) > 0
	if len(before.Jobs) == 0 && !lostAll {
		return nil
	}
	remedy := "restart with -f and without this file, or with --no-files"
	if f.folder != nil {
		remedy = "delete the file"
	}
	return problem(f.Path, "it defines no job, so it may be half saved; to stop its jobs, pause them, or %s", remedy)
}
