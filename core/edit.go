package core

import (
	"context"
	"fmt"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Schedule adds a job and its triggers, all or none. Triggers with no keys get
// the job's, numbered from the second on: "job", "job-2".
// A key that is taken is [ErrExists]: to replace, as a program on a
// stored state does at each start, use [Scheduler.Ensure].
func (s *Scheduler) Schedule(ctx context.Context, j job.Job, triggers ...trigger.Trigger) error {
	return s.Apply(ctx, scheduling(j, triggers))
}

// Ensure is [Scheduler.Schedule] for a program that says the same at each start.
// A trigger that is there already keeps its pause and, if its timing is the same,
// its phase and the fires that it owes. One that is spent or past stays complete,
// and one that an earlier Ensure gave the job, and this one does not, is removed.
func (s *Scheduler) Ensure(ctx context.Context, j job.Job, triggers ...trigger.Trigger) error {
	return s.Apply(ctx, ensuring(j, triggers))
}

// Func registers fn and ensures a job that runs it, in one call. The schedule is
// one line, as [trigger.ParseSchedule] reads it in the local zone: "30 2 * * *",
// "every 5m" or "at 2027-03-01 09:00". If it is empty, the job runs only by hand.
func (s *Scheduler) Func(ctx context.Context, key job.Key, schedule string, fn job.Func) error {
	return Editor{s}.FuncOn(ctx, s.Register, key, schedule, fn)
}

// Reschedule puts a trigger in place of old, whose pause it keeps. Unless it says
// otherwise, it has old's key and job.
func (s *Scheduler) Reschedule(ctx context.Context, old job.Key, t trigger.Trigger) error {
	return s.Apply(ctx, rescheduling(old, t))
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

// An Editor gives any [Control] the methods with which a [Scheduler] adds,
// replaces and removes one job or trigger.
type Editor struct {
	// To carries out the changes.
	To interface {
		Apply(ctx context.Context, change Change) error
	}
}

// Schedule is [Scheduler.Schedule].
func (e Editor) Schedule(ctx context.Context, j job.Job, triggers ...trigger.Trigger) error {
	return e.To.Apply(ctx, scheduling(j, triggers))
}

// Ensure is [Scheduler.Ensure].
func (e Editor) Ensure(ctx context.Context, j job.Job, triggers ...trigger.Trigger) error {
	return e.To.Apply(ctx, ensuring(j, triggers))
}

// FuncOn is [Scheduler.Func] for a scheduler whose functions are given to register.
func (e Editor) FuncOn(ctx context.Context, register func(string, job.Func), key job.Key, schedule string, fn job.Func) error {
	j := job.Job{Key: key, Func: key.String(), Durable: schedule == ""}
	var triggers []trigger.Trigger
	if schedule != "" {
		parsed, err := trigger.ParseSchedule(schedule, nil)
		if err != nil {
			return fmt.Errorf("%w schedule of %s: %w", ErrInvalid, key, err)
		}
		triggers = []trigger.Trigger{{Schedule: parsed}}
	}
	register(j.Func, fn)
	return e.Ensure(ctx, j, triggers...)
}

// Reschedule is [Scheduler.Reschedule].
func (e Editor) Reschedule(ctx context.Context, old job.Key, t trigger.Trigger) error {
	return e.To.Apply(ctx, rescheduling(old, t))
}

// Unschedule is [Scheduler.Unschedule].
func (e Editor) Unschedule(ctx context.Context, key job.Key) error {
	return e.To.Apply(ctx, Change{RemoveTriggers: []job.Key{key}})
}

// Remove is [Scheduler.Remove].
func (e Editor) Remove(ctx context.Context, key job.Key) error {
	return e.To.Apply(ctx, Change{RemoveJobs: []job.Key{key}})
}

func scheduling(j job.Job, triggers []trigger.Trigger) Change {
	return Change{Definitions: Definitions{Jobs: []job.Job{j}, Triggers: triggers}}
}

func ensuring(j job.Job, triggers []trigger.Trigger) Change {
	change := scheduling(j, triggers)
	change.Existing = Declare
	return change
}

func rescheduling(old job.Key, t trigger.Trigger) Change {
	return Change{Definitions: Definitions{Triggers: []trigger.Trigger{t}}, InPlaceOf: old}
}
