// Package jobfile turns job files, crontabs and Quartz XML into definitions, and
// definitions back into a job file.
//
// A file is taken whole or refused with all its errors, each at its line. Reading
// takes time linear in the file's size and starts nothing. No message quotes an
// environment value, a header or a URL.
package jobfile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/jobfile/crontab"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/jobfile/quartzxml"
	"github.com/belfry-scheduler/belfry/internal/jobfile/tomlfile"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

type (
	// Options say how to read a file.
	Options = model.Options
	// A File is what one file defines.
	File = model.File
	// A Format is a kind of file that defines jobs.
	Format = model.Format
	// A FormerEntry is what is remembered of a crontab entry that has gone.
	FormerEntry = model.FormerEntry
	// A Problem is an error or a warning at a place in a file.
	Problem = model.Problem
	// Problems is the error for files that cannot be used.
	Problems = model.Problems //nolint:errname // a list, named as one
)

// The formats.
const (
	TOML      = model.TOML
	Crontab   = model.Crontab
	QuartzXML = model.QuartzXML
)

// MaxSize is the largest file, in bytes.
const MaxSize = model.MaxSize

// FormatOf tells a file's format from its name.
func FormatOf(path string) Format { return model.FormatOf(path) }

// Read returns the content of the file at path. Its error wraps [fs.ErrNotExist],
// or is [Problems].
func Read(path string) ([]byte, error) {
	data, err := model.ReadFile(path)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	return nil, unreadable(path, err)
}

func unreadable(path string, err error) Problems {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return Problems{model.Problemf(job.Source{File: path}, "%v", err)}
}

// Parse reads data as the file at path, where "-" is standard input. Its error is
// [Problems]. A file that defines nothing is no error.
func Parse(path string, data []byte, opts Options) (*File, error) {
	if len(data) > MaxSize {
		return nil, unreadable(path, model.ErrTooLarge)
	}
	format := FormatOf(path)
	if path == model.Stdin {
		format = detectFormat(data)
	}
	d, err := model.NewDraft(path, format, opts)
	if err != nil {
		return nil, unreadable(path, err)
	}
	switch format {
	case TOML:
		tomlfile.Read(d, data)
	case Crontab:
		crontab.Read(d, data)
	case QuartzXML:
		quartzxml.Read(d, data)
	}
	d.Report(duplicates([]*File{&d.File}))
	if len(d.Errors) > 0 {
		if format == TOML { // Conflicts will not see this file, so report these with its other errors
			d.Report(knownCalendars(d).missingFrom(&d.File, "no file so far defines"))
		}
		d.Errors.Sort()
		return nil, d.Errors
	}
	warn(d)
	Problems(d.Warnings).Sort()
	return new(d.File), nil
}

var jobHeader = lazy.Regexp(`(?m)^[ \t]*\[\[job\]\]`)

// detectFormat tells the format of a file that has no name.
func detectFormat(data []byte) Format {
	text := bytes.TrimSpace(model.Text(data))
	switch {
	case bytes.HasPrefix(text, []byte("<")):
		return QuartzXML
	case jobHeader().Match(text):
		return TOML
	}
	return Crontab
}

// Workers returns the size of pool that the files ask for, where 0 is no limit.
// A number that is written wins over one that is implied; of several, the most
// generous wins.
func Workers(files []*File) (n int, set bool) {
	var written []int
	for _, f := range files {
		if f.Workers == nil {
			continue
		}
		set = true
		if !f.WorkersImplied {
			written = append(written, *f.Workers)
		}
	}
	if len(written) == 0 || slices.Contains(written, 0) {
		return 0, set
	}
	return slices.Max(written), true
}

// Write prints the definitions as a tidy job file that behaves the same wherever
// it is saved. It holds their environment values and headers in full.
func Write(w io.Writer, defs core.Definitions, workers *int) error {
	return tomlfile.Write(w, defs, workers)
}
