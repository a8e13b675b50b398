// Package trigger says when jobs fire: schedules, the calendars that exclude times
// from them, and the policies for fires that come too late.
//
// To schedule a job, fill in a [Trigger] with a [Schedule], and perhaps the name
// of a [Calendar]. [Spec], [CalendarSpec] and [ParseSchedule] read the same from text.
// [Trigger.Upcoming] lists the times at which a trigger would fire.
package trigger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// DefaultPriority is the priority of a trigger that sets none.
	DefaultPriority = 5
	// DefaultMisfireThreshold is how late a fire may be, unless its trigger says
	// otherwise, before it is a misfire.
	DefaultMisfireThreshold = 5 * time.Second
)

// A Trigger is when to run a job.
type Trigger struct {
	Key         job.Key `json:"key,omitzero"`
	Job         job.Key `json:"job,omitzero"`
	Description string  `json:"description,omitzero"`

	Schedule Schedule `json:"-"`
	// Start is the earliest slot, and the one that intervals count from. Without
	// it, an interval first fires one interval after the trigger is added.
	Start time.Time `json:"start,omitzero"`
	// StartSkipped is set by [Trigger.ParseStart] if daylight saving skips the time
	// that was meant, which is this much earlier on the clock. Later slots keep to that.
	StartSkipped time.Duration `json:"start_skipped,omitzero"`
	// Delay stands in for a Start that is this long after the trigger is added.
	// With new(time.Duration(0)), an interval fires at once.
	Delay *time.Duration `json:"delay,omitzero"`
	// End is the latest slot. A slot equal to End fires.
	End time.Time `json:"end,omitzero"`
	// Times is how many fires there are in total; zero is no limit. With [Every],
	// slots that are excluded or missed count too, but not with Roll, Workday or FromEnd.
	Times int `json:"times,omitzero"`
	// Calendar names a calendar whose excluded slots are skipped.
	Calendar string `json:"calendar,omitzero"`
	// Workday leaves only the slots on some of the days that Calendar includes,
	// by their place in the month; write Workdays(3).
	Workday WorkdaySet `json:"workday,omitzero"`
	// Jitter delays each fire by less than this. The delay depends only on the key
	// and the slot, and stops short of the next slot, End and any excluded time.
	Jitter time.Duration `json:"jitter,omitzero"`

	// After names the jobs that this one follows: each is "group/name", or a bare
	// name, which is looked for in the job's own group first. See [Trigger.IsStep]
	// and [Trigger.IsGated]. The scheduler hands out full keys.
	After []string `json:"after,omitempty"`
	// When says which results of those jobs let a step run. Empty is [WhenOK].
	When When `json:"when,omitzero"`
	// Wait is how long a gated fire waits before it is missed. Zero is until the next slot is due.
	Wait time.Duration `json:"wait,omitzero"`

	// Priority orders fires that are due together, highest first. Nil is
	// [DefaultPriority]; write new(7).
	Priority *int `json:"priority,omitzero"`
	// Misfire says what follows a fire that is too late. Empty is [FireOnce].
	Misfire Misfire `json:"misfire,omitzero"`
	// MisfireThreshold is how late is too late. Zero is [DefaultMisfireThreshold].
	MisfireThreshold time.Duration `json:"misfire_threshold,omitzero"`

	// Roll moves a slot that is on a day which Calendar excludes. Start, End and
	// history go by the moved time.
	Roll Roll `json:"roll,omitzero"`
	// FromEnd makes [Every] count from the end of the previous run, with its retries
	// and its flow, whatever its outcome.
	FromEnd bool `json:"from_end,omitzero"`

	// Paused makes the trigger start paused.
	Paused bool `json:"paused,omitzero"`
	// Data is handed to every run that the trigger fires, over the job's.
	Data job.Data `json:"data,omitempty"`
	// Source is set when a file owns the trigger.
	Source job.Source `json:"source,omitzero"`
}

// Validate reports the first thing wrong with t. The error wraps [job.ErrInvalid]
// and, unless it is about a key, a [*FieldError].
func (t *Trigger) Validate() error {
	if err := t.Key.Validate(); err != nil {
		return err
	}
	if t.Job != "" && t.Job != t.Key {
		if err := t.Job.Validate(); err != nil {
			return err
		}
	}
	if err := cmp.Or(t.validateAfter(), t.validateTiming()); err != nil {
		return fmt.Errorf("%w trigger %s: %w", job.ErrInvalid, t.Key, err)
	}
	return nil
}

