package quartzxml

import (
	"errors"
	"strings"

	"github.com/belfry-scheduler/belfry/core/cron"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// A namedStep is a step after the name of a month or a weekday, such as JUN/3.
// Quartz ignores it, where cron applies it.
type namedStep struct {
	line         int
	values, step string
	isOneWeekday bool
}

// The positions of the fields that take names.
const (
	atMonth   = 4
	atWeekday = 5
)

var stepAfterName = lazy.Regexp(`\b([A-Za-z]+(?:-\w+)?)/(\d+)`)

func (f fields) cron(t *trigger.Trigger) {
	zone := f.zone()
	f.required("cron-expression")
	t.Schedule, _ = parseValue(f, "cron-expression", func(expr string) (trigger.Schedule, error) {
		parts := strings.Fields(expr)
		if len(parts) > atWeekday && !strings.Contains(parts[0], "=") {
			f.dropNamedSteps(parts)
			return trigger.Cron(strings.Join(parts, " "), zone)
		}
		advice := ""
		if readings := cron.Readings(expr); readings != nil {
			advice = "; in a job file, " + cron.Advise(readings, cron.Reading.Quoted)
		}
		return nil, errors.New("a Quartz expression has six or seven fields, from the second" + advice)
	})
}

func (f fields) dropNamedSteps(parts []string) {
	for _, at := range [...]int{atMonth, atWeekday} {
		if !strings.Contains(parts[at], "/") {
			continue
		}
		for _, match := range stepAfterName().FindAllStringSubmatch(parts[at], -1) {
			f.namedSteps = append(f.namedSteps, namedStep{
				line: f.line("cron-expression"), values: match[1], step: match[2],
				isOneWeekday: at == atWeekday && !strings.Contains(match[1], "-"),
			})
		}
		parts[at] = stepAfterName().ReplaceAllString(parts[at], "$1")
	}
}

// reportNamedSteps waits for the end of the file, as only a job may show that it is Quartz.NET's.
func (r *reader) reportNamedSteps() {
	for _, s := range r.namedSteps {
		switch {
		case s.step == "1":
		case s.isOneWeekday && r.isDotNet:
			r.Errorf(s.line, `Quartz.NET reads %s/%s as one week in %[2]s, which no cron expression can say; in a job file, write every = "%[2]s weeks" `+
				`with a start at its next fire, or use a <calendar-interval> trigger`, s.values, s.step)
		default:
			r.Warnf(s.line, "Quartz ignores a step after a name, as in %s/%s, so belfry too reads %[1]s; write numbers for the step to apply", s.values, s.step)
		}
	}
}
