package jobfile

import (
	"maps"
	"slices"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/suggest"
)

// Conflicts reports, as [Problems], why the files cannot be loaded together: a key
// or a calendar is defined twice, or a calendar is defined nowhere, is its own
// base or excludes everything.
func Conflicts(files []*File) error {
	var problems Problems
	if len(files) > 1 { // Parse has found those within one
		problems = duplicates(files)
	}
	calendars := calendarSet{}
	for _, f := range files {
		calendars.add(f.Calendars)
	}
	for _, name := range calendars.names() {
		if _, err := trigger.NewChain(name, calendars.find); err != nil {
			problems = append(problems, model.Problemf(calendars[name].Source, "%v", err))
		}
	}
	for _, f := range files {
		problems = append(problems, calendars.missingFrom(f, "no file defines")...)
	}
	if len(problems) == 0 {
		return nil
	}
	problems.Sort()
	return problems
}

type calendarSet map[string]*trigger.Calendar

// knownCalendars returns the calendars of the draft, and those of other files that it uses.
func knownCalendars(d *model.Draft) calendarSet {
	calendars := calendarSet{}
	calendars.add(d.Calendars)
	if d.Options.FindCalendar == nil {
		return calendars
	}
	borrow := func(name string) {
		for name != "" && calendars[name] == nil {
			found := d.Options.FindCalendar(name)
			if found == nil {
				return
			}
			calendars[name], name = found, found.Base
		}
	}
	for i := range d.Calendars {
		borrow(d.Calendars[i].Base)
	}
	for i := range d.Triggers {
		borrow(d.Triggers[i].Calendar)
	}
	return calendars
}

func (s calendarSet) add(calendars []trigger.Calendar) {
	for i := range calendars {
		s[calendars[i].Name] = &calendars[i]
	}
}

func (s calendarSet) find(name string) (*trigger.Calendar, bool) {
	c, ok := s[name]
	return c, ok
}

func (s calendarSet) names() []string { return slices.Sorted(maps.Keys(s)) }

// missingFrom reports the triggers of f whose calendar is not in the set.
func (s calendarSet) missingFrom(f *File, nobodyDefines string) Problems {
	var problems Problems
	names := sync.OnceValue(s.names)
	toldOfDefault := false
	for i := 0; i < len(f.Triggers) && len(problems) < model.MaxProblems; i++ {
		t := &f.Triggers[i]
		if t.Calendar == "" || s[t.Calendar] != nil {
			continue
		}
		source := t.Source
		if t.Calendar == f.DefaultCalendar.Name {
			if toldOfDefault {
				continue
			}
			source.Line, toldOfDefault = f.DefaultCalendar.Line, true
		}
		problems = append(problems, model.Problemf(source,
			"%s calendar %q%s", nobodyDefines, t.Calendar, suggest.DidYouMean(t.Calendar, names())))
	}
	return problems
}

// duplicates finds what the files define more than once.
func duplicates(files []*File) Problems {
	var problems Problems
	reportDuplicate := func(what string, name any, first, again job.Source) {
		if len(problems) < model.MaxProblems {
			problems = append(problems, model.Problemf(again, "%s %q is already defined at %s", what, name, first))
		}
	}
	size := 0
	for _, f := range files {
		size += len(f.Jobs)
	}
	var (
		jobs      = make(map[job.Key]*job.Job, size)
		triggers  = make(map[job.Key]*trigger.Trigger, size)
		calendars = calendarSet{}
		locks     = map[string]*job.Lock{}
		repeated  = map[job.Key]bool{}
	)
	for _, f := range files {
		for i := range f.Jobs {
			j := &f.Jobs[i]
			if j.Key != "" && !addOnce(jobs, j.Key, j) {
				repeated[j.Key] = true
				reportDuplicate("job", j.Key, jobs[j.Key].Source, j.Source)
			}
		}
		for i := range f.Triggers {
			// A trigger that is named after a repeated job is the same mistake.
			t := &f.Triggers[i]
			if t.Key != "" && !addOnce(triggers, t.Key, t) && (t.Key != t.Job || !repeated[t.Job]) {
				reportDuplicate("trigger", t.Key, triggers[t.Key].Source, t.Source)
			}
		}
		for i := range f.Calendars {
			c := &f.Calendars[i]
			if !addOnce(calendars, c.Name, c) {
				reportDuplicate("calendar", c.Name, calendars[c.Name].Source, c.Source)
			}
		}
		for i := range f.Locks {
			l := &f.Locks[i]
			if !addOnce(locks, l.Name, l) {
				reportDuplicate("lock", l.Name, locks[l.Name].Source, l.Source)
			}
		}
	}
	return problems
}

// addOnce stores the value under the key, unless the key is taken.
func addOnce[K comparable, V any](owners map[K]*V, key K, value *V) bool {
	if owners[key] != nil {
		return false
	}
	owners[key] = value
	return true
}
