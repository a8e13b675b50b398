package store

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Restore returns the store whose whole state is given. From then on it keeps
// account of its changes, for [Store.Drain].
func Restore(state *State, events *event.Bus, now series.Instant) (*Store, error) {
	s := New(new(event.Bus))
	calendars, err := s.calendars.compile(state.Calendars)
	if err != nil {
		return nil, err
	}
	s.putCalendars(calendars, now)
	for _, pause := range state.Pauses {
		s.pauses.setBroad(pause)
	}
	// In order of key, each group stays in the processor's cache while it is filled. That is a tenth of a large start.
	for _, key := range slices.Sorted(maps.Keys(state.Jobs)) {
		s.restoreJob(key, s.interned.job(state.Jobs[key]), state.JobProgress[key], now)
	}
	maps.Copy(s.locks.defined, state.Locks)
	for _, fixed := range state.Flows {
		s.restoreFlow(fixed, newGraph(fixed.Steps), func(place int) *Turn { return state.Turns[turnKey(fixed.Number, place)] })
	}
	for _, key := range slices.Sorted(maps.Keys(state.Triggers)) {
		def := state.Triggers[key]
		j, p := s.index.job(def.Job), state.Progress[key]
		if j == nil || p == nil || !state.hasAllFor(def, p) {
			return nil, fmt.Errorf("trigger %s lacks its job, its schedule, its calendar or its progress", key)
		}
		if extra := p.ExtraRun; extra != nil && extra.Backfill != nil {
			extra.Backfill.slots = state.Backfills[idKey(extra.ID)]
		}
		e := s.restoreTrigger(key, s.interned.trigger(def), def.Source.Line, j, p)
		s.followZone(e, now)
	}
	for j := range s.index.jobs() {
		s.updatePlaceholder(j)
		s.withdrawn.takeOut(j, now)
	}
	if err := s.Audit.restore(state.Audit); err != nil {
		return nil, err
	}
	for name, text := range state.Notes {
		s.notes[name] = *text
	}
	if counters := state.Counters[countersKey]; counters != nil {
		s.counters = *counters
	}
	s.Outbox.restore(state)
	s.events.Bus = events
	s.changes = changeLog{state: NewState(), counters: s.counters}
	return s, nil
}

// hasAllFor reports whether the state has all that a trigger refers to.
func (state *State) hasAllFor(def *trigger.Trigger, p *Progress) bool {
	if extra := p.ExtraRun; extra != nil && extra.Backfill != nil {
		return state.Backfills[idKey(extra.ID)] != nil
	}
	hasCalendar := def.Calendar == "" || state.Calendars[def.Calendar] != nil || p.Withdrawn != 0
	return hasCalendar && (def.Schedule != nil || def.IsStep())
}

// restoreFlow takes nil for a turn that is as it was when the flow opened.
func (s *Store) restoreFlow(fixed *Flow, g *graph, turnAt func(place int) *Turn) {
	f := s.flows.insert(fixed, g)
	for place := range f.turns {
		if turn := turnAt(place); turn != nil {
			s.flows.setTurn(f, place, *turn)
		}
	}
}

func (s *Store) restoreJob(key job.Key, def *job.Job, p *JobProgress, now series.Instant) *jobEntry {
	j := &jobEntry{key: key, def: def}
	if p != nil {
		j.ensureHealth().Health = p.Health
	}
	if p != nil && p.Succeeded && p.SuccessSlot == 0 { // format 1 has only the time of the success
		j.health.SuccessSlot = p.Since
	}
	if p != nil && !reflect.ValueOf(&p.JobMarks).Elem().IsZero() {
		j.write().JobMarks = p.JobMarks
	}
	s.insertJob(j, now)
	return j
}

func (s *Store) restoreTrigger(key job.Key, def *trigger.Trigger, line int, j *jobEntry, p *Progress) *triggerEntry {
	e := j.newTrigger(key, def, line, p.Cursor)
	if !reflect.ValueOf(&p.Marks).Elem().IsZero() {
		e.write().Marks = p.Marks
		e.extras.ExtraRun = clone(p.ExtraRun)
	}
	if p.ExtraRun != nil {
		s.requests.add(p.ExtraRun.ID, 1)
	}
	if p.Complete {
		e.status = completed
	} else if p.Failure != "" {
		e.status = inError
	}
	s.insertTrigger(e)
	return e
}

// followZone finds a restored trigger's next slot again if the stored one, which
// is yet to come, is no slot any more: the machine's zone or its rules have changed.
func (s *Store) followZone(e *triggerEntry, now series.Instant) {
	if e.cursor.Slot <= now || e.status == completed || !e.isTrigger() || e.read().Withdrawn != 0 {
		return
	}
	slots := e.series()
	if slots.Seek(e.cursor, e.cursor.Slot).Slot != e.cursor.Slot {
		s.Queue.update(e, func() { e.cursor = slots.Seek(e.cursor, now) })
	}
}
