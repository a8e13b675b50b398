package series

import (
	"math/bits"
	"time"

	"github.com/belfry-scheduler/belfry/internal/wall"
)

// Workdays is a set of places among the open days of a month: 1 is the first, and
// -1 the last. The zero value is empty.
type Workdays uint64

// MaxWorkday is the furthest place from either end of a month.
const MaxWorkday = 31

// Workday returns the set of one place.
func Workday(place int) Workdays { return 1 << (MaxWorkday + place) }

// Has reports whether a place is in the set.
func (w Workdays) Has(place int) bool { return w&Workday(place) != 0 }

// among returns those of a month's open days that have one of the places.
func (w Workdays) among(open uint32) (picked uint32) {
	total := bits.OnesCount32(open)
	for place := 1; open != 0; place++ {
		day := open & -open
		if w.Has(place) || w.Has(place-total-1) {
			picked |= day
		}
		open &^= day
	}
	return picked
}

// A workMonth is the month that an instant is in, by a chain's calendars.
type workMonth struct {
	clock wall.Clock
	first int64  // the wall time at which it starts
	today int    // the instant's day, from 1
	days  int    // how many it has
	open  uint32 // a bit for each day that no calendar closes, from bit 1
}

func (c Chain) monthAt(at Instant) workMonth {
	zone := c.zone()
	year, month, today := at.Time().In(zone).Date()
	m := workMonth{
		clock: wall.Clock{Zone: zone}, first: time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Unix(),
		today: today, days: wall.DaysIn(year, month),
	}
	m.open = (1<<m.days - 1) << 1
	for calendar := c.head; calendar != nil; calendar = calendar.next {
		m.open &^= calendar.closedDays(year, month)
	}
	return m
}

// start returns when a day of the month begins. The day after its last is the next month's first.
func (m *workMonth) start(day int) Instant {
	return unixInstant(m.clock.Instant(m.first + int64(day-1)*wall.Day))
}

// workdaySlot returns the first included slot from from to limit that is on one of Workdays, or 0.
func (s *Series) workdaySlot(origin, from, limit Instant) Instant {
	for {
		slot := s.Calendars.firstIncluded(s.Schedule, origin, from, limit)
		if slot == 0 {
			return 0
		}
		month := s.Calendars.monthAt(slot)
		wait := bits.TrailingZeros32(s.Workdays.among(month.open) >> month.today)
		if wait == 0 {
			return slot
		}
		from = max(slot+1, month.start(min(month.today+wait, month.days+1)))
	}
}

// workdayCounterpart returns where s has the slot that old has on the same working day of the month, or 0.
func (s *Series) workdayCounterpart(old *Series, origin, slot Instant) Instant {
	before, after := old.Calendars.monthAt(slot), s.Calendars.monthAt(slot)
	today := uint32(1) << before.today
	fromStart := bits.OnesCount32(before.open&(today-1)) + 1
	fromEnd := fromStart - bits.OnesCount32(before.open) - 1
	day := (old.Workdays & s.Workdays & (Workday(fromStart) | Workday(fromEnd))).among(after.open)
	switch {
	case before.open&today == 0 || day == 0:
		return 0
	case day&today != 0:
		return slot
	}
	clock := wall.Clock{Zone: s.clockZone()}
	moved := s.wallTimeOf(origin, slot).on(&clock, bits.TrailingZeros32(day)-before.today)
	return s.workdaySlot(origin, max(moved, origin), moved)
}
