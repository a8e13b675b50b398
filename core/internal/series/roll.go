package series

import "github.com/belfry-scheduler/belfry/internal/wall"

// A Roll says where a slot goes if it is on a day that a calendar excludes as a
// whole, which is called closed.
type Roll uint8

// The rolls. A slot goes to the nearest open day in that direction, and keeps its time of day.
const (
	NoRoll Roll = iota
	RollPrevious
	RollNext
	RollNextInMonth // RollNext, or RollPrevious if that would leave the month
)

const (
	// maxRollDays is the furthest that a slot moves. If that is not enough, it is skipped.
	maxRollDays = 366
	longestRoll = (maxRollDays + 1) * oneDay
	// maxFutileMoves is how many times a search lands in excluded hours before it
	// settles for the slots that stay where they are.
	maxFutileMoves = 1000
)

// The directions in which a slot moves.
const (
	back    = -1
	forward = 1
)

// A rolled is a slot after its move, and the schedule's slot that it came from.
type rolled struct{ slot, source Instant }

// A roller moves the slots of one series.
type roller struct {
	Series
	origin  Instant
	clock   wall.Clock
	closure extent // the closed days that were last met
}

func (s *Series) roller(origin Instant) roller {
	return roller{Series: *s, origin: origin, clock: wall.Clock{Zone: s.clockZone()}}
}

// rolledSlot returns the first included slot from from to limit, after the moves, or the zero value.
//
// Moves do not keep the order: Saturday 09:00 may go before Friday 17:00. So it
// goes through all of the schedule's slots that could land in the time, a run of
// those that move alike at a time.
func (s *Series) rolledSlot(origin, from, limit Instant) (best rolled) {
	limit = min(limit, calendarEnd-1)
	if from > limit {
		return best
	}
	r := s.roller(origin)
	next, last := max(r.reach(from, back), r.firstSource()), r.lastSource(limit)
	for futile := 0; futile < maxFutileMoves; {
		source := s.Schedule.first(origin, next)
		if source > last {
			return best
		}
		m := r.move(source)
		next = source + m.alike
		if m.to == 0 || m.to > limit {
			continue
		}
		if m.to < from {
			next = min(next, source+m.timeUntil(from))
			continue
		}
		excluded, until := s.Calendars.stretch(m.to)
		switch {
		case excluded:
			next = min(next, source+m.timeUntil(until))
			futile++
		case m.to != best.slot:
			best, limit, last = rolled{m.to, source}, m.to, r.lastSource(m.to)
		case m.to == source: // a slot that was there anyway has not been moved
			best.source = source
		}
	}
	slot := s.Calendars.firstIncluded(s.Schedule, origin, max(from, origin), limit)
	if slot != 0 {
		return rolled{slot, slot}
	}
	return best
}

// firstSource returns the time from which the schedule's slots are the trigger's.
// A trigger that names no start also has those that move to after it was added.
func (r *roller) firstSource() Instant {
	_, countsFromOrigin := r.Schedule.(rewinder)
	switch {
	case r.SkipOrigin:
		return r.origin + 1
	case countsFromOrigin:
		return r.origin
	}
	return max(r.Start, 1)
}

// lastSource returns the time after which none of the trigger's slots lands by limit.
func (r *roller) lastSource(limit Instant) Instant {
	last := calendarEnd - 1
	if limit < last {
		last = min(last, r.reach(limit, forward))
	}
	if r.End != 0 {
		last = min(last, r.End)
	}
	return last
}

// reach returns a time, in one direction from at, such that no slot beyond it moves
// as far as at. None gets past 24 open hours in which the clocks do not change.
func (r *roller) reach(at Instant, direction int) Instant {
	if r.Roll == RollPrevious && direction == back || r.Roll == RollNext && direction == forward {
		return at
	}
	edge, openFrom := at, at
	for 0 < edge && edge < calendarEnd && max(edge-at, at-edge) < longestRoll {
		closed, day := r.Calendars.dayAt(edge)
		edge = day.end
		if direction == back {
			edge = day.start - 1
		}
		if closed {
			openFrom = edge
		}
		open := extent{min(edge, openFrom), max(edge, openFrom)}
		if open.end-open.start >= oneDay && wall.SpanAt(r.clock.Zone, open.end.unix()).Start <= (open.start-oneDay).unix() {
			return openFrom + Instant(direction)*oneDay
		}
		if open.end-open.start >= 2*oneDay {
			break
		}
	}
	return edge
}

