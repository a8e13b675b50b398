package trigger

import (
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/belfry-scheduler/belfry/core/cron"
	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// everyLine splits "15m between 09:00-17:00 on mon-fri" into its three parts.
var everyLine = lazy.Regexp(`(?i)^(.+?)` +
	`(?:,? (?:between |from )?(\d\d?(?::\d\d|\s?[ap]m\b).*?))?` +
	`(?:,? (?:on )?((?:mon(?:days?)?\b|tue|wed|thu|fri|sat|sun|weekday|weekend).*))?$`)

var datePrefix = lazy.Regexp(`^\d{4}-\d`)

// ParseSchedule reads a schedule from one line: a cron expression, "@daily",
// "every 5m" or just "5m", "every 15m 09:00-17:00 mon-fri", or "at 2027-03-01
// 09:00". Times are in zone; nil is the local one.
func ParseSchedule(text string, zone *time.Location) (Schedule, error) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return nil, errors.New(`the schedule is empty: write a cron expression, "every 5m" or "at 2027-03-01 09:00"`)
	}
	var spec Spec
	keyword, rest := strings.ToLower(words[0]), strings.Join(words[1:], " ")
	switch {
	case keyword == "at" && rest != "":
		spec.At = rest
	case (keyword == "every" || keyword == "@every") && rest != "":
		spec = everySpec(rest)
	case datePrefix().MatchString(keyword):
		spec.At = text
	case looksLikeCron(words) || cron.Readings(text) != nil:
		spec.Cron = strings.TrimSpace(text)
	default:
		spec = everySpec(strings.Join(words, " "))
	}
	schedule, err := spec.parseIn(wall.OrLocal(zone))
	return schedule, withoutField(err)
}

// withoutField is for the errors of a line, which has no keys for a message to name.
func withoutField(err error) error {
	if field, ok := errors.AsType[*FieldError](err); ok {
		return field.Err
	}
	return err
}

// looksLikeCron tells an expression from an interval, which has a unit within its
// first two words.
func looksLikeCron(words []string) bool {
	if strings.Contains(strings.ToUpper(words[0]), "TZ=") {
		return true
	}
	if len(words) == 1 {
		return strings.ContainsAny(words[0], "@*")
	}
	return words[0][0] == '@' || !strings.ContainsFunc(words[0]+words[1], unicode.IsLetter)
}

func everySpec(line string) Spec {
	parts := everyLine().FindStringSubmatch(line)
	spec := Spec{Every: parts[1], Between: parts[2]}
	if parts[3] != "" {
		spec.Days = parts[3:]
	}
	return spec
}

// FormatSchedule returns the line that [ParseSchedule] reads as s, given its zone.
func FormatSchedule(s Schedule) string {
	spec := SpecOf(s)
	switch {
	case spec.At != "":
		return "at " + spec.At
	case spec.Every != "":
		return strings.Join(strings.Fields("every "+spec.Every+" "+spec.Between+" "+strings.Join(spec.Days, ",")), " ")
	default:
		return spec.Cron
	}
}
