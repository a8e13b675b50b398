package cron

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// maxListedTimes is how many times of day are listed before a rule reads better.
const maxListedTimes = 4

// Describe returns the expression in short English, without its zone: "at 02:30
// daily", "every 5 minutes", "at 09:00 on weekdays".
func (e *Expr) Describe() string {
	if e.english.Load() == nil {
		e.english.Store(new(e.describe()))
	}
	return *e.english.Load()
}

func (e *Expr) describe() string {
	clock, listed := e.describeClock()
	date := e.describeDate()
	if listed && !strings.HasPrefix(date, "on ") {
		return phrase(clock, "daily", date)
	}
	return phrase(clock, date)
}

// describeClock words the time of day, and reports whether it just lists times.
func (p *pattern) describeClock() (text string, listed bool) {
	times := p.hours.len() * p.minutes.len() * p.seconds.len()
	// "every 6 hours" is shorter than its four times.
	everyFewHours := times == p.hours.len() && times > 2 && p.hours.has(0) && stride(p.hours, hourField) > 0
	if times <= maxListedTimes && !everyFewHours {
		clocks := make([]string, 0, times)
		for clock, ok := p.nextClock(0); ok; clock, ok = p.nextClock(clock + 1) {
			clocks = append(clocks, formatClock(clock))
		}
		return "at " + sentence(clocks), true
	}
	switch {
	case p.seconds.len() > 1:
		text = describeCycle(p.seconds, secondField)
		if p.minutes != minuteField.all() {
			text += " of " + describeValues(p.minutes, minuteField)
		} else if !strings.HasPrefix(text, "every") {
			text += " of every minute"
		}
	case p.minutes.len() > 1 && stride(p.minutes, minuteField) > 0:
		text = phrase(describeCycle(p.minutes, minuteField), p.describeSecond())
	default:
		return p.describeHourly(), false
	}
	return phrase(text, p.describeHours()), false
}

// describeHourly words a pattern that fires at certain minutes past the hour.
func (p *pattern) describeHourly() string {
	past := "at " + joinRuns(p.minutes.values(), ", ", func(m int) string { return fmt.Sprintf(":%02d", m) })
	step := stride(p.hours, hourField)
	switch {
	case len(runs(p.hours.values())) > 1 && (step == 0 || !p.hours.has(0)):
		return phrase(past, p.describeSecond(), p.describeHours())
	case p.minutes.len() == 1 && step == 0:
		past = ""
	case p.minutes == 1<<0 && p.seconds == 1<<0:
		past = ""
	}
	past = phrase(past, p.describeSecond())
	if step > 1 {
		return phrase(every(step, "hour"), past)
	}
	return phrase("hourly", past, p.describeHours())
}

func (p *pattern) describeSecond() string {
	if p.seconds == 1<<0 {
		return ""
	}
	return "at second " + strconv.Itoa(p.seconds.first())
}

// describeHours words the hours of a pattern that fires many times a day.
func (p *pattern) describeHours() string {
	switch {
	case p.allHours():
		return ""
	case len(runs(p.hours.values())) > 1:
		return "in " + describeValues(p.hours, hourField)
	}
	last := joinClock(p.hours.last(), p.minutes.last(), 0)
	return "from " + formatClock(joinClock(p.hours.first(), p.minutes.first(), 0)) + " to " + formatClock(last)
}

// describeCycle words seconds or minutes: "every 5 minutes", "at seconds 1, 7".
func describeCycle(s set, f *field) string {
	step := stride(s, f)
	switch {
	case step == 0:
		return "at " + describeValues(s, f)
	case s.has(0):
		return every(step, f.name)
	default:
		return fmt.Sprintf("%s from :%02d", every(step, f.name), s.first())
	}
}

func describeValues(s set, f *field) string {
	name := f.name
	if s.len() > 1 {
		name += "s"
	}
	return name + " " + joinRuns(s.values(), ", ", strconv.Itoa)
}

