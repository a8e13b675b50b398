package series

import "iter"

// A rewinder is a schedule whose slots depend on its origin.
type rewinder interface {
	// rewind returns an origin with the same slots, and those before them back to from.
	rewind(origin, from Instant) Instant
}

func (d Interval) rewind(origin, from Instant) Instant {
	return origin - ((origin-from)/Instant(d)+1)*Instant(d)
}

func (p Period) rewind(origin, from Instant) Instant {
	periods := int64(origin.Sub(from)/p.Mean) + 2
	if p.Months != 0 { // by whole leap cycles, so that the day of the month is the same
		cycle := int64(48 / gcd(48, Instant(p.Months)))
		periods += cycle - periods%cycle
	}
	return p.slot(origin, -periods)
}

func (Once) rewind(origin, _ Instant) Instant { return origin }

// Between yields the included slots from from to before until, of a trigger whose
// cursor is c. If it names no start, they include those from before it was added.
func (s Series) Between(c Cursor, from, until Instant) iter.Seq[Instant] {
	origin, limit := c.Origin, until-1
	if c.Slot == 0 && c.Previous != 0 { // it has used up its times
		limit = min(limit, c.Previous)
	}
	if s.End != 0 {
		limit = min(limit, s.End)
	}
	if s.FromEnd { // its slots follow from its runs
		limit = 0
	}
	since := from
	if s.Roll != NoRoll { // earlier slots may have been moved into the time
		since = max(1, from-longestRoll)
	}
	if s.Start == 0 && since < origin {
		origin = since
		if schedule, ok := s.Schedule.(rewinder); ok {
			origin = schedule.rewind(c.Origin, since)
		}
	}
	return func(yield func(Instant) bool) {
		slot := s.slot(origin, max(from, s.earliest(origin)), limit)
		for slot != 0 && yield(slot) {
			slot = s.slot(origin, slot+1, limit)
		}
	}
}

// HasSlotIn reports whether a trigger whose cursor is c has had, or will have, a
// slot later than after and no later than through.
func (s Series) HasSlotIn(c Cursor, after, through Instant) bool {
	switch {
	case c.Slot != 0 && c.Slot <= through && c.Slot > after:
		return true
	case c.Previous > after && c.Previous <= through:
		return true
	case s.FromEnd: // it has no others
		return false
	case c.Slot == 0:
		through = min(through, c.Previous)
	}
	if c.Previous == 0 || c.Previous > through { // then those from before it was added count, as for a backfill
		for range s.Between(c, after+1, min(through+1, c.Origin)) {
			return true
		}
	}
	slot := s.slot(c.Origin, max(after+1, s.earliest(c.Origin)), through)
	return slot != 0 && (slot <= c.Previous || slot >= c.Slot) && (s.End == 0 || slot <= s.End)
}
