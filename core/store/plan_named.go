package store

import (
	"fmt"
	"iter"
	"maps"
	"reflect"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A named is a kind of definition that has a name and no group: a calendar or a lock.
type named[T any] struct {
	kind     string
	stored   iter.Seq[*T]
	find     func(name string) *T // nil if there is none
	identify func(*T) (name string, source job.Source)
	validate func(*T) error
	clone    func(T) T
}

// edit returns the new definitions that a change gives, and nil for those that go.
func (n *named[T]) edit(given []T, removed []string, files fileSet, existing Existing) (map[string]*T, error) {
	edit := map[string]*T{}
	if len(files) > 0 {
		for def := range n.stored {
			if name, source := n.identify(def); files[source.File] {
				edit[name] = nil
			}
		}
	}
	for _, name := range removed {
		old := n.find(name)
		if old == nil {
			return nil, fmt.Errorf("%s %q %w", n.kind, name, ErrNotFound)
		}
		if err := files.mayChange(n.kind, job.Key(name), n.source(old)); err != nil {
			return nil, err
		}
		edit[name] = nil
	}
	for _, def := range given {
		own := new(n.clone(def))
		if err := n.check(own, edit, files, existing); err != nil {
			return nil, err
		}
		name, _ := n.identify(own)
		edit[name] = own
	}
	maps.DeleteFunc(edit, func(name string, def *T) bool { return reflect.DeepEqual(def, n.find(name)) })
	return edit, nil
}

func (n *named[T]) source(def *T) job.Source {
	_, source := n.identify(def)
	return source
}

// check checks that def can join the edit so far.
func (n *named[T]) check(def *T, edit map[string]*T, files fileSet, existing Existing) error {
	name, source := n.identify(def)
	if err := n.validate(def); err != nil {
		return at(source, err)
	}
	given, edited := edit[name]
	old := n.find(name)
	switch {
	case given != nil:
		return definedTwice(n.kind, job.Key(name), n.source(given), source)
	case old != nil && !edited:
		return files.mayReplace(n.kind, job.Key(name), n.source(old), source, existing)
	}
	return nil
}

func (p *plan) planLocks(change *Change) (err error) {
	if len(change.Locks)+len(change.RemoveLocks)+len(p.files) == 0 {
		return nil
	}
	defined := p.store.locks.defined
	locks := named[job.Lock]{
		kind: "lock", stored: maps.Values(defined), find: func(name string) *job.Lock { return defined[name] },
		identify: func(l *job.Lock) (string, job.Source) { return l.Name, l.Source },
		validate: (*job.Lock).Validate, clone: func(l job.Lock) job.Lock { return l },
	}
	p.locks, err = locks.edit(change.Locks, change.RemoveLocks, p.files, change.Existing)
	return err
}

func (p *plan) planCalendars(change *Change) error {
	if len(change.Calendars)+len(change.RemoveCalendars)+len(p.files) == 0 {
		return nil
	}
	stored := &p.store.calendars
	calendars := named[trigger.Calendar]{
		kind: "calendar", stored: stored.definitions(), find: stored.definition,
		identify: func(c *trigger.Calendar) (string, job.Source) { return c.Name, c.Source },
		validate: (*trigger.Calendar).Validate, clone: cloneCalendar,
	}
	edit, err := calendars.edit(change.Calendars, change.RemoveCalendars, p.files, change.Existing)
	if err != nil {
		return err
	}
	p.calendars, err = stored.compile(edit)
	return err
}

// calendar returns a calendar as it will be after the change, or nil.
func (p *plan) calendar(name string) *calendar {
	if c, changed := p.calendars[name]; changed {
		return c
	}
	return p.store.calendars.byName[name]
}

// checkCalendarsInUse refuses to remove a calendar from under a trigger that stays as it is.
func (p *plan) checkCalendarsInUse() error {
	for name, c := range p.calendars {
		if c != nil {
			continue
		}
		for e := range p.store.calendars.users[name].all {
			if !p.takesAway(e) && !p.triggers.has(e.key) {
				return fmt.Errorf("calendar %q %w by trigger %s", name, ErrInUse, e.key)
			}
		}
	}
	return nil
}
