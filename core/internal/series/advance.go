package series

import "math"

// An Advance is what came of a trigger's due slots.
type Advance struct {
	// Slot is the scheduled time of the run to start, or 0 for none. After a
	// misfire it is the latest slot missed.
	Slot Instant
	// Missed counts the slots dropped. Slot is not among them.
	Missed int
	// FirstMissed is the earliest of them.
	FirstMissed Instant
	// Capped means that at least Missed slots were dropped.
	Capped bool
	Next   Cursor
}

// Fire fires the cursor's slot at now: by the misfire policy if that is too late,
// and otherwise as on time, even if the slot is not yet due.
func (s Series) Fire(c Cursor, now Instant) (advance Advance) {
	advance.Slot, advance.Next = c.Slot, c
	if c.Slot == 0 {
		return advance
	}
	if s.FromEnd {
		return s.fireFromEnd(c, now)
	}
	advance.Next.countFire()
	s.advancePast(&advance.Next, c.Slot)

	// Lateness counts from the jittered time, so that jitter causes no misfire.
	late, next := now.Sub(s.due(c.Origin, c.Slot)), advance.Next.Slot
	overtaken := next != 0 && late >= next.Sub(c.Slot) && s.due(c.Origin, next) <= now
	if s.Misfire != CatchUp && (overtaken || late > s.MisfireThreshold) {
		return s.misfire(c, now)
	}
	return advance
}

// Drop drops every slot that is due by now, and runs none.
func (s Series) Drop(c Cursor, now Instant) Advance {
	if c.Slot == 0 || s.Due(c) > now {
		return Advance{Next: c}
	}
	if s.FromEnd {
		return s.dropFromEnd(c, now)
	}
	latest := s.latest(c, min(now, s.limit(&c)))
	if s.due(c.Origin, latest) > now {
		// Jitter stops short of the following slot, so all before this one are due.
		latest = s.latest(c, latest-1)
	}
	missed, capped := s.count(c, latest)
	advance := Advance{Missed: int(min(missed, math.MaxInt)), FirstMissed: c.Slot, Capped: capped || missed > math.MaxInt, Next: c}
	s.advancePast(&advance.Next, latest)
	return advance
}

// SkipNext drops the next slot, whether or not it is due.
func (s Series) SkipNext(c Cursor) Advance {
	if c.Slot == 0 {
		return Advance{Next: c}
	}
	if s.FromEnd {
		return s.dropFromEnd(c, c.Slot)
	}
	advance := Advance{Missed: 1, FirstMissed: c.Slot, Next: c}
	s.advancePast(&advance.Next, c.Slot)
	return advance
}

// latest returns the last included slot from c.Slot to through. Schedules only
// search forwards, so it halves the time in which a later slot could still be.
func (s *Series) latest(c Cursor, through Instant) Instant {
	latest := c.Slot
	for {
		next := s.slot(c.Origin, latest+1, through)
		if next == 0 {
			return latest
		}
		latest = next
		middle := latest + (through-latest)/2
		next = s.slot(c.Origin, middle, through)
		if next != 0 {
			latest = next
		} else {
			through = middle
		}
	}
}

// Under a calendar, slots are counted one included stretch at a time. Counting
// stops once it has passed both of these.
const (
	countedSlots     = 1000
	countedStretches = 64 // more than a year of working weeks
)

// count returns the number of included slots from c.Slot to through.
func (s *Series) count(c Cursor, through Instant) (n int64, capped bool) {
	for slot, stretches := c.Slot, 0; slot != 0; stretches++ {
		if n > countedSlots && stretches > countedStretches {
			return n, true
		}
		slots, until := s.countStretch(c.Origin, slot, through)
		n += slots
		slot = s.slot(c.Origin, until, through)
	}
	return n, false
}

// countStretch counts slot and those that follow it as the schedule has them, before until.
func (s *Series) countStretch(origin, slot, through Instant) (n int64, until Instant) {
	switch {
	case s.Roll != NoRoll: // moved slots may lie between any two
		return 1, slot + 1
	case s.Workdays != 0:
		_, day := s.Calendars.dayAt(slot)
		through = min(through, day.end-1)
	}
	until = s.Calendars.includedUntil(slot+1, through+1)
	return s.Schedule.count(origin, slot, until-1), until
}
