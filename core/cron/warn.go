package cron

import (
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/internal/wall"
)

// Warnings lists what in the expression may not do what its author expects. It
// looks for changes of daylight saving in the year after now.
func (e *Expr) Warnings(now time.Time) []string {
	if !e.everMatches() {
		return []string{errNever.Error()}
	}
	return slices.Concat(e.stepWarnings(), e.dayWarnings(), e.daylightWarnings(now.Unix()))
}

func (e *Expr) stepWarnings() (warnings []string) {
	p := parser{onStep: func(f *field, text string, t term) {
		var cause string
		switch {
		case f.cycle == 0:
			return
		case t.step > f.cycle:
			cause = fmt.Sprintf("has a step larger than the field, so it matches only %d", t.first)
		case !t.open || t.first-f.min >= t.step:
			return
		case f == monthdayField:
			cause = "starts again each month, so the gaps are uneven"
		case f.cycle%t.step != 0:
			cause = fmt.Sprintf("is uneven: %d does not divide %d, so one gap is %d", t.step, f.cycle, wrapGap(f, t))
		default:
			return
		}
		warnings = append(warnings, fmt.Sprintf("%s: %s %s", f.name, text, cause))
	}}
	_ = p.parse(e.text) // it has parsed before
	return warnings
}

// wrapGap returns the distance from a term's last value round to its first.
func wrapGap(f *field, t term) int {
	return f.cycle - (f.min+f.cycle-1-t.first)/t.step*t.step
}

func (e *Expr) dayWarnings() (warnings []string) {
	if e.eitherDay {
		warnings = append(warnings, "both day fields are set, so it fires on the days that match either one")
	} else if e.monthdays.kind != onAnyDay && e.weekdays.kind != onAnyDay {
		warnings = append(warnings, "both day fields are set and one starts with *, so it fires only on the days that match both")
	}
	days := e.monthdays.days
	// In a range such as 25-31, the last days only mean "to the end of the month".
	if day := days.from(29).first(); day <= 31 && !days.has(28) && days.len() <= 4 {
		const commonYear = 2001
		for _, m := range e.months.values() {
			if wall.DaysIn(commonYear, time.Month(m)) < day {
				return append(warnings, fmt.Sprintf("day of month: months without a day %d are skipped; L is the last day of any month", day))
			}
		}
	}
	return warnings
}

func (e *Expr) daylightWarnings(now int64) (warnings []string) {
	if e.allHours() {
		return nil
	}
	for span := wall.SpanAt(e.zone, now); span.End < now+366*wall.Day; {
		next := wall.SpanAt(e.zone, span.End)
		before, after := span.End+span.Offset, span.End+next.Offset
		if match := e.next(min(before, after)); match < max(before, after) {
			clock, date := formatClock(match%wall.Day), wall.Date(match).Format(time.DateOnly)
			if before < after {
				warnings = append(warnings, fmt.Sprintf("daylight saving skips %s on %s; it fires at %s that day",
					clock, date, formatClock(after%wall.Day)))
			} else {
				warnings = append(warnings, fmt.Sprintf("daylight saving repeats %s on %s; it fires only the first time", clock, date))
			}
		}
		span = next
	}
	return warnings
}
