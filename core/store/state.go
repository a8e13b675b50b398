package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strconv"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A State is what a journal holds of a store, or the part of that which has
// changed, where nil stands for what is gone. That a trigger is acquired or
// blocked is not part of it. The JSON of its values is the storage format: add
// fields freely, but renaming one takes a migration.
type State struct {
	Jobs        map[job.Key]*job.Job
	JobProgress map[job.Key]*JobProgress
	Triggers    map[job.Key]*trigger.Trigger
	Progress    map[job.Key]*Progress
	Calendars   map[string]*trigger.Calendar
	Locks       map[string]*job.Lock
	Flows       map[string]*Flow            // by number
	Turns       map[string]*Turn            // by turnKey, of those that have changed since their flow opened
	Backfills   map[string]*Backfill        // by request
	Audit       map[string]*AuditEntry      // by number
	Pauses      map[string]*Pause           // of groups and of everything, by target
	Messages    map[string]*event.Message   // in the outbox, by number
	Deliveries  map[string]*json.RawMessage // the records of its deliverer
	Notes       map[string]*string
	Counters    map[string]*Counters // one, under countersKey
}

// NewState returns an empty state.
func NewState() *State {
	return &State{
		Messages: map[string]*event.Message{}, Deliveries: map[string]*json.RawMessage{},
		Jobs: map[job.Key]*job.Job{}, JobProgress: map[job.Key]*JobProgress{},
		Triggers: map[job.Key]*trigger.Trigger{}, Progress: map[job.Key]*Progress{},
		Calendars: map[string]*trigger.Calendar{}, Pauses: map[string]*Pause{}, Notes: map[string]*string{},
		Locks: map[string]*job.Lock{}, Flows: map[string]*Flow{}, Turns: map[string]*Turn{}, Backfills: map[string]*Backfill{},
		Audit: map[string]*AuditEntry{}, Counters: map[string]*Counters{},
	}
}

func idKey(id job.RunID) string { return strconv.FormatInt(int64(id), 10) }

func turnKey(flow job.RunID, place int) string { return idKey(flow) + "/" + strconv.Itoa(place) }

const countersKey = "scheduler"

// Counters are the store's few facts that belong to no key.
type Counters struct {
	LastRun job.RunID      `json:"last_run"`
	Latest  series.Instant `json:"latest,omitzero"` // the furthest time at which anything has fired
	Boot    string         `json:"boot,omitzero"`

	DroppedMessages int `json:"dropped_messages,omitzero"` // by a full outbox, until its deliverer knows
}

// JobProgress is all of a job that is not its definition.
type JobProgress struct {
	Health
	JobMarks
}

// progress returns nil if there is nothing to say.
func (j *jobEntry) progress() *JobProgress {
	if j.health == nil && j.extras == nil {
		return nil
	}
	p := &JobProgress{JobMarks: j.read().JobMarks}
	if j.health != nil {
		p.Health = j.health.Health
	}
	return p
}

// Progress is all of a trigger that is not its definition.
type Progress struct {
	Cursor   series.Cursor `json:"cursor"`
	Complete bool          `json:"complete,omitzero"`
	Marks
}

// progress returns a copy that later changes leave alone.
func (e *triggerEntry) progress() *Progress {
	p := &Progress{Cursor: e.cursor, Complete: e.status == completed, Marks: e.read().Marks}
	p.ExtraRun = clone(p.ExtraRun)
	return p
}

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
	for key, def := range state.Jobs {
		s.restoreJob(key, s.interned.job(def), state.JobProgress[key], now)
	}
	maps.Copy(s.locks.defined, state.Locks)
	for _, fixed := range state.Flows {
		s.restoreFlow(fixed, newGraph(fixed.Steps), func(place int) *Turn { return state.Turns[turnKey(fixed.Number, place)] })
	}
	for key, def := range state.Triggers {
		j, p := s.index.job(def.Job), state.Progress[key]
		if j == nil || p == nil || !state.completes(def, p) {
			return nil, fmt.Errorf("trigger %s lacks its job, its schedule, its calendar or its progress", key)
		}
		s.followZone(s.restoreTrigger(key, s.interned.trigger(def), def.Source.Line, j, p), now)
	}
	for j := range s.index.jobs() {
		s.updatePlaceholder(j)
		s.withdrawn.conceal(j, now)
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

// completes gives a backfill's progress its slots, and reports whether the state
// has all that a trigger refers to.
func (state *State) completes(def *trigger.Trigger, p *Progress) bool {
	if extra := p.ExtraRun; extra != nil && extra.Backfill != nil {
		extra.Backfill.slots = state.Backfills[idKey(extra.ID)]
		return extra.Backfill.slots != nil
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
		e.status = failed
	}
	s.insertTrigger(e)
	return e
}
