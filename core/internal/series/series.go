package series

import (
	"math"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A Cursor is how far a trigger has come.
type Cursor struct {
	// Origin is where the slots count from.
	Origin Instant `json:"origin,omitzero"`
	// Slot is the next slot, or 0 if the trigger has ended.
	Slot Instant `json:"slot,omitzero"`
	// Previous is the latest slot that was run or dropped. None up to it comes again.
	Previous Instant `json:"previous,omitzero"`
	// Fired counts the fires since Origin.
	Fired int32 `json:"fired,omitzero"`
	// Times is the limit of fires since Origin, or 0. It differs from the
	// trigger's once a misfire policy has restarted the series.
	Times int32 `json:"times,omitzero"`
}

func (c *Cursor) countFire() {
	if c.Fired < math.MaxInt32 {
		c.Fired++
	}
}

// A Series is the timing rules of a valid trigger. Its methods are pure.
type Series struct {
	Schedule  Schedule
	Calendars Chain
	Workdays  Workdays

	// The slots count from Start or, with FromNow, from Delay after the trigger is
	// added if that is later.
	Start   Instant
	Delay   time.Duration
	FromNow bool
	// SkipOrigin says that the time which the slots count from is not itself one.
	SkipOrigin bool
	// FromEnd says that there is one slot at a time, Interval after a run's end. The
	// Schedule is then [AnyInstant]. See [Series.Rest].
	FromEnd bool
	// Roll moves the slots that are on closed days. Like Workdays, with which it is
	// never set, it needs Calendars.
	Roll Roll
	// RollsBeforeOrigin lets Roll move a slot to before the time that it counts from.
	RollsBeforeOrigin bool

	Misfire          Policy
	MisfireThreshold time.Duration

	// End is the latest slot, and Times the number of fires. Zero is no limit.
	End   Instant
	Times int32
	// Interval is set for a simple trigger, whose Times counts slots and not runs, and
	// with FromEnd.
	Interval Interval

	Jitter time.Duration
	Key    job.Key // seeds the jitter
}

// Begin returns the cursor of a trigger that is added now. Earlier slots are not
// owed, unless the series starts within the misfire threshold.
func (s Series) Begin(now Instant) Cursor {
	c := Cursor{Origin: s.Start, Times: s.Times}
	if s.FromNow {
		c.Origin = max(s.Start, now.Add(s.Delay))
	}
	from := now
	if now.Sub(c.Origin) <= s.MisfireThreshold {
		from = min(now, c.Origin)
	}
	c.Slot = s.seek(&c, from)
	return c
}

// Seek moves the cursor, either way, to the first included slot that is at or
// after from and after c.Previous. It can revive a cursor that a calendar ended.
func (s Series) Seek(c Cursor, from Instant) Cursor {
	c.Slot = s.seek(&c, from)
	return c
}

// Rewind has a cursor that has passed later slots go on from now, as the clock was wrong then.
func (s Series) Rewind(c Cursor, now Instant) Cursor {
	c.Previous = now
	if !s.FromEnd {
		return s.Seek(c, now)
	}
	c.Origin = now
	if c.Slot == 0 { // its run is going
		return c
	}
	return s.Rest(c, now)
}

func (s *Series) seek(c *Cursor, from Instant) Instant {
	return s.slot(c.Origin, max(from, s.earliest(c.Origin), c.Previous+1), s.limit(c))
}

// earliest returns the first instant that a slot may have.
func (s *Series) earliest(origin Instant) Instant {
	switch {
	case s.SkipOrigin:
		return origin + 1
	case s.RollsBeforeOrigin:
		return max(1, origin-longestRoll)
	}
	return origin
}

// limit returns the latest instant that a slot may have.
func (s *Series) limit(c *Cursor) Instant {
	limit := Horizon - 1
	if s.End != 0 {
		limit = s.End
	}
	if c.Times == 0 {
		return limit
	}
	if c.Fired >= c.Times {
		return 0
	}
	interval, repeats := Instant(s.Interval), Instant(c.Times-1)
	if interval != 0 && !s.FromEnd && repeats <= (limit-c.Origin)/interval {
		return c.Origin + repeats*interval
	}
	return limit
}

// slot returns the first included slot from from to limit, or 0.
func (s *Series) slot(origin, from, limit Instant) Instant {
	if s.Calendars.head != nil {
		return s.calendarSlot(origin, from, limit)
	}
	if from > limit {
		return 0
	}
	slot := s.Schedule.first(origin, from)
	if slot <= limit {
		return slot
	}
	return 0
}

func (s *Series) calendarSlot(origin, from, limit Instant) Instant {
	switch {
	case s.Roll != NoRoll:
		return s.rolledSlot(origin, from, limit).slot
	case s.Workdays != 0:
		return s.workdaySlot(origin, from, limit)
	}
	return s.Calendars.firstIncluded(s.Schedule, origin, from, limit)
}

// advancePast moves the cursor to the slot after the given one.
func (s *Series) advancePast(c *Cursor, slot Instant) {
	c.Previous = slot
	c.Slot = s.slot(c.Origin, slot+1, s.limit(c))
}

// MovedByCalendar reports whether a calendar excludes a slot, from now on, that
// would have come before c.Slot. With Roll or Workdays that is expected, so it reports false.
func (s Series) MovedByCalendar(c Cursor, now Instant) bool {
	if s.Calendars.head == nil || s.Roll != NoRoll || s.Workdays != 0 {
		return false
	}
	plain := s
	plain.Calendars = Chain{}
	slot := plain.seek(&c, now)
	return slot != 0 && (c.Slot == 0 || slot < c.Slot) && s.Calendars.excludes(slot)
}
