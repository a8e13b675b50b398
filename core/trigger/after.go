package trigger

import (
	"errors"
	"fmt"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
)

// MaxSteps is the most steps that may follow one root.
const MaxSteps = 10_000

// When says which results of the jobs before it let a step run.
type When string

// The conditions. The empty one is WhenOK.
const (
	WhenOK     When = "ok"     // all succeeded
	WhenFailed When = "failed" // any ended badly, or was skipped because another did
	WhenDone   When = "done"   // in any case
)

// ParseWhen reads a condition, in any letter case.
func ParseWhen(text string) (When, error) {
	when := When(strings.ToLower(strings.TrimSpace(text)))
	if !when.valid() {
		return "", unknownWhen(text)
	}
	return when, nil
}

func (w When) valid() bool { return w == WhenOK || w == WhenFailed || w == WhenDone }

func unknownWhen(text string) error { return fmt.Errorf("%.40q is none of ok, failed and done", text) }

// IsStep reports whether t has After and no Schedule. It then fires once in each
// flow of its root: the one job upstream of it that is no step.
func (t *Trigger) IsStep() bool { return t.Schedule == nil && len(t.After) > 0 }

// IsGated reports whether t has both After and a Schedule. Each of its fires then
// waits until those jobs have succeeded for their own latest slots.
func (t *Trigger) IsGated() bool { return t.Schedule != nil && len(t.After) > 0 }

func (t *Trigger) validateAfter() error {
	for _, name := range t.After {
		if err := job.Key(name).Validate(); err != nil {
			return fieldError("after", err)
		}
	}
	switch {
	case t.When != "" && !t.When.valid():
		return fieldError("when", unknownWhen(string(t.When)))
	case t.When != "" && len(t.After) == 0:
		return fieldError("when", errors.New("it needs after"))
	case t.When != "" && t.When != WhenOK && t.IsGated():
		return fieldError("when", errors.New("it is for a step: with a schedule, a job waits for success"))
	case t.Wait < 0:
		return fieldError("wait", errNegative)
	case t.Wait > 0 && !t.IsGated():
		return fieldError("wait", errors.New("it needs both after and a schedule"))
	case t.IsGated() && t.Schedule == AtBoot():
		return fieldError("after", errors.New("it cannot be combined with @reboot"))
	}
	return nil
}

// validateStep refuses what only a schedule has a use for.
func (t *Trigger) validateStep() error {
	for _, field := range [...]struct {
		name string
		set  bool
	}{
		{"start", !t.Start.IsZero()}, {"delay", t.Delay != nil}, {"end", !t.End.IsZero()}, {"times", t.Times != 0},
		{"calendar", t.Calendar != ""}, {"jitter", t.Jitter != 0}, {"misfire", t.Misfire != ""}, {"misfire_threshold", t.MisfireThreshold != 0},
		{"roll", t.Roll != 0}, {"workday", t.Workday != 0}, {"from", t.FromEnd},
	} {
		if field.set {
			return fieldError(field.name, errors.New("a step has no schedule for it to apply to: set it on the flow's root"))
		}
	}
	return nil
}
