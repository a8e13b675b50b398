// Package timetext reads times, dates and durations as people type them, and
// writes them for people to read.
package timetext

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

var (
	// clockSuffix matches the time of day after a date, and its offset from UTC.
	clockSuffix = lazy.Regexp(`(?:T|,? (?:AT )?)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M)?|\d\d? ?[AP]M) ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$`)
	ordinal     = lazy.Regexp(`(\d)(?:ST|ND|RD|TH)\b`)
	separators  = strings.NewReplacer("-", " ", "/", " ", ".", " ", ",", " ")

	dateLayouts = []string{
		"2006 1 2", "20060102", "2 1 2006", "1 2 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2",
	}
	clockLayouts  = []string{"15:04", "15:04:05", "3:04PM", "3:04:05PM", "3PM"}
	offsetLayouts = []string{"Z07:00", "Z0700", "Z07"}
)

// ParseTime reads a date with an optional time of day and offset: RFC 3339,
// "2027-03-01 09:00", "1 March 2027 9am" and the like. A date that can be read
// two ways, such as 01/02/2027, is refused. With no offset the time is in zone
// (nil is the local one): a time that daylight saving repeats means the first of
// the two, and one that it skips means the end of the gap.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	t, err := parseTime(strings.ToUpper(singleSpaced(text)), cmp.Or(zone, time.Local))
	if err != nil {
		return time.Time{}, fmt.Errorf("cannot read the time %.60q: %w", text, err)
	}
	return t, nil
}

// ParseEnd is [ParseTime] for the end of a period: a date with no time of day
// includes that day.
func ParseEnd(text string, zone *time.Location) (time.Time, error) {
	if _, err := ParseDate(text); err == nil {
		text += " 23:59:59"
	}
	return ParseTime(text, zone)
}

func parseTime(text string, zone *time.Location) (time.Time, error) {
	if _, err := ParseClock(text); err == nil {
		return time.Time{}, errors.New("it has no date; write it like 2027-03-01 09:00")
	}
	clock, offset := "0:00", ""
	m := clockSuffix().FindStringSubmatch(text)
	if m != nil {
		text, clock, offset = strings.TrimSuffix(text, m[0]), m[1], m[2]
	}
	date, err := parseDate(text)
	if err != nil {
		return time.Time{}, err
	}
	sinceMidnight, err := ParseClock(clock)
	if err != nil {
		return time.Time{}, err
	}
	switch offset {
	case "":
	case "UTC", "GMT":
		zone = time.UTC
	default:
		t, ok := parseAny(offsetLayouts, offset)
		if !ok {
			return time.Time{}, fmt.Errorf("%s is not an offset from UTC", offset)
		}
		zone = t.Location()
	}
	return wall.In(date.Add(sinceMidnight), zone), nil
}

// ParseDate reads a date as [ParseTime] does, and returns its midnight in UTC.
func ParseDate(text string) (time.Time, error) {
	date, err := parseDate(strings.ToUpper(text))
	if err != nil {
		return time.Time{}, fmt.Errorf("cannot read the date %.60q: %w", text, err)
	}
	return date, nil
}

func parseDate(text string) (time.Time, error) {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date, nil
	}
	text = ordinal().ReplaceAllString(text, "$1")
	text = singleSpaced(separators.Replace(text))
	var found []time.Time
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			found = append(found, date)
		}
	}
	switch {
	case len(found) == 0:
		return time.Time{}, errors.New("there is no such date; write it like 2027-03-01 or 2027-03-01 09:00")
	case len(found) > 1 && !found[0].Equal(found[1]):
		return time.Time{}, fmt.Errorf("the order of day and month is ambiguous; write %s or %s",
			found[0].Format(time.DateOnly), found[1].Format(time.DateOnly))
	}
	return found[0], nil
}

// ParseClock reads a time of day such as 09:00, 9:00:30 or 5pm, as the time since
// midnight. 24:00 is the end of the day.
func ParseClock(text string) (time.Duration, error) {
	compact := strings.ToUpper(strings.Join(strings.Fields(text), ""))
	if compact == "24:00" || compact == "24:00:00" {
		return 24 * time.Hour, nil
	}
	t, ok := parseAny(clockLayouts, compact)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a time of day such as 09:00 or 17:30:15", text)
	}
	return t.Sub(t.Truncate(24 * time.Hour)), nil
}

// FormatClock writes a time since midnight as 09:00, or 09:00:30 if it has seconds.
func FormatClock(d time.Duration) string {
	text := fmt.Sprintf("%02d:%02d", d/time.Hour, d%time.Hour/time.Minute)
	seconds := d % time.Minute / time.Second
	if seconds != 0 {
		text += fmt.Sprintf(":%02d", seconds)
	}
	return text
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

func parseAny(layouts []string, text string) (time.Time, bool) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
