package cron

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// readSpring counts a step over all weekdays from Monday.
func readSpring(words []string) (Reading, bool) {
	spring := dayFields{cronWeekdayField, bothDays}.secondsFirst(6)
	last := len(words) - 1
	step, stepped := strings.CutPrefix(words[last], "*/")
	if !stepped {
		return spring(words)
	}
	words[last] = "1-7/" + step
	r, ok := spring(words)
	r.If = "a step counts from Monday"
	return r, ok
}

// yearIsLast marks a reading of six fields that has no seconds.
const yearIsLast = "the last field is the year"

// readSupercronic takes seven fields from the second, or six from the minute.
func readSupercronic(words []string) (Reading, bool) {
	supercronic := dayFields{cronWeekdayField, eitherDay}
	if len(words) != 6 {
		return supercronic.secondsFirst(7)(words)
	}
	if hasEventBridgeMark(words) {
		return Reading{}, false
	}
	r, ok := supercronic.read(slices.Insert(words, 0, "0"))
	r.If, r.Spelling = yearIsLast, cmp.Or(r.Crontab, r.Spelling)
	return r, ok
}

// hasEventBridgeMark looks for the ? that one day field must be, in six fields from the minute.
func hasEventBridgeMark(words []string) bool {
	return len(words) == 6 && (words[2] == "?") != (words[4] == "?")
}

var eventBridgeRate = lazy.Regexp(`(?i)^rate ?\( ?([1-9]\d{0,5}) (minute|hour|day)s? ?\)$`)

func readEventBridge(words []string) (Reading, bool) {
	text := strings.Join(words, " ")
	rate := eventBridgeRate().FindStringSubmatch(text)
	if rate != nil {
		every := "@every " + rate[1] + strings.ToLower(rate[2][:1])
		return Reading{Spelling: every, Crontab: every}, true
	}
	inner, wrapped := strings.CutPrefix(text, "cron(")
	if wrapped {
		words = strings.Fields(strings.TrimSuffix(inner, ")"))
	}
	if len(words) != 6 || !wrapped && !hasEventBridgeMark(words) {
		return Reading{}, false
	}
	r, ok := dayFields{quartzWeekdayField, oneDay}.read(slices.Insert(words, 0, "0"))
	r.Zone = "UTC"
	return r, ok
}

var jenkinsHash = lazy.Regexp(`^H(?:\((\d+)-(\d+)\))?(/\d+)?$`)

// readJenkins gives each H the lowest value that it can have.
func readJenkins(words []string) (Reading, bool) {
	bounds := [][2]string{{"0", "59"}, {"0", "23"}, {"1", "28"}, {"1", "12"}, {"0", "6"}}
	if len(words) != len(bounds) {
		return Reading{}, false
	}
	hashed := false
	for i, word := range words {
		terms := strings.Split(word, ",")
		for k, term := range terms {
			match := jenkinsHash().FindStringSubmatch(term)
			if match == nil {
				continue
			}
			first, last, step := match[1], match[2], match[3]
			hashed, terms[k] = true, cmp.Or(first, bounds[i][0])
			switch {
			case step == "":
			case first == "" && i < 2:
				terms[k] = "*" + step
			default:
				terms[k] += "-" + cmp.Or(last, bounds[i][1]) + step
			}
		}
		words[i] = strings.Join(terms, ",")
	}
	r, ok := dayFields{cronWeekdayField, bothDays}.read(slices.Insert(words, 0, "0"))
	r.Note = cmp.Or(r.Note, "H is a value picked from the job's name, so no spelling has exactly its times; jitter spreads fires out")
	return r, ok && hashed
}

// readWords returns the reader of a dialect's @words, which stand for these fields.
func readWords(meanings map[string]string) func([]string) (Reading, bool) {
	return func(words []string) (Reading, bool) {
		meaning := meanings[strings.ToLower(strings.Join(words, " "))]
		return dayFields{cronWeekdayField, oneDay}.secondsFirst(6)(strings.Fields(meaning))
	}
}

var systemdWords = map[string]string{
	"minutely": "*:*", "hourly": "*:0", "daily": "0:0", "weekly": "Mon", "monthly": "*-1",
	"quarterly": "1,4,7,10-1", "semiannually": "1,7-1", "yearly": "1-1", "annually": "1-1",
}

// systemdEvent matches a calendar event: weekdays, a date, a time and a zone, each
// optional and followed by a space. # stands for a list of numbers.
var systemdEvent = lazy.Regexp(strings.ReplaceAll(`^(?:([A-Za-z][A-Za-z.,-]+?),? )?`+
	`(?:(?:(#)-)?(#)([-~])(#) )?(?:(#):(#)(?::(#))? )?(?:(UTC|[A-Z]\w+/[\w/+-]+) )?$`, "#", `[\d*][\d.,/]*`))

// leadingZero matches the zero that pads a number.
var leadingZero = lazy.Regexp(`\b0(\d)`)

func readSystemd(words []string) (Reading, bool) {
	words[0] = strings.TrimPrefix(words[0], "OnCalendar=")
	words[0] = cmp.Or(systemdWords[strings.ToLower(words[0])], words[0])
	parts := systemdEvent().FindStringSubmatch(strings.Join(words, " ") + " ")
	if parts == nil {
		return Reading{}, false
	}
	part := func(i int, absent string) string {
		return cmp.Or(leadingZero().ReplaceAllString(strings.ReplaceAll(parts[i], "..", "-"), "$1"), absent)
	}
	weekday, day := part(1, "*"), part(5, "*")
	if parts[4] == "~" { // it counts from the end of the month
		n, isNumber := number(day)
		switch {
		case day == "7/1" && len(weekday) == len("Mon"):
			weekday, day = weekday+"L", "*"
		case !isNumber:
			return Reading{}, false
		default:
			day = strings.TrimSuffix("L-"+strconv.Itoa(n-1), "-0")
		}
	}
	fields := []string{part(8, "0"), part(7, "0"), part(6, "0"), day, part(3, "*"), weekday, part(2, "*")}
	r, ok := dayFields{cronWeekdayField, bothDays}.read(fields)
	r.Zone = parts[9]
	return r, ok
}
