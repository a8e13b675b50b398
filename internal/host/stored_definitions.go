package host

import (
	"context"
	"slices"
	"sync"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// storedDefinitions says what a scheduler holds of some files. It asks only when
// first needed, which a job file that loads alone never does: at 100,000 jobs the
// copy takes 0.2 s. A nil one holds nothing.
type storedDefinitions struct {
	all   func() core.Definitions // of any file or none
	paths []string

	files     map[string]*core.Definitions // nil until first needed
	calendars map[string]*trigger.Calendar
	copied    int // jobs
}

func newStoredDefinitions(ctx context.Context, target Target, paths []string) *storedDefinitions {
	s := &storedDefinitions{paths: paths}
	s.all = sync.OnceValue(func() core.Definitions {
		all, _ := target.Export(ctx) // it fails only once ctx is done, and then so does the load
		s.copied = len(all.Jobs)
		return all
	})
	return s
}

func (s *storedDefinitions) byFile() map[string]*core.Definitions {
	if s == nil {
		return nil
	}
	if s.files != nil {
		return s.files
	}
	s.files, s.calendars = splitByFile(s.all(), s.paths), map[string]*trigger.Calendar{}
	for _, defs := range s.files {
		for i := range defs.Calendars {
			s.calendars[defs.Calendars[i].Name] = &defs.Calendars[i]
		}
	}
	return s.files
}

func (s *storedDefinitions) of(path string) *core.Definitions {
	if defs := s.byFile()[path]; defs != nil {
		return defs
	}
	return new(core.Definitions)
}

// calendar returns nil if none of the files defines one of that name.
func (s *storedDefinitions) calendar(name string) *trigger.Calendar {
	if s.byFile() == nil {
		return nil
	}
	return s.calendars[name]
}

// splitByFile splits definitions by the file that owns them, among the given files.
func splitByFile(all core.Definitions, paths []string) map[string]*core.Definitions {
	jobs := splitBy(all.Jobs, paths, func(j *job.Job) string { return j.Source.File })
	triggers := splitBy(all.Triggers, paths, func(t *trigger.Trigger) string { return t.Source.File })
	calendars := splitBy(all.Calendars, paths, func(c *trigger.Calendar) string { return c.Source.File })
	locks := splitBy(all.Locks, paths, func(l *job.Lock) string { return l.Source.File })
	split := make(map[string]*core.Definitions, len(paths))
	for _, path := range paths {
		split[path] = &core.Definitions{Jobs: jobs[path], Triggers: triggers[path], Calendars: calendars[path], Locks: locks[path]}
	}
	return split
}

// splitBy counts first, as growing a slice of large definitions would allocate five times their size.
func splitBy[T any](defs []T, paths []string, fileOf func(*T) string) map[string][]T {
	counts := map[string]int{}
	for i := range defs {
		counts[fileOf(&defs[i])]++
	}
	split := make(map[string][]T, len(paths))
	for _, path := range paths {
		split[path] = slices.Grow(split[path], counts[path])
	}
	for i := range defs {
		path := fileOf(&defs[i])
		if own, wanted := split[path]; wanted {
			split[path] = append(own, defs[i])
		}
	}
	return split
}
