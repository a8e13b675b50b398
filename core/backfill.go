package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
)

// MaxBackfill is the most slots that one backfill may cover.
const MaxBackfill = 1_000_000

// A Backfill asks for a job, or its flow, to run for slots that are past.
type Backfill struct {
	// Key is a job's or one trigger's. A step has its root's slots, and runs alone.
	Key job.Key `json:"key"`
	// Span needs its From. It never reaches past now.
	Span Span `json:"span"`
	// All includes the slots for which history shows a success.
	All bool `json:"all,omitzero"`
}

// A Backfilling is a backfill that has been accepted.
type Backfilling struct {
	// Request is for [Scheduler.Pending] and [journal.Query]. It is 0 if there is nothing to run.
	Request job.RunID `json:"request,omitzero"`
	Slots   int       `json:"slots"`
}

// Backfill runs the slots that [Scheduler.Slots] lists, oldest first, each once the
// one before is over. It stands behind every scheduled fire, survives restarts, and
// is one row in the queue. It ignores gates, and the pauses that began before it.
// [Scheduler.Cancel] ends it.
func (s *Scheduler) Backfill(ctx context.Context, b Backfill) (Backfilling, error) {
	owner, slots, err := s.planBackfill(ctx, b)
	if err != nil || len(slots.Slots) == 0 {
		return Backfilling{}, err
	}
	accepted := Backfilling{Slots: len(slots.Slots)}
	err = s.loop.Change(ctx, func(st *store.Store, now series.Instant) (err error) {
		accepted.Request, err = st.AddBackfill(owner, slots, now)
		return err
	})
	return accepted, err
}

// Slots lists what a backfill would run, and changes nothing.
func (s *Scheduler) Slots(ctx context.Context, b Backfill) ([]Expected, error) {
	owner, slots, err := s.planBackfill(ctx, b)
	if err != nil {
		return nil, err
	}
	fires := make([]Expected, len(slots.Slots))
	for i, slot := range slots.Slots {
		fires[i] = Expected{Time: slot.Time(), Job: owner, Trigger: slots.Source(i).Trigger}
	}
	return fires, nil
}

func (s *Scheduler) planBackfill(ctx context.Context, b Backfill) (owner job.Key, _ *store.Backfill, err error) {
	if err := b.validate(); err != nil {
		return "", nil, err
	}
	var tables []store.Timetable
	var until series.Instant
	s.loop.Read(ctx, func(v *store.View) {
		owner, tables, err = v.Timetables(b.Key)
		until = min(b.Span.end(), v.Now())
	})
	if err != nil {
		return "", nil, err
	}
	slots, err := listSlots(tables, series.InstantOf(b.Span.From), until)
	if err == nil && !b.All && len(slots) > 0 {
		slots, err = s.withoutSucceeded(ctx, owner, tables, slots)
	}

	plan := &store.Backfill{}
	for _, table := range tables {
		plan.Sources = append(plan.Sources, table.BackfillSource)
	}
	for _, slot := range slots {
		plan.Slots = append(plan.Slots, slot.at)
		if len(tables) > 1 {
			plan.Triggers = append(plan.Triggers, slot.table)
		}
	}
	return owner, plan, err
}

func (b *Backfill) validate() error {
	switch {
	case b.Span.From.IsZero():
		return fmt.Errorf("%w backfill: it needs a time to begin from", ErrInvalid)
	case !b.Span.Until.IsZero() && !b.Span.Until.After(b.Span.From):
		return fmt.Errorf("%w backfill: its end is not after its beginning", ErrInvalid)
	}
	return b.Span.validate()
}

// A pastSlot is a slot of one of several timetables.
type pastSlot struct {
	at    series.Instant
	table int
}

func listSlots(tables []store.Timetable, from, until series.Instant) (slots []pastSlot, err error) {
	for i := range tables {
		for at := range tables[i].Between(from, until) {
			if len(slots) == MaxBackfill {
				return nil, fmt.Errorf("%w backfill: it has more than %d slots", ErrInvalid, MaxBackfill)
			}
			slots = append(slots, pastSlot{at, i})
		}
	}
	slices.SortStableFunc(slots, func(a, b pastSlot) int { return cmp.Compare(a.at, b.at) })
	return slots, nil
}

// withoutSucceeded leaves out the slots for which the job has succeeded, or is
// running, unless the latest result of one of its steps for that slot is a bad one.
func (s *Scheduler) withoutSucceeded(ctx context.Context, owner job.Key, tables []store.Timetable, slots []pastSlot) ([]pastSlot, error) {
	type fire struct {
		at      series.Instant
		trigger job.Key
	}
	j, err := s.loop.Journal(ctx) // once, as it waits for a commit
	if err != nil {
		return nil, err
	}
	succeeded := map[fire]bool{}
	err = eachRun(ctx, j, journal.Query{Job: owner, Outcomes: []job.Outcome{job.OK, job.Running}}, func(run *job.Run) {
		succeeded[fire{series.InstantOf(run.Scheduled), run.Trigger}] = true
	})
	if err != nil {
		return nil, err
	}
	spoilt, err := s.slotsWithBadSteps(ctx, j, owner, slots[0].at)
	return slices.DeleteFunc(slots, func(slot pastSlot) bool {
		return succeeded[fire{slot.at, tables[slot.table].Trigger}] && !spoilt[slot.at]
	}), err
}

// slotsWithBadSteps returns the slots, from first on, for which a step of root last ended badly or was missed.
func (s *Scheduler) slotsWithBadSteps(ctx context.Context, j journal.Journal, root job.Key, first series.Instant) (map[series.Instant]bool, error) {
	flow, err := s.Flow(ctx, root)
	if err != nil || flow.Steps[0].Job != root {
		return nil, err
	}
	spoilt := map[series.Instant]bool{}
	for _, step := range flow.Steps[1:] {
		latest := map[series.Instant]job.Run{}
		err := eachRun(ctx, j, journal.Query{Job: step.Job, Since: first.Time()}, func(run *job.Run) {
			at := series.InstantOf(run.Scheduled)
			if run.Trigger == step.Trigger && run.Finished.After(latest[at].Finished) {
				latest[at] = *run
			}
		})
		if err != nil {
			return nil, err
		}
		for at, run := range latest {
			spoilt[at] = spoilt[at] || run.Outcome.Bad() || run.Outcome == job.Missed
		}
	}
	return spoilt, nil
}
