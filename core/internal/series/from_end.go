package series

import "time"

// Rest returns the cursor of a FromEnd series whose run ended at end. Its slot is
// the first included instant once the interval is over, and never comes forward.
func (s Series) Rest(c Cursor, end Instant) Cursor {
	c.Origin = max(c.Origin, end.Add(time.Duration(s.Interval)))
	return s.Seek(c, c.Origin)
}

// fireFromEnd is Fire for the one slot that is owed, however late it is. The next
// cursor is that after a run which takes no time.
func (s *Series) fireFromEnd(c Cursor, now Instant) Advance {
	late := s.Misfire != CatchUp && now.Sub(s.due(c.Origin, c.Slot)) > s.MisfireThreshold
	if late && (s.Misfire == Skip || !s.mayStartLate(now)) {
		return s.dropFromEnd(c, now)
	}
	c.Previous = c.Slot
	c.countFire()
	return Advance{Slot: c.Slot, Next: s.Rest(c, max(now, c.Slot))}
}

// dropFromEnd drops the slot. The next is a whole number of intervals later, and after now.
func (s *Series) dropFromEnd(c Cursor, now Instant) Advance {
	c.Origin, c.Previous = s.Interval.first(c.Slot, now+1), c.Slot
	return Advance{Missed: 1, FirstMissed: c.Slot, Next: s.Seek(c, c.Origin)}
}
