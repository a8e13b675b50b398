package cron

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Reading is what an expression means to some schedulers, in belfry's spelling.
type Reading struct {
	// Dialects names the schedulers.
	Dialects []string
	// If says what sets the reading apart, such as "0 is Sunday".
	If string
	// Spelling has the same times here. It is empty if no expression has them.
	Spelling string
	// Crontab is Spelling as a crontab's entry takes it, or empty if none can.
	Crontab string
	// Zone is the zone that the dialect gives the expression, if any.
	Zone string
	// Note says what a spelling leaves out, or what to do without one.
	Note string
}

// A dialect is another scheduler's way to write a schedule.
type dialect struct {
	name string
	// read reports false for words that are not valid in the dialect.
	read func(words []string) (Reading, bool)
	// distinct is set if no slip in a cron expression could look like the dialect.
	distinct bool
}

// robfigWeekdayField has no 7.
var robfigWeekdayField = &field{name: "day of week", max: 6, cycle: 7, names: weekdayNames}

// dialects is consulted only to word an error or a warning.
var dialects = []dialect{
	{"Spring", readSpring, false},
	{"robfig/cron", dayFields{robfigWeekdayField, eitherDay}.secondsFirst(6), false},
	{"supercronic", readSupercronic, false},
	{"Quartz", dayFields{quartzWeekdayField, oneDay}.secondsFirst(6, 7), false},
	{"AWS EventBridge", readEventBridge, true},
	{"Jenkins", readJenkins, true},
	{"systemd", readSystemd, true},
	{"Quantum", readWords(map[string]string{"@minutely": "0 * * * * *", "@secondly": "* * * * * *"}), true},
	{"FreeBSD cron", readWords(map[string]string{"@every_minute": "0 * * * * *", "@every_second": "* * * * * *"}), true},
}

// Readings returns what an expression that is not plain five-field cron means to
// each scheduler that takes it. Those that agree share a reading.
func Readings(expr string) []Reading {
	readings, _ := readingsOf(expr)
	return readings
}

// readingsOf also reports whether the expression can only be of one dialect.
func readingsOf(expr string) (readings []Reading, distinct bool) {
	words := strings.Fields(expr)
	if len(words) == 0 || len(expr) > maxLength {
		return nil, false
	}
	for _, d := range dialects {
		r, ok := d.read(slices.Clone(words))
		if !ok {
			continue
		}
		r.Dialects = []string{d.name}
		if d.distinct {
			r.If, r.Spelling = "", cmp.Or(r.Crontab, r.Spelling)
			return []Reading{r}, true
		}
		same := slices.IndexFunc(readings, func(other Reading) bool { return other.Spelling == r.Spelling && other.If == r.If })
		if same >= 0 {
			readings[same].Dialects = append(readings[same].Dialects, d.name)
		} else {
			readings = append(readings, r)
		}
	}
	return readings, false
}

// Quoted returns the spelling in quotes, after its zone if it has one.
func (r Reading) Quoted() string {
	if r.Zone != "" {
		return strconv.Quote("CRON_TZ=" + r.Zone + " " + r.Spelling)
	}
	return strconv.Quote(r.Spelling)
}

// Advise words readings for a message, each as spell shows it: write "…" if 0 is
// Sunday (Spring), or "…" if 1 is Sunday (Quartz).
func Advise(readings []Reading, spell func(Reading) string) string {
	var spelled, others []string
	for _, r := range readings {
		names := strings.Join(r.Dialects, ", ")
		when := "for what it means to " + names
		if r.If != "" {
			when = fmt.Sprintf("if %s (%s)", r.If, names)
		}
		if r.Note != "" {
			when += ": " + r.Note
		}
		if r.Spelling == "" {
			others = append(others, "no single expression here will do "+when)
		} else {
			spelled = append(spelled, spell(r)+" "+when)
		}
	}
	if spelled != nil {
		others = slices.Insert(others, 0, "write "+strings.Join(spelled, ", or "))
	}
	return strings.Join(others, "; ")
}

// withAdvice adds to an expression's error how to write it, if it is of another dialect.
func withAdvice(expr string, err error) error {
	readings, distinct := readingsOf(expr)
	switch {
	case distinct:
		return fmt.Errorf("it is in another dialect; %s", Advise(readings, Reading.Quoted))
	case readings != nil:
		return fmt.Errorf("%w; %s", err, Advise(readings, Reading.Quoted))
	}
	return err
}
