package store

import (
	"errors"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// The errors that an operation wraps when it refuses. It has then changed nothing.
var (
	ErrNotFound   = errors.New("not found")
	ErrExists     = errors.New("already exists")
	ErrNeverFires = errors.New("will never fire")
	ErrInUse      = errors.New("is in use")
	ErrOwned      = errors.New("belongs to a file")
)

// Definitions are a schedule, or part of one.
type Definitions struct {
	Jobs      []job.Job
	Triggers  []trigger.Trigger
	Calendars []trigger.Calendar
	Locks     []job.Lock
}

// A Change adds, replaces and removes definitions. Package core documents its fields.
type Change struct {
	Definitions
	Existing                            Existing
	InPlaceOf                           job.Key
	RemoveJobs, RemoveTriggers          []job.Key
	RemoveCalendars, RemoveLocks, Files []string
	Notes                               map[string]string

	// only, if a [Reload] has set it, has the stored jobs that the change is about. Files still define the others.
	only map[*jobEntry]bool
}

// Existing is what a [Change] does with a definition whose key is taken.
type Existing string

// Package core documents these.
const (
	Refuse  Existing = ""
	Update  Existing = "update"
	Declare Existing = "declare"
	Replace Existing = "replace"
)
