package store

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A calendar is a stored calendar, compiled with its bases. It is replaced, never changed.
type calendar struct {
	def   *trigger.Calendar
	chain trigger.Chain
}

// exclusions returns the times that c, which may be nil, excludes.
func (c *calendar) exclusions() trigger.Chain {
	if c == nil {
		return trigger.Chain{}
	}
	return c.chain
}

// calendars holds the calendars and what depends on each, so that a change to one
// costs no more than that. Each user points to its calendar as it is now.
type calendars struct {
	byName  map[string]*calendar
	derived multimap[string, string] // the calendars that have it as their base
	users   multimap[string, *triggerEntry]

	announced series.Instant // see [Store.announceFeeds]
}

func newCalendars() calendars {
	return calendars{byName: map[string]*calendar{}, derived: multimap[string, string]{}, users: multimap[string, *triggerEntry]{}}
}

// definition returns nil if there is no calendar of that name.
func (c *calendars) definition(name string) *trigger.Calendar {
	if stored := c.byName[name]; stored != nil {
		return stored.def
	}
	return nil
}

func (c *calendars) definitions() iter.Seq[*trigger.Calendar] {
	return func(yield func(*trigger.Calendar) bool) {
		for _, stored := range c.byName {
			if !yield(stored.def) {
				return
			}
		}
	}
}

func (c *calendars) addUser(e *triggerEntry) {
	if name := e.def.Calendar; name != "" {
		e.write().calendar = c.byName[name]
		c.users.add(name, e)
	} else if e.extras != nil {
		e.extras.calendar = nil
	}
}

func (c *calendars) removeUser(e *triggerEntry) {
	if e.def.Calendar != "" {
		c.users.remove(e.def.Calendar, e)
	}
}

// put stores a calendar, or removes it if next is nil.
func (c *calendars) put(name string, next *calendar) {
	if old := c.definition(name); old != nil {
		c.derived.remove(old.Base, name)
		delete(c.byName, name)
	}
	if next == nil {
		return
	}
	c.derived.add(next.def.Base, name)
	c.byName[name] = next
	for e := range c.users[name].all {
		e.extras.calendar = next
	}
}

// A calendarEdit holds new definitions of calendars, and nil for those that go.
type calendarEdit map[string]*trigger.Calendar

// compile returns the calendars that an edit changes, directly or through their
// bases, with nil for those that go.
func (c *calendars) compile(edit calendarEdit) (map[string]*calendar, error) {
	lookup := func(name string) (*trigger.Calendar, bool) {
		def, edited := edit[name]
		if !edited {
			def = c.definition(name)
		}
		return def, def != nil
	}
	changed := map[string]*calendar{}
	for names := slices.Sorted(maps.Keys(edit)); len(names) > 0; names = names[1:] {
		name := names[0]
		if _, done := changed[name]; done {
			continue
		}
		changed[name] = nil
		names = slices.AppendSeq(names, c.derived[name].all)
		def, stays := lookup(name)
		if !stays {
			continue
		}
		if _, hasBase := lookup(def.Base); !hasBase && c.byName[def.Base] != nil {
			return nil, fmt.Errorf("calendar %q %w: calendar %q builds on it", def.Base, ErrInUse, name)
		}
		chain, err := trigger.NewChain(name, lookup)
		if err != nil {
			return nil, at(def.Source, err)
		}
		changed[name] = &calendar{def, chain}
	}
	return changed, nil
}

// putCalendars stores changed calendars, and reschedules the triggers that use them.
func (s *Store) putCalendars(changed map[string]*calendar, now series.Instant) {
	for name, next := range changed {
		excluded := s.calendars.byName[name].exclusions()
		s.calendars.put(name, next)
		s.changes.calendar(name, s.calendars.definition(name))
		if next == nil {
			continue
		}
		for e := range s.calendars.users[name].all {
			s.followCalendar(e, e.def.Series(e.key, excluded), now)
			s.events.trigger(event.TriggerChanged, e, now)
		}
	}
}
