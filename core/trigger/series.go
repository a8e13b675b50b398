package trigger

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// Upcoming returns up to n times at which t would fire if it were added now,
// jitter included. A trigger whose timing is invalid has none.
func (t *Trigger) Upcoming(now time.Time, calendars Chain, n int) []time.Time {
	if t.Schedule == nil || t.validateTiming() != nil {
		return nil
	}
	s := t.Series(t.Key, calendars)
	var times []time.Time
	c := s.Begin(series.InstantOf(now))
	for c.Slot != 0 && len(times) < n {
		times = append(times, s.Due(c).Time())
		c = s.Fire(c, c.Slot).Next
	}
	return times
}

// Series is for belfry's scheduler; programs use [Trigger.Upcoming]. It returns the
// timing rules of a valid trigger. Its key is given, as triggers share definitions.
func (t *Trigger) Series(key job.Key, calendars Chain) (s series.Series) {
	s.Schedule, s.Calendars = t.Schedule, calendars.calendars
	s.Start, s.FromNow = series.InstantOf(t.Start), t.Start.IsZero()
	s.End, s.Times = series.InstantOf(t.End), int32(t.Times)
	s.MisfireThreshold = t.EffectiveMisfireThreshold()
	s.Jitter, s.Key = t.Jitter, key
	if t.Delay != nil {
		s.Delay = *t.Delay
	}
	if t.Misfire != "" {
		s.Misfire = t.policy()
	}
	if calendars != (Chain{}) {
		s.Roll, s.Workdays = rolls[t.Roll].moves, series.Workdays(t.Workday)
	}
	noStart := s.FromNow && t.Delay == nil
	switch schedule := t.Schedule.(type) {
	case interval:
		switch {
		case t.FromEnd:
			s.Schedule, s.Interval, s.FromEnd = series.AnyInstant, schedule.Interval, true
		case t.Workday == 0 && !t.Roll.moves():
			s.Interval = schedule.Interval
		}
		if noStart {
			s.Delay = time.Duration(schedule.Interval)
		}
	case period:
		// It counts from the moment of adding, and not from its first slot, so that
		// months from the 31st do not settle on the 28th.
		s.SkipOrigin = noStart
		if _, skipped := t.skippedStart(); skipped {
			schedule.Skipped = t.StartSkipped
			s.Schedule = schedule.Period
		}
	case once:
		s.FromNow = schedule.boot
		if schedule.boot {
			s.Misfire = series.CatchUp
		} else {
			s.Start, s.RollsBeforeOrigin = schedule.at, s.Roll != series.NoRoll
		}
	}
	return s
}

// policy returns what the trigger's misfire instruction comes to.
func (t *Trigger) policy() series.Policy {
	switch t.Misfire {
	case CatchUp, Ignore:
		return series.CatchUp
	case Skip, DoNothing, NextWithExistingCount, NextWithRemainingCount:
		return series.Skip
	}
	_, simple := t.Schedule.(interval)
	switch {
	case !simple:
		return series.FireOnce
	case t.Misfire == Smart && t.Times == 0:
		return series.Skip
	case t.Misfire == Smart || t.Misfire == NowWithExistingCount:
		return series.RestartExisting
	case t.Misfire == FireNow || t.Misfire == NowWithRemainingCount:
		return series.RestartRemaining
	}
	return series.FireOnce
}
