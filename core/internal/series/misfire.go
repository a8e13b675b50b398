package series

// A Policy says what follows a misfire. Each of Quartz's instructions comes to one of these.
type Policy uint8

// The policies. The two that restart the series are for simple triggers only.
const (
	FireOnce         Policy = iota // run once for all the slots missed
	Skip                           // run for none
	CatchUp                        // run for each
	RestartExisting                // start again now, with every fire that has not run
	RestartRemaining               // start again now, less the fires missed
)

// misfire applies any policy but CatchUp to the slots that are due.
func (s *Series) misfire(c Cursor, now Instant) Advance {
	advance := s.Drop(c, now)
	if s.Misfire == Skip {
		return advance
	}
	latest := advance.Next.Previous
	if s.Misfire != FireOnce {
		advance.Next = s.restart(c, now)
	}
	if s.mayStartLate(now) {
		advance.Slot = latest
		advance.Next.countFire()
		advance.Missed--
		if advance.Missed == 0 {
			advance.FirstMissed = 0
		}
	}
	s.advancePast(&advance.Next, advance.Next.Previous)
	return advance
}

// mayStartLate reports whether a misfire may start a run now.
func (s *Series) mayStartLate(now Instant) bool {
	return (s.End == 0 || now <= s.End) && !s.Calendars.excludes(now)
}

// restart returns the cursor of an interval that begins again with a slot at now.
func (s *Series) restart(c Cursor, now Instant) Cursor {
	left := int64(c.Times - c.Fired)
	if s.Misfire == RestartRemaining {
		left -= s.Schedule.count(c.Origin, c.Slot, now) - 1
	}
	restarted := Cursor{Origin: now, Previous: now}
	if c.Times != 0 {
		restarted.Times = int32(max(left, 1))
	}
	return restarted
}
