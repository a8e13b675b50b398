package timetext

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// ParsePast is [ParseTime], but also takes "now"; "today" or "yesterday" in place of
// a date; and a duration such as "12h" or "2 days ago" for that long before now.
func ParsePast(text string, now time.Time, zone *time.Location) (time.Time, error) {
	t, timeErr := ParseTime(text, zone)
	if timeErr == nil {
		return t, nil
	}
	words := strings.ToLower(singleSpaced(text))
	if words == "now" {
		return now, nil
	}
	day, clock, _ := strings.Cut(words, " ")
	if daysAgo, ok := map[string]int{"today": 0, "yesterday": 1}[day]; ok {
		year, month, today := now.In(zone).Date()
		date := time.Date(year, month, today-daysAgo, 0, 0, 0, 0, time.UTC)
		return ParseTime(date.Format(time.DateOnly)+" "+clock, zone)
	}
	ago, err := ParseDuration(strings.TrimSuffix(words, " ago"))
	if err != nil {
		return time.Time{}, fmt.Errorf("%w; a duration such as 12h means that long ago", timeErr)
	}
	return now.Add(-ago), nil
}

// ParseLength is [ParseDuration] where zero would be taken for "not set", and so refuses it.
func ParseLength(text string) (time.Duration, error) {
	d, err := ParseDuration(text)
	if err == nil && d == 0 {
		return 0, errors.New("it must be longer than 0")
	}
	return d, err
}