// stride returns the distance between values that are evenly spaced all the way
// round their field, or 0.
func stride(s set, f *field) int {
	step := f.cycle / s.len()
	if s.len() < 2 || f.cycle%s.len() != 0 || s>>step != s&^(1<<s.last()) {
		return 0
	}
	return step
}

func (p *pattern) describeDate() string {
	monthdays, weekdays := p.monthdays.describe(), p.weekdays.describe()
	var days string
	switch {
	case p.eitherDay && (monthdays == "" || weekdays == ""), monthdays+weekdays == "":
	case p.eitherDay:
		days = "on " + monthdays + " and on " + weekdays
	case monthdays != "" && weekdays != "":
		days = "on " + weekdays + " that fall on " + monthdays
	default:
		days = "on " + monthdays + weekdays
	}
	var months, years string
	if p.months != monthField.all() {
		months = "in " + joinRuns(p.months.values(), ", ", func(m int) string { return monthNames[m-1][:3] })
		if monthdays != "" && weekdays == "" && !p.eitherDay {
			months = "of" + months[len("in"):]
		}
	}
	if p.years != nil {
		var values []int
		for year := firstYear; year <= lastYear; year++ {
			if p.years.has(year) {
				values = append(values, year)
			}
		}
		years = "in " + joinRuns(values, ", ", strconv.Itoa)
	}
	return phrase(days, months, years)
}

// describe words the rule to follow "on", or returns "" if it picks every day.
func (r dayRule) describe() string {
	var day string
	switch r.kind {
	case onAnyDay:
	case onMonthdays:
		if r.days != monthdayField.all() {
			day = "the " + joinRuns(r.days.values(), ", ", humanize.Ordinal)
		}
	case beforeLastDay:
		switch {
		case r.n > 0:
			day = "the " + humanize.Ordinal(r.n+1) + " last day"
		case r.workday:
			return "the last weekday"
		default:
			day = "the last day"
		}
	case onWeekdays:
		return describeWeekdays(r.days)
	case onLastWeekday:
		return "the last " + weekdayNames[r.days.first()]
	case onNthWeekday:
		return "the " + humanize.Ordinal(r.n) + " " + weekdayNames[r.days.first()]
	}
	if r.workday {
		return "the weekday nearest " + day
	}
	return day
}

func describeWeekdays(days set) string {
	switch {
	case days == span(0, 6):
		return ""
	case days == span(1, 5):
		return "weekdays"
	case days == 1<<0|1<<6:
		return "weekends"
	case days.len() == 1:
		return weekdayNames[days.first()] + "s"
	}
	if days.has(0) && days.has(6) {
		days ^= 1<<0 | 1<<7 // Fri-Sun, not Sun, Fri, Sat
	}
	return joinRuns(days.values(), ", ", weekdayName)
}

func weekdayName(day int) string { return weekdayNames[day%7][:3] }

func formatClock(clock int64) string { return timetext.FormatClock(time.Duration(clock) * time.Second) }

func every(n int, unit string) string {
	return "every " + strings.TrimPrefix(plural.Count(n, unit), "1 ")
}

// phrase joins the parts that are not empty.
func phrase(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}

// sentence joins items as "a, b and c".
func sentence(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// runs splits ascending values where they stop being consecutive.
func runs(values []int) [][]int {
	var all [][]int
	start := 0
	for i, v := range values {
		if i+1 == len(values) || values[i+1] != v+1 {
			all = append(all, values[start:i+1])
			start = i + 1
		}
	}
	return all
}

// joinRuns lists values, with a range for three or more in a row.
func joinRuns(values []int, separator string, name func(int) string) string {
	var items []string
	for _, run := range runs(values) {
		if len(run) > 2 {
			items = append(items, name(run[0])+"-"+name(run[len(run)-1]))
		} else {
			items = append(items, joinValues(run, separator, name))
		}
	}
	return strings.Join(items, separator)
}

func joinValues(values []int, separator string, name func(int) string) string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = name(v)
	}
	return strings.Join(names, separator)
}
