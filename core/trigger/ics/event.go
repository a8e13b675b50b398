package ics

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"

	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A day is a date, counted from 1970-01-01.
type day int

// dayCount is the number of days from 1970 to 2099.
const dayCount day = 47482

func dayOf(year int, month time.Month, monthday int) day {
	return day(time.Date(year, month, monthday, 0, 0, 0, 0, time.UTC).Unix() / wall.Day)
}

func (d day) time() time.Time { return wall.Date(int64(d) * wall.Day) }

func (d day) String() string { return d.time().Format(time.DateOnly) }

// parseDay reads a date, or the date of a date and time.
func parseDay(value string) (day, error) {
	date, _, _ := strings.Cut(value, "T")
	t, err := time.Parse("20060102", strings.ReplaceAll(date, "-", ""))
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a date such as 20270301", value)
	}
	return dayOf(t.Date()), nil
}

type event struct{ *ical.VEvent }

func (e event) value(name ical.ComponentProperty) string {
	if property := e.GetProperty(name); property != nil {
		return property.Value
	}
	return ""
}

func (e event) name() string { return cmp.Or(e.value("SUMMARY"), e.value("UID"), e.value("DTSTART")) }

func (e event) isCancelled() bool { return e.value("STATUS") == "CANCELLED" }

// isAllDay also knows how Outlook writes such events: from midnight to midnight.
func (e event) isAllDay() bool {
	start, end := e.value("DTSTART"), e.value("DTEND")
	return !strings.Contains(start, "T") || e.value("X-MICROSOFT-CDO-ALLDAYEVENT") == "TRUE" ||
		isMidnight(start) && (end != "" && end != start && isMidnight(end) || wholeDays().MatchString(e.value("DURATION")))
}

func isMidnight(value string) bool {
	_, clock, _ := strings.Cut(value, "T")
	return strings.Trim(clock, "0:Z") == ""
}

var wholeDays = lazy.Regexp(`^\+?P(\d{1,6})([DW])(?:T(?:0+[HMS])+)?$`)

// extent returns the first day of an event that takes a day or more, and the number of its days.
func (e event) extent() (start, length day, err error) {
	first, last, duration := e.value("DTSTART"), e.value("DTEND"), e.value("DURATION")
	if first == "" {
		return 0, 0, errors.New("it has no DTSTART")
	}
	if !e.isAllDay() {
		start, err = parseDay(first)
		return start, 1, err
	}
	if !isMidnight(first) {
		return 0, 0, fmt.Errorf("it lasts all day but starts at %.40s, so its date is unclear", first)
	}
	start, err = parseDay(first)
	if err != nil {
		return 0, 0, err
	}
	m := wholeDays().FindStringSubmatch(duration)
	switch {
	case last != "":
		end, err := parseDay(last)
		if err == nil && end < start {
			err = errors.New("it ends before it starts")
		}
		if !isMidnight(last) {
			end++
		}
		return start, max(end-start, 1), err
	case m != nil:
		n, _ := strconv.Atoi(m[1])
		if m[2] == "W" {
			n *= 7
		}
		return start, day(max(n, 1)), nil
	case duration != "":
		return 0, 0, fmt.Errorf("the duration %.40q is not whole days or weeks, such as P1D", duration)
	}
	return start, 1, nil
}

// days returns the dates that a property lists, on any number of lines.
func (e event) days(name ical.ComponentProperty) (days []day, err error) {
	for _, property := range e.GetProperties(name) {
		for value := range strings.FieldsSeq(strings.ReplaceAll(property.Value, ",", " ")) {
			if strings.Contains(value, "/") {
				return nil, fmt.Errorf("cannot expand a period in %s", name)
			}
			d, err := parseDay(value)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			days = append(days, d)
		}
	}
	return days, nil
}
