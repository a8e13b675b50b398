package crontab

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/cron"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

var errSixthField = errors.New("the command starts with a sixth time field; a crontab has five, from the minute")

const weekdayName = `(?i:(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?)`

// namedWeekdays matches a weekday field that is more than numbers: MON-FRI, 6L, 2#1.
var namedWeekdays = lazy.Regexp(`^(?:` + weekdayName + `|\d*L|\d#)(?:` + weekdayName + `|[\d,#/L-])*$`)

// startsWithTimeField reports whether what follows five fields is more of a schedule.
// A word that could be a user or a program is one if this machine has it.
func (r *reader) startsWithTimeField(text string) bool {
	word, rest := cutField(text)
	isNumeric := isNumericField(word)
	switch {
	case !isNumeric && (rest == "" || word[0] == '/' || !namedWeekdays().MatchString(word)):
		return false
	case r.system && isNumeric:
		return strings.ContainsAny(word, "*?,/-")
	case r.system:
		return r.account(word) != present
	}
	return isNumeric || r.program(word, r.settings.env["PATH"]) != present
}

// dialectAdvice says how to write an entry that starts with another scheduler's
// expression, or returns "". It quotes nothing of the command.
func dialectAdvice(line string) string {
	const mostFields = 7
	words := strings.Fields(line)
	for n := min(len(words), mostFields); n > 0; n-- {
		if readings := cron.Readings(strings.Join(words[:n], " ")); readings != nil {
			return "; " + cron.Advise(readings, spellForCrontab)
		}
	}
	return ""
}

func spellForCrontab(r cron.Reading) string {
	switch {
	case r.Crontab == "":
		return "cron = " + r.Quoted() + " in a job file"
	case r.Zone != "":
		return fmt.Sprintf("%q below a line CRON_TZ=%s", r.Crontab, r.Zone)
	}
	return strconv.Quote(r.Crontab)
}

// checkInlineEntry looks for an entry at the end of an assignment, as in robfig/cron's
// "TZ=Asia/Tokyo 30 4 * * * command". It reports whether the assignment can stand.
func (r *reader) checkInlineEntry(line int, name, value string) bool {
	value, entry := cutField(value)
	expr, command, err := cutSchedule(entry)
	switch {
	case err != nil || command == "":
	case name == "TZ" || name == "CRON_TZ":
		below := strconv.Quote(expr + " COMMAND")
		if r.startsWithTimeField(command) {
			below = "the entry, with five time fields,"
		}
		r.Errorf(line, `a zone cannot share a line with an entry: write "CRON_TZ=%s" on a line of its own, and %s below it`, strings.Trim(value, `"'`), below)
		return false
	case strings.ContainsAny(expr, "*@") && !isNumericField(value):
		r.Warnf(line, "what looks like an entry is part of the value of %s, and does not run; give it a line of its own, or put the value in quotes", name)
	}
	return true
}

// parseSchedule also takes a date that never comes, such as 31 February, which is how
// people switch an entry off. Only Quartz's dialect can hold one.
func parseSchedule(expr string, zone *time.Location) (trigger.Schedule, error) {
	schedule, err := trigger.Cron(expr, zone)
	if !errors.Is(err, cron.ErrNever) {
		return schedule, err
	}
	parts := strings.Fields(expr)
	schedule, err = trigger.Cron("0 "+strings.Join(parts[:len(parts)-1], " ")+" ?", zone)
	if err != nil || trigger.ExprOf(schedule).EverFires() { // the other dialect differs in more than that
		return trigger.Cron("0 0 0 31 2 ?", zone)
	}
	return schedule, nil
}

// warnOfExtensions warns of what in a valid expression is beyond cronie. The job
// that it never ran starts to run here.
func (r *reader) warnOfExtensions(line int, expr string) {
	if expr[0] == '@' {
		return
	}
	for _, f := range fields {
		var list string
		list, expr = cutField(expr)
		for item := range strings.SplitSeq(list, ",") {
			if advice := f.beyondCronie(item); advice != "" {
				r.Warnf(line, "%s: %s fires here, but under cronie it never did, as %s", f.name, item, advice)
			}
		}
	}
}

// beyondCronie says why cronie does not fire for one item of a list, or returns "".
func (f field) beyondCronie(item string) string {
	if strings.Trim(item, "*0123456789") == "" {
		return ""
	}
	span, step, stepped := strings.Cut(item, "/")
	from, to, ranged := strings.Cut(span, "-")
	low, lowOK := f.value(from[:min(len(from), len("jan"))], f.first)
	high, _ := f.value(to[:min(len(to), len("jan"))], f.last)
	isToSunday := f.name == "day of week" && high == 0
	switch {
	case span == "*":
	case !lowOK || from == "" || f.name == "day of week" && strings.ContainsAny(span, "#Ll"):
		return "cronie has no such form"
	case stepped && !ranged:
		return fmt.Sprintf("a step needs a range there; write %d-%d/%s", low, f.last, step)
	case low > high && !isToSunday && stepped:
		return "a range does not wrap round there"
	case low > high && !isToSunday:
		return fmt.Sprintf("a range does not wrap round there; write %d-%d,%d-%d", low, f.last, f.first, high)
	}
	return ""
}