var errNegative = errors.New("it cannot be negative")

func (t *Trigger) validateTiming() error {
	start, end := series.InstantOf(t.Start), series.InstantOf(t.End)
	shot, _ := t.Schedule.(once)
	switch {
	case t.Priority != nil && (*t.Priority < math.MinInt32 || *t.Priority > math.MaxInt32):
		return fieldError("priority", fmt.Errorf("it must be from %d to %d", math.MinInt32, math.MaxInt32))
	case t.IsStep():
		return t.validateStep()
	case t.Schedule == nil:
		return fieldError("schedule", errors.New("there is none"))
	case !start.InRange():
		return fieldError("start", errOutOfRange)
	case t.Delay != nil && (*t.Delay < 0 || *t.Delay > maxInterval):
		return fieldError("delay", errors.New("it must be from 0 to 100 years"))
	case t.Delay != nil && (!t.Start.IsZero() || shot.at != 0):
		return fieldError("delay", errors.New("it cannot be combined with start or at"))
	case !end.InRange() || end == 0 && !t.End.IsZero():
		return fieldError("end", errOutOfRange)
	case end != 0 && end < start:
		return fieldError("end", errors.New("it is before the start"))
	case shot.at > 0 && (shot.at < start || end != 0 && shot.at > end):
		return fieldError("at", errors.New("it is not between the start and the end"))
	case t.Times < 0 || t.Times > math.MaxInt32:
		return fieldError("times", fmt.Errorf("it must be from 1 to %d, or 0 for no limit", math.MaxInt32))
	case t.Jitter < 0:
		return fieldError("jitter", errNegative)
	case t.MisfireThreshold < 0:
		return fieldError("misfire_threshold", errNegative)
	}
	if err := t.Schedule.validate(); err != nil {
		return err
	}
	if err := t.Misfire.validate(t.Schedule); err != nil {
		return fieldError("misfire", err)
	}
	if err := t.validateFromEnd(); err != nil {
		return fieldError("from", err)
	}
	if err := t.validateWorkday(); err != nil {
		return fieldError("workday", err)
	}
	return fieldError("roll", t.validateRoll())
}

// SameTiming reports whether both triggers have the same Schedule, Start, Delay,
// End, Times and FromEnd, so that one can take over the other's progress.
func (t *Trigger) SameTiming(other *Trigger) bool {
	return t.Times == other.Times && t.Start.Equal(other.Start) && t.End.Equal(other.End) &&
		t.FromEnd == other.FromEnd && t.StartSkipped == other.StartSkipped &&
		(t.Delay == other.Delay || t.Delay != nil && other.Delay != nil && *t.Delay == *other.Delay) &&
		(t.Schedule == other.Schedule || reflect.DeepEqual(SpecOf(t.Schedule), SpecOf(other.Schedule)))
}

// EffectivePriority returns Priority, or [DefaultPriority].
func (t *Trigger) EffectivePriority() int {
	if t.Priority == nil {
		return DefaultPriority
	}
	return *t.Priority
}

// EffectiveMisfireThreshold returns MisfireThreshold, or [DefaultMisfireThreshold].
func (t *Trigger) EffectiveMisfireThreshold() time.Duration {
	return cmp.Or(t.MisfireThreshold, DefaultMisfireThreshold)
}

// triggerJSON is a Trigger with its schedule as text.
type triggerJSON struct {
	*triggerFields
	Schedule *Spec `json:"schedule,omitzero"`
}

type triggerFields Trigger

// MarshalJSON writes the trigger with its schedule as a [Spec].
func (t Trigger) MarshalJSON() ([]byte, error) {
	form := triggerJSON{triggerFields: (*triggerFields)(&t)}
	if t.Schedule != nil {
		form.Schedule = new(t.Schedule.spec())
	}
	return json.Marshal(form)
}

// UnmarshalJSON reads what [Trigger.MarshalJSON] writes.
func (t *Trigger) UnmarshalJSON(data []byte) error {
	form := triggerJSON{triggerFields: (*triggerFields)(t)}
	err := json.Unmarshal(data, &form)
	if err == nil && form.Schedule != nil {
		t.Schedule, err = form.Schedule.Parse()
	}
	return err
}
