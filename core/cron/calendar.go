package cron

import (
	"time"

	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A calendar reads an expression as stretches of time rather than as fires: it
// covers each second whose wall time matches or, with five fields, each minute.

// CoversUnix reports whether the expression covers a Unix second, as a calendar
// reads it, and returns a later second up to which the answer stays the same.
func (e *Expr) CoversUnix(at int64) (covered bool, until int64) {
	p := e.pattern
	p.seconds = e.coveredSeconds()
	return p.covers(at, wall.SpanAt(e.zone, at))
}

// CoveredSecondsUnix returns seconds that the expression covers in every minute
// from one Unix second up to a later one. Bit 0 is the first second of a minute.
func (e *Expr) CoveredSecondsUnix(at int64) (seconds uint64, until int64) {
	p := e.pattern
	p.seconds = secondField.all()
	span := wall.SpanAt(e.zone, at)
	covered, until := p.covers(at, span)
	if !covered || span.Offset%60 != 0 {
		return 0, until
	}
	return uint64(e.coveredSeconds()), until
}

func (e *Expr) coveredSeconds() set {
	if e.quartz {
		return e.seconds
	}
	return secondField.all()
}

// covers looks no further than the end of the day, however rare a match is.
func (p *pattern) covers(at int64, span wall.Span) (covered bool, until int64) {
	now := at + span.Offset
	midnight := wall.Midnight(now)
	month, day := monthOf(now)
	clock, found := p.nextClock(now - midnight)
	change := midnight + clock
	switch {
	case !found || !p.daysIn(month).has(day):
		change = midnight + wall.Day
	case change == now:
		covered, change = true, p.runEnd(now)
	}
	return covered, min(change-span.Offset, span.End)
}

// Days returns the days of a month on which the expression matches. Bit 1 is the first.
func (e *Expr) Days(year int, month time.Month) uint32 {
	m, _ := monthOf(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Unix())
	return uint32(e.daysIn(m))
}

// Seconds returns the seconds of a minute that the expression matches. Bit 0 is the first.
func (e *Expr) Seconds() uint64 { return uint64(e.seconds) }
