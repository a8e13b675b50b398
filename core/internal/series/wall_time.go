package series

import (
	"time"

	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A zoned schedule has its slots at times of day in a zone.
type zoned interface{ zone() *time.Location }

func (c Cron) zone() *time.Location   { return c.Expr.Zone() }
func (p Period) zone() *time.Location { return p.Zone }
func (w Window) zone() *time.Location { return w.Zone }

// clockZone returns the zone in which a slot keeps its time of day when it goes to another day.
func (s *Series) clockZone() *time.Location {
	if schedule, ok := s.Schedule.(zoned); ok {
		return schedule.zone()
	}
	return s.Calendars.zone()
}

// A wallTime is what the clock shows at a slot.
type wallTime struct {
	wall     int64
	fraction Instant // of a second
	steady   Instant // how long from the slot on the clock runs evenly
}

// on returns the instant that has the same time of day, some days later.
func (w wallTime) on(clock *wall.Clock, days int) Instant {
	return unixInstant(clock.Instant(w.wall+int64(days)*wall.Day)) + w.fraction
}

// wallTimeOf returns a slot's wall time or, if it stands in for a time that the clocks skipped, that time.
func (s *Series) wallTimeOf(origin, slot Instant) wallTime {
	zone := s.clockZone()
	span := wall.SpanAt(zone, slot.unix())
	w := wallTime{slot.unix() + span.Offset, slot % second, unixInstant(span.End) - slot}
	if _, ok := s.Schedule.(zoned); !ok || slot.unix() != span.Start {
		return w
	}
	gap := span.Offset - wall.SpanAt(zone, span.Start-1).Offset
	later := s.Schedule.first(origin, slot+oneDay-Instant(max(gap, 0))*second)
	if gap <= 0 || later >= Horizon {
		return w
	}
	// A later day that has slots has them at the same times, and shows which this is.
	clock := wall.Clock{Zone: zone}
	days := int((wall.Midnight(wall.Of(later.Time().In(zone))) - wall.Midnight(w.wall-gap)) / wall.Day)
	gapStart, gapEnd := wallTime{wall: w.wall - gap}.on(&clock, days), w.on(&clock, days)
	meant := s.Schedule.first(origin, gapStart)
	if meant < gapEnd && s.Schedule.first(origin, gapEnd) != gapEnd {
		w.wall, w.steady = w.wall-(gapEnd-meant).unix(), 1
	}
	return w
}
