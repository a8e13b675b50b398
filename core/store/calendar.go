package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A calendar is a stored calendar, compiled with its bases.
type calendar struct {
	def   *trigger.Calendar // immutable
	chain trigger.Chain
}

// Calendars returns the calendars' names, sorted.
func (s *Store) Calendars() []string { return slices.Sorted(maps.Keys(s.calendars)) }

func compileCalendars(defs map[string]*trigger.Calendar) (map[string]calendar, error) {
	lookup := func(name string) (*trigger.Calendar, bool) {
		def, ok := defs[name]
		return def, ok
	}
	compiled := make(map[string]calendar, len(defs))
	for _, name := range slices.Sorted(maps.Keys(defs)) {
		chain, err := trigger.NewChain(name, lookup)
		if err != nil {
			return nil, at(defs[name].Source, err)
		}
		compiled[name] = calendar{defs[name], chain}
	}
	return compiled, nil
}

// planCalendars works out the calendars that the change leaves.
func (p *plan) planCalendars(change *Change) (err error) {
	if len(change.Calendars)+len(change.RemoveCalendars)+len(p.files) == 0 {
		p.calendars = p.store.calendars
		return nil
	}
	defs := map[string]*trigger.Calendar{}
	for name, c := range p.store.calendars {
		if !p.files[c.def.Source.File] {
			defs[name] = c.def
		}
	}
	for _, name := range change.RemoveCalendars {
		old, ok := p.store.calendars[name]
		if !ok {
			return fmt.Errorf("calendar %q %w", name, ErrNotFound)
		}
		if err := p.mayChange("calendar", name, old.def.Source); err != nil {
			return err
		}
		delete(defs, name)
	}
	given := map[string]job.Source{}
	for _, def := range change.Calendars {
		if err := def.Validate(); err != nil {
			return at(def.Source, err)
		}
		if first, twice := given[def.Name]; twice {
			return definedTwice("calendar", def.Name, first, def.Source)
		}
		if old := defs[def.Name]; old != nil {
			if err := p.mayReplace("calendar", def.Name, old.Source, def.Source, change.Existing); err != nil {
				return err
			}
		}
		given[def.Name], defs[def.Name] = def.Source, new(cloneCalendar(def))
	}
	for _, def := range defs {
		if _, existed := p.store.calendars[def.Base]; existed && defs[def.Base] == nil {
			return fmt.Errorf("calendar %q %w: calendar %q builds on it", def.Base, ErrInUse, def.Name)
		}
	}
	p.calendarsChanged = true
	p.calendars, err = compileCalendars(defs)
	return err
}

// checkCalendarsInUse refuses to remove a calendar from under a trigger that stays as it is.
func (p *plan) checkCalendarsInUse() error {
	if !p.calendarsChanged || len(p.store.calendars) == 0 {
		return nil
	}
	for e := range p.store.entries() {
		if _, stays := p.calendars[e.def.Calendar]; !stays && e.def.Calendar != "" && !p.removes(e) && !p.triggers.has(e.key) {
			return fmt.Errorf("calendar %q %w by trigger %s", e.def.Calendar, ErrInUse, e.key)
		}
	}
	return nil
}

// setCalendars returns the names of the calendars that now exclude other times, or may.
func (s *Store) setCalendars(calendars map[string]calendar) (changed map[string]bool) {
	old := s.calendars
	s.calendars = calendars
	for name := range old {
		if _, stays := calendars[name]; !stays {
			s.outbox.calendarChanged(name, nil)
		}
	}
	changed = map[string]bool{}
	for name, c := range calendars {
		if !reflect.DeepEqual(old[name].def, c.def) {
			s.outbox.calendarChanged(name, c.def)
			changed[name] = true
		}
	}
	for name, c := range calendars {
		for base := c.def.Base; base != "" && !changed[name]; base = calendars[base].def.Base {
			changed[name] = changed[base]
		}
	}
	return changed
}

// rescheduleAll reschedules the triggers whose calendars have changed from the old ones.
func (s *Store) rescheduleAll(changed map[string]bool, old map[string]calendar, now trigger.Instant) {
	if len(changed) == 0 {
		return
	}
	for e := range s.entries() {
		if changed[e.def.Calendar] {
			s.reschedule(e, old[e.def.Calendar].chain, now)
			s.announce(event.TriggerChanged, e, now)
		}
	}
}

// reschedule finds e's next slot again, after a change of calendar. A trigger
// that is left with none stays, so that a better calendar can bring it back.
func (s *Store) reschedule(e *entry, was trigger.Chain, now trigger.Instant) {
	if e.status == completed || e.atBoot() {
		return
	}
	from := now
	if e.cursor.Slot != 0 {
		from = min(now, e.cursor.Slot)
	}
	owed := trigger.Series{Trigger: e.def, Key: e.key, Calendars: was}.Drop(e.cursor, now)
	s.alter(e, func() { e.cursor = s.series(e).Seek(e.cursor, from) })
	if owed.Missed -= s.drop(e, now).Missed; owed.Missed > 0 {
		s.recordSkipped(e, owed, "excluded by a change of calendar", now)
	}
}
