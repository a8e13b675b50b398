package store

import (
	"encoding/json"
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
