package cron

import (
	"slices"
	"strconv"
	"strings"
)

// dayFields says how a dialect reads the two day fields.
type dayFields struct {
	weekdays *field
	bothSet  dayMatch
}

// A dayMatch is what it means that both day fields are set.
type dayMatch int

const (
	oneDay dayMatch = iota // it is an error
	eitherDay
	bothDays
)

// secondsFirst returns the reader of a dialect that has these numbers of fields.
func (d dayFields) secondsFirst(counts ...int) func([]string) (Reading, bool) {
	return func(words []string) (Reading, bool) {
		if !slices.Contains(counts, len(words)) {
			return Reading{}, false
		}
		return d.read(words)
	}
}

// read spells six or seven fields, from the second, with their weekdays by name.
func (d dayFields) read(fields []string) (r Reading, ok bool) {
	var p parser
	monthdays, monthdayErr := p.parseMonthdays(fields[atMonthday])
	weekdays, weekdayErr := p.parseWeekdays(d.weekdays, fields[atWeekday])
	if monthdayErr != nil || weekdayErr != nil {
		return r, false
	}
	r.If = "seconds come first"
	monthday, weekday := fields[atMonthday], weekdays.spell()
	switch {
	case isAny(monthday) && weekday == "*":
		monthday, weekday = "*", "?"
	case isAny(fields[atWeekday]):
		weekday = "?"
	case isAny(monthday):
		monthday = "?"
		if hasNumericDay(fields[atWeekday]) {
			r.If = strconv.Itoa(d.weekdays.min) + " is Sunday"
		}
	case d.bothSet == oneDay:
		return r, false
	case d.bothSet == eitherDay:
		return readEitherDay(fields, monthdays, weekday)
	default:
		r.If = "both day fields must match"
		monthday, weekday = intersectDays(monthday, monthdays, weekdays)
	}
	if weekday == "" {
		r.Note = "give one day field, and a calendar that excludes the other days"
		return r, isValid(withDays(fields, "*", "?"))
	}
	fields = withDays(fields, monthday, weekday)
	r.Spelling, r.Crontab = strings.Join(fields, " "), fiveFields(fields)
	return r, isValid(fields)
}

// readEitherDay needs five fields, as only those match either day.
func readEitherDay(fields []string, monthdays dayRule, weekday string) (Reading, bool) {
	monthday := fields[atMonthday]
	if monthday[0] == '*' { // which would ask for both days
		monthday = joinRuns(monthdays.days.values(), ",", strconv.Itoa)
	}
	if weekday == "*" {
		monthday = "*"
	}
	r := Reading{If: "either day field may match", Spelling: fiveFields(withDays(fields, monthday, weekday))}
	r.Crontab = r.Spelling
	if r.Spelling == "" {
		r.Note = "give the job a trigger for each day field"
	}
	return r, isValid(withDays(fields, "*", "?"))
}

// intersectDays returns day fields for the days that match both rules, or none.
// One weekday within one week of the month is its first, second or later.
func intersectDays(monthday string, monthdays, weekdays dayRule) (string, string) {
	if weekdays.spell() == "*" {
		return monthday, "?"
	}
	if monthdays == (dayRule{kind: onMonthdays, days: monthdayField.all()}) {
		return "?", weekdays.spell()
	}
	for week := 1; week <= 5; week++ {
		isWeek := monthdays == dayRule{kind: onMonthdays, days: span(7*week-6, min(7*week, 31))}
		if isWeek && weekdays.kind == onWeekdays && weekdays.days.len() == 1 {
			return "?", weekdays.spell() + "#" + strconv.Itoa(week)
		}
	}
	return "", ""
}

func withDays(fields []string, monthday, weekday string) []string {
	fields = slices.Clone(fields)
	fields[atMonthday], fields[atWeekday] = monthday, weekday
	return fields
}

func isValid(fields []string) bool { return new(parser).parse(strings.Join(fields, " ")) == nil }

// fiveFields returns the fields without the second and the year, or "" if those matter.
func fiveFields(fields []string) string {
	second, isNumber := number(fields[atSecond])
	if !isNumber || second != 0 || len(fields) > atYear && fields[atYear] != "*" {
		return ""
	}
	five := strings.ReplaceAll(strings.Join(fields[atMinute:atYear], " "), "?", "*")
	if !isValid([]string{five}) {
		return ""
	}
	return five
}
