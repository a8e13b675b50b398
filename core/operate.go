package core

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Schedule adds a job and its triggers, all or none. A trigger with no key gets
// the job's. A key that is taken is [ErrExists]: to replace, as a program on a
// stored state does at each start, use [Scheduler.Ensure].
func (s *Scheduler) Schedule(ctx context.Context, j job.Job, triggers ...trigger.Trigger) error {
	return s.schedule(ctx, j, triggers, store.Refuse)
}

// Ensure is [Scheduler.Schedule] for a program that says the same at each start.
// A trigger that is there already keeps its pause and, if its timing is the same,
// its phase and the fires that it owes. One that is spent or past stays complete,
// and one that an earlier Ensure gave the job, and this one does not, is removed.
func (s *Scheduler) Ensure(ctx context.Context, j job.Job, triggers ...trigger.Trigger) error {
	return s.schedule(ctx, j, triggers, Declare)
}

func (s *Scheduler) schedule(ctx context.Context, j job.Job, triggers []trigger.Trigger, existing Existing) error {
	own := append(make([]trigger.Trigger, 0, 1), triggers...)
	for i := range own {
		t := &own[i]
		t.Key, t.Job = cmp.Or(t.Key, j.Key), cmp.Or(t.Job, j.Key)
	}
	return s.Apply(ctx, Change{Definitions: Definitions{Jobs: []job.Job{j}, Triggers: own}, Existing: existing})
}

// Reschedule puts a trigger in place of old. Unless it says otherwise, it has
// old's key and job.
func (s *Scheduler) Reschedule(ctx context.Context, old job.Key, t trigger.Trigger) error {
	return s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error {
		was, err := st.Detail(old, now)
		if err != nil {
			return err
		}
		t.Key, t.Job = cmp.Or(t.Key, old), cmp.Or(t.Job, was.Job.Key)
		return st.Apply(&Change{RemoveTriggers: []job.Key{old}, Definitions: Definitions{Triggers: []trigger.Trigger{t}}}, now)
	})
}

// Unschedule removes a trigger with its pending retries, and its job too if that
// has no other trigger and is not durable.
func (s *Scheduler) Unschedule(ctx context.Context, key job.Key) error {
	return s.Apply(ctx, Change{RemoveTriggers: []job.Key{key}})
}

// Remove removes a job and its triggers. A run that is going goes on.
func (s *Scheduler) Remove(ctx context.Context, key job.Key) error {
	return s.Apply(ctx, Change{RemoveJobs: []job.Key{key}})
}

// Apply carries out all of a change, or none of it.
func (s *Scheduler) Apply(ctx context.Context, change Change) error {
	return s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error { return st.Apply(&change, now) })
}

// Pause holds the triggers that target picks, for d or, if that is zero, until
// they are resumed. Running jobs go on. The pause of a group, or of everything,
// also holds triggers that are added later.
func (s *Scheduler) Pause(ctx context.Context, target job.Target, d time.Duration) (effect Effect, err error) {
	if d < 0 {
		return effect, fmt.Errorf("%w pause of %s: it cannot be negative", ErrInvalid, d)
	}
	err = s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error {
		effect, err = st.Pause(target, d, now)
		return err
	})
	return effect, err
}

// Resume lifts target's pause. Pauses are independent: a trigger's own outlasts
// the resume of its group, and a group's the resume of everything. A trigger or
// a job that is resumed by its key, though, fires even inside a paused group.
func (s *Scheduler) Resume(ctx context.Context, target job.Target, missed Missed) (effect Effect, err error) {
	if missed != FollowPolicy && missed != SkipMissed {
		return effect, fmt.Errorf("%w resume: %q is not a way to treat missed fires", ErrInvalid, missed)
	}
	err = s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error {
		effect, err = st.Resume(target, missed == SkipMissed, now)
		return err
	})
	return effect, err
}

// RunNow queues a run of a job, with data over the job's own, and returns the ID
// that it will have. It ignores pauses, but waits for a worker and, unless the
// job is concurrent, for its other runs.
func (s *Scheduler) RunNow(ctx context.Context, key job.Key, data job.Data) (id job.RunID, err error) {
	err = s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error {
		id, err = st.RunNow(key, data, now)
		return err
	})
	return id, err
}

// Kill cancels a run's context and returns without waiting. The run ends as
// killed, and is not retried. A manual run that has not started is dropped.
func (s *Scheduler) Kill(ctx context.Context, run job.RunID) error {
	var pending bool
	s.loop.Look(func(st *store.Store, _ trigger.Instant) { pending = st.Pending(run) })
	if pending {
		err := s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error {
			pending = st.Cancel(run, now)
			return nil
		})
		if pending || err != nil {
			return err
		}
	}
	// A fire reaches the workers with its commit.
	if _, err := s.loop.Journal(ctx); err != nil {
		return err
	}
	return s.loop.Executor.Kill(ctx, run)
}

// SkipNext drops a trigger's next fire, or all that it owes, and records that as missed.
func (s *Scheduler) SkipNext(ctx context.Context, key job.Key) error {
	return s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error { return st.SkipNext(key, now) })
}

// ResetError takes a trigger out of error, if it is in error. Given the key of a
// job and no trigger, it does so for all the job's triggers.
func (s *Scheduler) ResetError(ctx context.Context, key job.Key) error {
	return s.loop.Change(ctx, func(st *store.Store, now trigger.Instant) error { return st.ResetError(key, now) })
}

// Resize sets the number of workers, or [Unlimited], for as long as the process
// runs. Runs in excess of a smaller number go on to their end.
func (s *Scheduler) Resize(ctx context.Context, workers int) error {
	if err := s.loop.Executor.Resize(ctx, workers); err != nil {
		return err
	}
	s.events.Publish(func() event.Event { return event.Event{Kind: event.PoolResized, Time: time.Now()} })
	return nil
}
