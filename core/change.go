package core

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sort"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Definitions are a schedule, or part of one.
type Definitions struct {
	Jobs      []job.Job          `json:"jobs,omitempty"`
	Triggers  []trigger.Trigger  `json:"triggers,omitempty"`
	Calendars []trigger.Calendar `json:"calendars,omitempty"`
	Locks     []job.Lock         `json:"locks,omitempty"`
}

// A Change adds, replaces and removes definitions: all of them, or none.
// Removals come first. If it has one job, that is the job of the triggers that
// name none. Those with no key are numbered after it: "job", "job-2" and so on.
type Change struct {
	Definitions
	// Existing says what to do where a key is taken. The default is to fail with [ErrExists].
	Existing Existing `json:"existing,omitzero"`
	// InPlaceOf names a trigger that the change's only trigger replaces. The new
	// one keeps its pause and, unless it says otherwise, its key and its job.
	InPlaceOf job.Key `json:"in_place_of,omitzero"`

	// RemoveJobs removes jobs with their triggers.
	RemoveJobs []job.Key `json:"remove_jobs,omitempty"`
	// RemoveTriggers also removes a job that is not durable along with its last trigger.
	RemoveTriggers  []job.Key `json:"remove_triggers,omitempty"`
	RemoveCalendars []string  `json:"remove_calendars,omitempty"`
	// RemoveLocks gives those locks one slot again.
	RemoveLocks []string `json:"remove_locks,omitempty"`

	// Files names the files of which Definitions is now the whole content. What
	// they still define is updated. What they no longer define stops, and goes on
	// as if it had never been gone if a file defines it again within an hour. A
	// definition whose Source names a file can be replaced or removed only by a
	// change that lists that file.
	Files []string `json:"files,omitempty"`

	// Notes are stored along with the change, for the program around the
	// scheduler; see [Scheduler.Note]. An empty text removes the note.
	Notes map[string]string `json:"notes,omitempty"`
}

// Existing is what a [Change] does with a definition whose key is taken.
type Existing string

const (
	// Update replaces the definition. A trigger keeps its pause and, if its
	// timing is the same, its phase and the fires that it owes.
	Update Existing = "update"
	// Declare is Update for a program that says the same at each start. Its
	// triggers stay, complete, once they are spent or if they are already past,
	// and those that it declared for a job before, and no longer does, go.
	Declare Existing = "declare"
	// Replace replaces the definition. A trigger starts afresh.
	Replace Existing = "replace"
)

// Apply carries out all of a change, or none of it.
func (s *Scheduler) Apply(ctx context.Context, change Change) error {
	if err := s.checkAccepted(change.Jobs); err != nil {
		return err
	}
	if len(change.Files) > 0 {
		return s.reload(ctx, change.forStore())
	}
	return s.loop.Change(ctx, func(st *store.Store, now series.Instant) error {
		converted := change.forStore()
		return st.Apply(&converted, now)
	})
}

// reload applies a change to files in the stages of a [store.Reload], between which fires go on.
func (s *Scheduler) reload(ctx context.Context, change store.Change) (err error) {
	var r *store.Reload
	s.loop.Read(ctx, func(v *store.View) { r, err = v.Compare(&change) })
	if err != nil {
		return err
	}
	err = s.loop.Change(ctx, func(st *store.Store, now series.Instant) error { return st.ApplyReload(r, change, now) })
	if err != nil {
		return err
	}
	moveSome := func(st *store.Store, _ series.Instant) error {
		st.MoveSome(r)
		return nil
	}
	for r.HasMoves() {
		if err := s.loop.Change(ctx, moveSome); err != nil {
			break // the change stands, and the next reload sets the lines right
		}
		runtime.Gosched() // or a fire that waits for the lock may lose it again
	}
	return nil
}

func (c *Change) forStore() store.Change {
	return store.Change{
		Definitions: store.Definitions(c.Definitions), Existing: store.Existing(c.Existing), InPlaceOf: c.InPlaceOf,
		RemoveJobs: c.RemoveJobs, RemoveTriggers: c.RemoveTriggers, RemoveCalendars: c.RemoveCalendars, RemoveLocks: c.RemoveLocks,
		Files: c.Files, Notes: c.Notes,
	}
}

// Export returns the schedule, in order of key. A trigger's own pause shows as
// Paused; pending retries and manual runs are left out.
func (s *Scheduler) Export(ctx context.Context) (Definitions, error) {
	var defs store.Definitions
	var err error
	s.loop.Read(ctx, func(v *store.View) { defs, err = v.Export() })
	// These are large, and slices.SortFunc would copy two for each comparison.
	sort.Slice(defs.Jobs, func(a, b int) bool { return defs.Jobs[a].Key.Compare(defs.Jobs[b].Key) < 0 })
	sort.Slice(defs.Triggers, func(a, b int) bool { return defs.Triggers[a].Key.Compare(defs.Triggers[b].Key) < 0 })
	slices.SortFunc(defs.Calendars, func(a, b trigger.Calendar) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(defs.Locks, func(a, b job.Lock) int { return cmp.Compare(a.Name, b.Name) })
	return Definitions(defs), err
}

// JobsWhere returns the jobs that pass a test, in order of key, and copies no others.
// The test is called under the scheduler's lock, on a job with no key that it must not change.
func (s *Scheduler) JobsWhere(test func(*job.Job) bool) (jobs []job.Job) {
	s.loop.Read(context.Background(), func(v *store.View) { jobs = v.JobsWhere(test) })
	slices.SortFunc(jobs, func(a, b job.Job) int { return a.Key.Compare(b.Key) })
	return jobs
}

// Note returns the text that [Change.Notes] stored under name, or "".
func (s *Scheduler) Note(name string) (text string) {
	s.loop.Read(context.Background(), func(v *store.View) { text = v.Note(name) })
	return text
}
