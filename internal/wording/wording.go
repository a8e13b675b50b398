// Package wording puts a scheduler's rows, runs, effects and status into words,
// once, for both the command line and the console.
//
// It chooses no colours and reads no clock. What it returns holds no secrets, but
// may hold control characters: whoever prints it removes those.
package wording

import (
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A Tone is how text should stand out. The words say the same without it.
type Tone int

// The tones.
const (
	Plain   Tone = iota
	Quiet        // of little interest
	Notable      // unusual, and no cause for worry
	Good
	Busy
	Warning
	Bad
)

// A Phrase is text with its tone.
type Phrase struct {
	Text string
	Tone Tone
}

// Key spells a key as people type it: without the default group.
func Key(key job.Key) string { return string(key.Canonical()) }

// Target names what is paused, resumed or removed, with its key as [Key] spells it.
func Target(t job.Target) string {
	switch {
	case t.Trigger != "":
		return "trigger " + Key(t.Trigger)
	case t.Job != "":
		return "job " + Key(t.Job)
	}
	return t.String()
}

// A Clock is the reader's time and zone.
type Clock struct {
	Now  time.Time
	Zone *time.Location
	// Dated has every time written with its date, for text that may be read later.
	Dated bool
}

// Time writes t with as much of its date as tells it from today.
func (c Clock) Time(t time.Time) string {
	t, now := t.In(c.Zone), c.Now.In(c.Zone)
	switch {
	case c.Dated:
		return t.Format(time.DateTime)
	case t.YearDay() == now.YearDay() && t.Year() == now.Year():
		return t.Format(time.TimeOnly)
	case t.Sub(now).Abs() < 6*24*time.Hour:
		return t.Format("Mon 15:04")
	}
	return t.Format(time.DateOnly)
}

// FullTime writes t with its weekday and zone, for lists that cross days and
// changes of daylight saving.
func FullTime(t time.Time) string { return t.Format("Mon 2006-01-02 15:04:05 MST") }

// Pause says what is paused, from when, until when, by whom and why.
func Pause(p *core.Pause, clock Clock) string {
	return Target(p.Target) + " is paused " + PauseSpan(p, clock)
}

// PauseSpan says from when and until when a pause holds, and who asked for it and why.
func PauseSpan(p *core.Pause, clock Clock) string {
	text := "since " + clock.Time(p.Since)
	if !p.Until.IsZero() {
		text += ", until " + clock.Time(p.Until)
	}
	return joinNonEmpty(", ", text, pausedBy(p))
}

// pausedBy says who paused something and why, as in "by ann: disk swap", as far as that is known.
func pausedBy(p *core.Pause) string {
	if p.User == "" {
		return p.Reason
	}
	return joinNonEmpty(": ", "by "+p.User, p.Reason)
}
