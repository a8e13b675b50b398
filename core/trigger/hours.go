package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/internal/human"
)

// Hours is a part of the day, as two times on the clock counted from midnight.
// Both ends are included. If To is before From, it runs past midnight.
type Hours struct{ From, To time.Duration }

var allDay = Hours{To: 24 * time.Hour}

// String returns the hours as "09:00-17:00".
func (h Hours) String() string { return human.FormatClock(h.From) + "-" + human.FormatClock(h.To) }

func (h Hours) validate() error {
	switch {
	case h.From < 0 || h.To < 0 || h.From >= allDay.To || h.To > allDay.To:
		return errors.New("it must start from 00:00 to 23:59:59, and end by 24:00")
	case h.From%time.Second != 0 || h.To%time.Second != 0:
		return errors.New("the times must be whole seconds")
	}
	return nil
}

// rangeMark is what people put between the ends of a range.
var rangeMark = regexp.MustCompile(`(?i)\s*(?:-|–|—|\.\.|\bto\b)\s*`)

func parseHours(text string) (Hours, error) {
	ends := rangeMark.Split(text, 3)
	if len(ends) != 2 {
		return Hours{}, fmt.Errorf("%.40q is not a range of times such as 09:00-17:00", text)
	}
	from, fromErr := human.ParseClock(ends[0])
	to, toErr := human.ParseClock(ends[1])
	hours := Hours{from, to}
	return hours, cmp.Or(fromErr, toErr, hours.validate())
}

// weekdays is a set of days of the week, with a bit for each.
type weekdays uint8

const (
	allWeek    weekdays = 1<<7 - 1
	weekend    weekdays = 1<<time.Saturday | 1<<time.Sunday
	notWeekday weekdays = 1 << 7 // stands for any value that is out of range
)

func weekdaysOf(days []time.Weekday) (set weekdays) {
	for _, day := range days {
		set |= 1 << min(uint(day), 7)
	}
	return set
}

func (w weekdays) has(day time.Weekday) bool { return w>>day&1 != 0 }

func (w weekdays) validate() error {
	if w&notWeekday != 0 {
		return errors.New("a day of the week must be from time.Sunday to time.Saturday")
	}
	return nil
}

// list returns the days from Monday on.
func (w weekdays) list() (days []time.Weekday) {
	for i := range time.Weekday(7) {
		if day := (i + 1) % 7; w.has(day) {
			days = append(days, day)
		}
	}
	return days
}

// names returns the days as people type them, with a range if that is all they are.
func (w weekdays) names() (names []string) {
	days := w.list()
	for _, day := range days {
		names = append(names, strings.ToLower(day.String()[:3]))
	}
	if last := len(days) - 1; last >= 2 && (days[0]+time.Weekday(last))%7 == days[last] {
		return []string{names[0] + "-" + names[last]}
	}
	return names
}

// parseWeekdays reads names, ranges such as mon-fri, and lists of both.
func parseWeekdays(items []string) (set weekdays, err error) {
	text := strings.ToLower(rangeMark.ReplaceAllString(strings.Join(items, ","), "-"))
	for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		switch strings.TrimSuffix(item, "s") {
		case "weekday":
			set |= allWeek &^ weekend
			continue
		case "weekend":
			set |= weekend
			continue
		}
		from, to, ranged := strings.Cut(item, "-")
		if !ranged {
			to = from
		}
		day, fromErr := parseWeekday(from)
		last, toErr := parseWeekday(to)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return 0, err
		}
		for set |= 1 << last; day != last; day = (day + 1) % 7 {
			set |= 1 << day
		}
	}
	if set == 0 && len(items) > 0 {
		return 0, errors.New("no day is named")
	}
	return set, nil
}

func parseWeekday(name string) (time.Weekday, error) {
	for day := range time.Weekday(7) {
		if len(name) >= 2 && strings.HasPrefix(strings.ToLower(day.String())+"s", name) {
			return day, nil
		}
	}
	return 0, fmt.Errorf("%.20q is not a day of the week such as mon or Tuesday", name)
}
