package core

import (
	"context"
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A Pause is one reason why triggers do not fire.
type Pause struct {
	Target job.Target `json:"target"`
	Since  time.Time  `json:"since"`
	Until  time.Time  `json:"until,omitzero"`  // zero if it lasts until resumed
	User   string     `json:"user,omitzero"`   // who paused it; see [AuditEntry.User]
	Reason string     `json:"reason,omitzero"` // see [WithReason]
}

// An Effect says what a pause or a resume does, or would do.
type Effect struct {
	Unchanged   bool `json:"unchanged,omitzero"`    // a pause found nothing more to hold, or a resume no pause to lift
	Triggers    int  `json:"triggers"`              // how many the target picks
	StillPaused int  `json:"still_paused,omitzero"` // how many of those another pause holds after a resume
	Fires       int  `json:"fires,omitzero"`        // slots that passed, of the triggers that a resume frees
	Runs        int  `json:"runs,omitzero"`         // runs that their misfire policies start at once
}

// Missed is what a resume does with the fires that passed during the pause.
type Missed string

const (
	// FollowPolicy leaves them to each trigger's misfire policy.
	FollowPolicy Missed = ""
	// SkipMissed records them as missed and runs none.
	SkipMissed Missed = "skip"
)

// Pause holds the triggers that target picks, for d or, if that is zero, until
// they are resumed. Running jobs go on. The pause of a group, or of everything,
// also holds triggers that are added later.
func (s *Scheduler) Pause(ctx context.Context, target job.Target, d time.Duration) (Effect, error) {
	if d < 0 {
		return Effect{}, fmt.Errorf("%w pause of %s: it cannot be negative", ErrInvalid, d)
	}
	var effect store.Effect
	err := s.loop.Change(ctx, func(st *store.Store, now series.Instant) (err error) {
		effect, err = st.Pause(target, d, now)
		return err
	})
	return Effect(effect), err
}

// Resume lifts target's pause. Pauses are independent: a trigger's own outlasts
// the resume of its group, and a group's the resume of everything. A trigger or
// a job that is resumed by its key, though, fires even inside a paused group.
func (s *Scheduler) Resume(ctx context.Context, target job.Target, missed Missed) (Effect, error) {
	if missed != FollowPolicy && missed != SkipMissed {
		return Effect{}, fmt.Errorf("%w resume: %q is not a way to treat missed fires", ErrInvalid, missed)
	}
	var effect store.Effect
	err := s.loop.Change(ctx, func(st *store.Store, now series.Instant) (err error) {
		effect, err = st.Resume(target, missed == SkipMissed, now)
		return err
	})
	return Effect(effect), err
}

// Owed returns what a resume of target would set off, and changes nothing. With
// nothing paused, the answer for everything is what a start would set off.
func (s *Scheduler) Owed(ctx context.Context, target job.Target) (Effect, error) {
	var effect store.Effect
	var err error
	s.loop.Read(ctx, func(v *store.View) { effect, err = v.Owed(target) })
	return Effect(effect), err
}

// SkipNext drops a trigger's next fire, or all that it owes, and records that as missed.
func (s *Scheduler) SkipNext(ctx context.Context, key job.Key) error {
	return s.loop.Change(ctx, func(st *store.Store, now series.Instant) error { return st.SkipNext(key, now) })
}

// ResetError takes a trigger out of error, if it is in error. Given the key of a
// job and no trigger, it does so for all the job's triggers.
func (s *Scheduler) ResetError(ctx context.Context, key job.Key) error {
	return s.loop.Change(ctx, func(st *store.Store, now series.Instant) error { return st.ResetError(key, now) })
}
