package series

import (
	"time"

	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A calendarDay is a time in which no calendar of a chain changes its date or its
// zone's offset.
type calendarDay struct {
	end      Instant
	excluded bool // as a whole, by its date
	kind     dayKind
}

// Two days of one dayKind, unless excluded by date, have the same times excluded.
type dayKind struct {
	offsets     uint32 // stands for the offsets of all the calendars' zones
	cronMatches uint32 // a bit for each calendar whose expression matches the date
}

// calendarDays finds the days of a chain, in order of time.
type calendarDays struct {
	calendars  []calendarPosition
	offsets    [MaxChain]int32
	offsetsID  uint32
	offsetsIDs map[[MaxChain]int32]uint32
}

// A calendarPosition keeps what one calendar said about the latest day asked for.
type calendarPosition struct {
	*Calendar
	span            wall.Span
	dates, cronDays monthCache
}

func newCalendarDays(chain Chain) *calendarDays {
	d := &calendarDays{offsetsIDs: map[[MaxChain]int32]uint32{}}
	for c := chain.head; c != nil; c = c.next {
		d.calendars = append(d.calendars, calendarPosition{
			Calendar: c,
			dates:    monthCache{daysIn: c.closedDays},
			cronDays: monthCache{daysIn: c.Cron.Days},
		})
	}
	return d
}

// at returns the day of an instant, which is not before the one last asked for.
func (d *calendarDays) at(instant Instant) calendarDay {
	var day calendarDay
	now, end := instant.unix(), Horizon.unix()
	for i := range d.calendars {
		c := &d.calendars[i]
		if now >= c.span.End {
			c.span = wall.SpanAt(c.Zone, now)
			d.setOffset(i, c.span.Offset)
		}
		today := wall.Midnight(now + c.span.Offset)
		end = min(end, today+wall.Day-c.span.Offset, c.span.End)
		if c.dates.has(today) {
			day.excluded = true
		}
		if c.Cron != nil && c.cronDays.has(today) {
			day.kind.cronMatches |= 1 << i
		}
	}
	day.end, day.kind.offsets = unixInstant(end), d.offsetsID
	return day
}

func (d *calendarDays) setOffset(calendar int, offset int64) {
	d.offsets[calendar] = int32(offset)
	id, known := d.offsetsIDs[d.offsets]
	if !known {
		id = uint32(len(d.offsetsIDs))
		d.offsetsIDs[d.offsets] = id
	}
	d.offsetsID = id
}

// A monthCache answers for single days from a set that is worked out by the month.
type monthCache struct {
	daysIn     func(year int, month time.Month) uint32 // a bit for each day, from bit 1
	start, end int64                                   // of the month last asked for, in wall time
	days       uint32
}

// has reports whether the set has the day that starts at a wall time.
func (c *monthCache) has(midnight int64) bool {
	if midnight < c.start || midnight >= c.end {
		year, month, day := wall.Date(midnight).Date()
		c.start = midnight - int64(day-1)*wall.Day
		c.end = c.start + int64(wall.DaysIn(year, month))*wall.Day
		c.days = c.daysIn(year, month)
	}
	return c.days>>(1+(midnight-c.start)/wall.Day)&1 != 0
}
