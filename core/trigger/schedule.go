package trigger

import (
	"errors"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A Schedule is a series of slots: the times at which a trigger is to fire. Make
// one with [Every], [EveryCalendar], [Daily], [Cron], [At] or [AtBoot]. Schedules
// are immutable and comparable.
type Schedule interface {
	// String returns the schedule in short English, such as "every 2s".
	String() string

	slots
	spec() Spec
	validate() error
}

// slots is the arithmetic that each kind of schedule has from package series.
type slots = series.Schedule

// maxInterval is a hundred years, however many leap days they have.
const maxInterval = 100 * 366 * 24 * time.Hour

var (
	errNotPositive = errors.New("the interval must be longer than zero")
	errTooLong     = errors.New("the interval must not be longer than 100 years")
	errOutOfRange  = errors.New("it must be in the years 1970 to 2261")
)

// Every returns a schedule with a fixed elapsed time between slots, like Quartz's
// simple trigger.
func Every(d time.Duration) Schedule { return interval{series.Interval(d)} }

type interval struct{ series.Interval }

func (d interval) String() string { return "every " + d.spec().Every }
func (d interval) spec() Spec     { return Spec{Every: timetext.FormatDuration(time.Duration(d.Interval))} }

func (d interval) validate() error {
	switch {
	case d.Interval <= 0:
		return &FieldError{"every", errNotPositive}
	case time.Duration(d.Interval) > maxInterval:
		return &FieldError{"every", errTooLong}
	}
	return nil
}

// At returns a schedule with one slot.
func At(t time.Time) Schedule { return once{at: series.InstantOf(t)} }

// AtBoot returns a schedule with one slot, at the moment that its trigger begins.
// It never misfires. The scheduler begins it again after each boot of the machine.
func AtBoot() Schedule { return once{boot: true} }

type once struct {
	series.Once
	at   series.Instant
	boot bool
}

func (o once) String() string {
	if o.boot {
		return "at boot"
	}
	t := o.at.Time().In(wall.Local())
	return "once at " + t.Format(time.DateOnly) + " " + strings.TrimSuffix(t.Format(time.TimeOnly), ":00")
}

func (o once) spec() Spec {
	if o.boot {
		return Spec{Cron: rebootWord}
	}
	return Spec{At: o.at.Time().UTC().Format(time.RFC3339Nano)}
}

func (o once) validate() error {
	if !o.boot && (o.at == 0 || !o.at.InRange()) {
		return &FieldError{"at", errOutOfRange}
	}
	return nil
}
