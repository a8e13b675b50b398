// Package model holds what the readers of all three formats share: the options
// that they are given, and the draft that they fill with definitions and problems.
package model

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A Format is a kind of file that defines jobs.
type Format string

// The formats.
const (
	TOML      Format = "job file"
	Crontab   Format = "crontab"
	QuartzXML Format = "Quartz XML"
)

// FormatOf tells a file's format from its name.
func FormatOf(path string) Format {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".toml":
		return TOML
	case ".xml":
		return QuartzXML
	}
	return Crontab
}

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options say how to read a file. Those with a JSON name belong to the file, and
// a state remembers them; the rest belong to one reading.
type Options struct {
	// System says that a crontab has a user column.
	System bool `json:"system,omitzero"`
	// InheritEnv gives a crontab's commands the scheduler's environment.
	InheritEnv bool `json:"inherit_env,omitzero"`
	// Map gives the shell line that stands in for each Quartz job class.
	Map map[string]string `json:"map,omitempty"`

	// Now, if set, brings warnings about triggers that will never fire.
	Now time.Time `json:"-"`
	// Lint adds the costlier warnings, about what is legal but often a mistake.
	Lint bool `json:"-"`
	// Previous is what the same file last defined, with each trigger's present
	// pause. It lets an edited crontab entry keep its key.
	Previous *core.Definitions `json:"-"`
	// Former is the same file's [File.Former] at its last reading.
	Former []FormerEntry `json:"-"`
	// Others is what the files loaded with this one define. Quartz XML finds its
	// calendars there, and a crontab avoids the groups of other crontabs.
	Others []core.Definitions `json:"-"`
	// FindCalendar, if set, returns a calendar of the files read so far, or nil.
	FindCalendar func(name string) *trigger.Calendar `json:"-"`
	// Cluster says that the file is to run in a cluster.
	Cluster bool `json:"-"`
}

// A FormerEntry is what is remembered of a crontab entry that has gone, so that it
// has its name again if it comes back. It holds none of the entry's text.
type FormerEntry struct {
	Name string `json:"name"`
	// Hashes has one for each way in which entries can resemble each other.
	Hashes []uint64  `json:"hashes"`
	Until  time.Time `json:"until"`
}

// A Mention is a name at a line of a file.
type Mention struct {
	Name string
	Line int
}

// A File is what one file defines.
type File struct {
	Path   string
	Format Format
	core.Definitions

	// Workers is the size of pool that the file asks for, if any; 0 is no limit.
	Workers *int
	// WorkersImplied says that Workers comes from the format, not from the text.
	WorkersImplied bool

	// DefaultCalendar is the calendar that a job file's [defaults] name, if any.
	DefaultCalendar Mention

	// Includes lists the other files that were read.
	Includes []string
	// Former lists the entries that a crontab had until lately.
	Former []FormerEntry
	// Warnings are in line order.
	Warnings []Problem
	// Differences say what behaves differently than under cron or Quartz.
	Differences []string
}
