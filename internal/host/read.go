package host

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"reflect"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// A FileSpec names a job file, or for a host a folder of them, and says how to read it.
type FileSpec struct {
	Path    string          `json:"path"` // absolute, for a host; links are left unresolved
	Options jobfile.Options `json:"options,omitzero"`
	// Data, if not nil, is the file's content, for one that has no path to read it by.
	Data []byte `json:"-"`
}

// ReadFiles reads job files as one set, and stores nothing. It returns those that
// could be read, and every error in and between them.
func ReadFiles(specs []FileSpec) ([]*jobfile.File, error) {
	var files []*jobfile.File
	var errs []error
	for _, r := range new(fileReader).readAll(specs) {
		if r.err != nil {
			errs = append(errs, r.err)
		} else {
			files = append(files, r.content)
		}
	}
	if len(errs) > 0 { // what the others need from an unread file would look undefined
		return files, errors.Join(errs...)
	}
	return files, jobfile.Conflicts(files)
}

// Merge returns what the files define between them.
func Merge(files []*jobfile.File) core.Definitions {
	if len(files) == 1 {
		return files[0].Definitions
	}
	var all core.Definitions
	for _, f := range files {
		all.Jobs = append(all.Jobs, f.Jobs...)
		all.Triggers = append(all.Triggers, f.Triggers...)
		all.Calendars = append(all.Calendars, f.Calendars...)
		all.Locks = append(all.Locks, f.Locks...)
	}
	return all
}

// A reading is a file's content, or why it has none.
type reading struct {
	data    []byte
	content *jobfile.File
	outline jobfile.Outline // see [withOutlines]
	err     error
	// inUse says that the error is only that the file is being written.
	inUse bool
	// borrowed are the calendars of other files that content was read with, or nil for those not found.
	borrowed map[string]*trigger.Calendar
}

// A fileReader reads some files of a set, each in the light of the others.
type fileReader struct {
	stored  *storedDefinitions // nil if there is no state
	earlier map[string]reading // by path, to use again where nothing has changed

	fresh     map[string]*core.Definitions // by path, of the files read so far
	calendars map[string]*trigger.Calendar // that those define
}

func (fr *fileReader) readAll(specs []FileSpec) []reading {
	fr.fresh, fr.calendars = map[string]*core.Definitions{}, map[string]*trigger.Calendar{}
	readings := make([]reading, len(specs))
	for _, toml := range []bool{true, false} { // the other formats may use a job file's calendars
		for i, spec := range specs {
			if isTOML(spec.Path) != toml {
				continue
			}
			readings[i] = fr.read(spec)
			if readings[i].err == nil {
				fr.add(readings[i].content)
			}
		}
	}
	return readings
}

func isTOML(path string) bool { return jobfile.FormatOf(path) == jobfile.TOML }

func (fr *fileReader) read(spec FileSpec) reading {
	r := reading{data: spec.Data, borrowed: map[string]*trigger.Calendar{}}
	if r.data == nil {
		r.data, r.err = jobfile.Read(spec.Path)
	}
	if errors.Is(r.err, fs.ErrNotExist) {
		r.err = problem(spec.Path, "no such file")
	}
	if r.err != nil {
		return reading{err: r.err}
	}
	if earlier, ok := fr.earlier[spec.Path]; ok && fr.wouldRepeat(earlier, r.data) {
		return earlier
	}

	opts := spec.Options
	opts.Now = cmp.Or(opts.Now, time.Now())
	opts.FindCalendar = func(name string) *trigger.Calendar {
		r.borrowed[name] = fr.findCalendar(name)
		return r.borrowed[name]
	}
	if !isTOML(spec.Path) {
		opts.Previous, opts.Others = fr.stored.of(spec.Path), fr.othersThan(spec.Path)
	}
	r.content, r.err = jobfile.Parse(spec.Path, r.data, opts)
	return r
}

// wouldRepeat reports whether parsing data now would give what a good reading has.
func (fr *fileReader) wouldRepeat(earlier reading, data []byte) bool {
	for name, calendar := range earlier.borrowed {
		if !reflect.DeepEqual(calendar, fr.findCalendar(name)) {
			return false
		}
	}
	return earlier.content.Format == jobfile.TOML && len(earlier.content.Includes) == 0 && bytes.Equal(earlier.data, data)
}

func (fr *fileReader) add(f *jobfile.File) {
	fr.fresh[f.Path] = &f.Definitions
	for i := range f.Calendars {
		fr.calendars[f.Calendars[i].Name] = &f.Calendars[i]
	}
}

func (fr *fileReader) findCalendar(name string) *trigger.Calendar {
	if c := fr.calendars[name]; c != nil {
		return c
	}
	return fr.stored.calendar(name)
}

// othersThan returns the latest definitions of each file but one.
func (fr *fileReader) othersThan(path string) (others []core.Definitions) {
	latest := map[string]*core.Definitions{}
	maps.Copy(latest, fr.stored.byFile())
	maps.Copy(latest, fr.fresh)
	delete(latest, path)
	for _, defs := range latest {
		others = append(others, *defs)
	}
	return others
}

// withOutlines gives an outline to each good reading that lacks one.
func withOutlines(readings []reading) []reading {
	for i := range readings {
		r := &readings[i]
		if r.err == nil && r.outline == nil {
			r.outline = jobfile.OutlineOf(r.content.Path, r.data)
		}
	}
	return readings
}

func problem(path, format string, args ...any) error {
	return jobfile.Problems{{Source: job.Source{File: path}, Cause: fmt.Sprintf(format, args...)}}
}