// A move is where a slot goes. The slots that follow it by less than alike move just as far.
type move struct {
	to      Instant // 0 if it finds no open day
	alike   Instant
	skipped bool // the clocks skip their times of day there, so all go to the same instant
}

// timeUntil returns how much later than m's a slot must be to land at a later time.
func (m move) timeUntil(at Instant) Instant {
	if m.skipped {
		return m.alike
	}
	return at - m.to
}

func (r *roller) move(slot Instant) move {
	closed, day := r.Calendars.dayAt(slot)
	if !closed {
		return move{to: slot, alike: day.end - slot}
	}
	shown := r.wallTimeOf(r.origin, slot)
	alike := min(day.end-slot, shown.steady)
	if r.Roll == RollPrevious {
		return r.walk(shown, back, alike)
	}
	m := r.walk(shown, forward, alike)
	if r.Roll == RollNextInMonth && (m.to == 0 || r.Calendars.monthAt(m.to).first != r.Calendars.monthAt(slot).first) {
		return r.walk(shown, back, m.alike)
	}
	return m
}

// walk finds the nearest day in a direction on which the time of day in shown is open.
func (r *roller) walk(shown wallTime, direction int, alike Instant) move {
	for days := 1; days <= maxRollDays; days++ {
		at := shown.on(&r.clock, direction*days)
		if at <= 0 {
			break
		}
		span := wall.SpanAt(r.clock.Zone, at.unix())
		closed, day := r.Calendars.dayAt(at)
		alike = min(alike, day.end-at, unixInstant(span.End)-at)
		skipped := at.unix() + span.Offset - (shown.wall + int64(direction*days)*wall.Day)
		if skipped > 0 {
			at -= shown.fraction
			alike = min(alike, Instant(skipped)*second-shown.fraction)
		}
		if !closed {
			return move{at, alike, skipped > 0}
		}
		days += r.daysToPass(at, direction)
	}
	return move{alike: alike}
}

// daysToPass returns how many days beyond a closed time are well within the same
// closure. It keeps the cost of a long closure from growing with its square.
func (r *roller) daysToPass(at Instant, direction int) int {
	if at < r.closure.start || at >= r.closure.end {
		r.closure = r.Calendars.closureAt(at)
	}
	left := r.closure.end - at
	if direction == back {
		left = at - r.closure.start
	}
	return max(0, int(left/oneDay)-2)
}

// closureAt returns the closed days around an instant that is on one, as far as a slot can move.
func (c Chain) closureAt(at Instant) extent {
	_, closure := c.dayAt(at)
	for closure.start > max(0, at-longestRoll) {
		closed, day := c.dayAt(closure.start - 1)
		if !closed {
			break
		}
		closure.start = day.start
	}
	for closure.end < at+longestRoll {
		closed, day := c.dayAt(closure.end)
		if !closed {
			break
		}
		closure.end = day.end
	}
	return closure
}

// MovedFrom returns where the schedule has a slot that Roll has moved, or else 0.
// Of several that have landed together, it is the first.
func (s Series) MovedFrom(c Cursor, slot Instant) Instant {
	source := s.sourceOf(c.Origin, slot)
	if source != slot {
		return source
	}
	return 0
}

func (s *Series) sourceOf(origin, slot Instant) Instant {
	if s.Roll == NoRoll || slot == 0 {
		return slot
	}
	found := s.rolledSlot(origin, slot, slot)
	if found.slot != 0 {
		return found.source
	}
	return slot
}

// Counterpart returns the time that s gives to what was a slot of old, which is the
// same trigger before an edit of its calendar, its Roll or its Workdays. It is 0 if
// there is none, or if the slot has merged with another.
func (s Series) Counterpart(old Series, c Cursor, slot Instant) Instant {
	switch {
	case slot == 0:
		return 0
	case s.Workdays != 0 && old.Workdays != 0:
		return s.workdayCounterpart(&old, c.Origin, slot)
	}
	source := old.sourceOf(c.Origin, slot)
	if s.Roll == NoRoll {
		return source
	}
	r := s.roller(c.Origin)
	moved := r.move(source).to
	if s.sourceOf(c.Origin, moved) != source {
		return 0
	}
	return moved
}

// Loses reports whether one of the schedule's slots comes to no fire, moved or not.
func (s Series) Loses(c Cursor, slot Instant) bool {
	if s.Roll != NoRoll {
		r := s.roller(c.Origin)
		slot = r.move(slot).to
	}
	tooEarly := s.Start != 0 && slot < s.earliest(c.Origin)
	return slot == 0 || tooEarly || s.End != 0 && slot > s.End || s.Calendars.excludes(slot)
}
