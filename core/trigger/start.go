package trigger

import (
	"time"

	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// asTyped is the zone of a time that was typed with no offset.
var asTyped = time.FixedZone("", 1)

// ParseStart sets Start and StartSkipped from a time as people type it, which is
// in zone unless it has an offset. Set Schedule first.
func (t *Trigger) ParseStart(text string, zone *time.Location) error {
	start, err := timetext.ParseTime(text, asTyped)
	t.Start, t.StartSkipped = start, 0
	if err != nil || start.Location() != asTyped {
		return err
	}
	t.Start = wall.In(start, wall.OrLocal(zone))
	if p, ok := t.Schedule.(period); ok && p.unit >= Day {
		t.StartSkipped = time.Duration(wall.Of(t.Start)-wall.Of(start)) * time.Second
	}
	return nil
}

// FormatStart returns the text that [Trigger.ParseStart] reads in the schedule's
// zone, or the empty text if there is no Start.
func (t *Trigger) FormatStart() string {
	meant, skipped := t.skippedStart()
	switch {
	case t.Start.IsZero():
		return ""
	case skipped:
		return meant.Format("2006-01-02T15:04:05.999999999")
	}
	return t.Start.Format(time.RFC3339Nano)
}

// skippedStart returns, as a time in UTC, the wall time that was meant as the start and
// that daylight saving skipped. There is none if the schedule or its zone has since been changed.
func (t *Trigger) skippedStart() (meant time.Time, ok bool) {
	p, isPeriod := t.Schedule.(period)
	if !isPeriod || t.StartSkipped <= 0 {
		return meant, false
	}
	meant = wall.In(t.Start.In(p.Zone), time.UTC).Add(-t.StartSkipped)
	return meant, wall.In(meant, p.Zone).Equal(t.Start)
}
