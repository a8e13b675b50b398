package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

const (
	allWeek    series.Weekdays = 1<<7 - 1
	weekend    series.Weekdays = 1<<time.Saturday | 1<<time.Sunday
	notWeekday series.Weekdays = 1 << 7 // stands for any value that is out of range
)

func weekdaysOf(days []time.Weekday) (set series.Weekdays) {
	for _, day := range days {
		set |= 1 << min(uint(day), 7)
	}
	return set
}

func validateWeekdays(w series.Weekdays) error {
	if w&notWeekday != 0 {
		return errors.New("a day of the week must be from time.Sunday to time.Saturday")
	}
	return nil
}

// listWeekdays returns the days from Monday on.
func listWeekdays(w series.Weekdays) (days []time.Weekday) {
	for i := range time.Weekday(7) {
		day := (i + 1) % 7
		if w.Has(day) {
			days = append(days, day)
		}
	}
	return days
}

// weekdayNames returns the days as people type them, with a range if that is all they are.
func weekdayNames(w series.Weekdays) (names []string) {
	days := listWeekdays(w)
	for _, day := range days {
		names = append(names, strings.ToLower(day.String()[:3]))
	}
	last := len(days) - 1
	if last >= 2 && (days[0]+time.Weekday(last))%7 == days[last] {
		return []string{names[0] + "-" + names[last]}
	}
	return names
}

// parseWeekdays reads names, ranges such as mon-fri, and lists of both.
func parseWeekdays(items []string) (set series.Weekdays, err error) {
	text := strings.ToLower(rangeMark().ReplaceAllString(strings.Join(items, ","), "-"))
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
		set |= 1 << last
		for ; day != last; day = (day + 1) % 7 {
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
