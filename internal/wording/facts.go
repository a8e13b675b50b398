package wording

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// A Fact is one line of a description. One with no name goes on from the line before.
type Fact struct {
	Name string
	Phrase
}

// Facts describes how a trigger and its job are defined, starting with the schedule.
func Facts(d *core.Detail, clock Clock) (facts []Fact) {
	add := func(name, text string) {
		if text != "" {
			facts = append(facts, Fact{name, Phrase{redact.Text(text), Plain}})
		}
	}
	row, j := &d.Row, &d.Job
	add("schedule", joinNonEmpty(", in ", row.Schedule, row.Zone))
	add("does", j.Summary())
	if j.Command != nil {
		add("folder", j.Command.Dir)
	}
	add("source", cmp.Or(row.Source.String(), j.Source.String()))
	description := ""
	t := d.Trigger
	if t != nil {
		add("trigger", triggerSettings(t, row, clock))
		description = t.Description
	}
	add("job", jobSettings(j, row.Trigger, d.Siblings))
	add("about", j.Description)
	add("", description)
	return facts
}

// Separator stands between the settings in a [Fact].
const Separator = " · "

// settings lists those of a definition's settings that are set.
type settings []string

func (s *settings) addIf(set bool, text string) {
	if set {
		*s = append(*s, text)
	}
}

func (s *settings) String() string { return strings.Join(*s, Separator) }

func triggerSettings(t *trigger.Trigger, row *core.Row, clock Clock) string {
	cron := trigger.SpecOf(t.Schedule).Cron
	var s settings
	s.addIf(cron != "", cron)
	s.addIf(t.IsStep(), "step of "+Key(row.Root))
	s.addIf(t.IsGated() && t.Wait == 0, "waits until its next slot")
	s.addIf(t.Wait > 0, "waits up to "+timetext.FormatDuration(t.Wait))
	s = append(s, fmt.Sprint("priority ", t.EffectivePriority()))
	s.addIf(!t.IsStep(), "misfire "+string(cmp.Or(t.Misfire, trigger.FireOnce)))
	s.addIf(t.Calendar != "", "calendar "+t.Calendar)
	s.addIf(t.Jitter > 0, "jitter "+timetext.FormatDuration(t.Jitter))
	s.addIf(t.Times > 0, plural.Count(t.Times, "fire")+" in all")
	s.addIf(t.Start.After(clock.Now), "starts "+clock.Time(t.Start))
	s.addIf(!t.End.IsZero(), "ends "+clock.Time(t.End))
	return s.String()
}

func jobSettings(j *job.Job, row job.Key, siblings int) string {
	var s settings
	s.addIf(j.Key != row, Key(j.Key))
	s.addIf(siblings > 0, plural.Count(siblings, "other row"))
	s.addIf(len(j.Locks) > 0, "lock "+strings.Join(j.Locks, ", "))
	s.addIf(j.Timeout > 0, "timeout "+timetext.FormatDuration(j.Timeout))
	s.addIf(j.Retries > 0, fmt.Sprint("retries ", j.Retries))
	s.addIf(j.Overdue > 0, "overdue after "+timetext.FormatDuration(j.Overdue))
	s.addIf(j.Concurrent, "concurrent")
	s.addIf(j.Recover, "recovers")
	s.addIf(j.Durable, "durable")
	s.addIf(j.Queue != "", "queue "+j.Queue)
	return s.String()
}

// Follows says what a step follows, as in "after dump, on failure". It is empty for a root.
func Follows(step job.Key, upstreams []job.Key, when trigger.When) string {
	if len(upstreams) == 0 {
		return ""
	}
	t := trigger.Trigger{When: when}
	for _, upstream := range upstreams {
		t.After = append(t.After, upstream.String())
	}
	return t.Describe(step.Group())
}

// Upstreams returns the jobs that a step of a flow follows.
func Upstreams(flow core.Flow, step core.Step) []job.Key {
	keys := make([]job.Key, len(step.After))
	for i, place := range step.After {
		keys[i] = flow.Steps[place].Job
	}
	return keys
}
