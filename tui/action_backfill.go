package tui

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// backfill asks from when, and then whether to run the slots that this comes to.
func backfill(c *console, s subject) {
	if s.job == "" {
		askToSelect(c, "a trigger or a run")
		return
	}
	p := openPrompt(c, "Backfill "+s.job.Name()+" from ", "7d · 2030-03-01 · 7d until 2d")
	p.accept = func(text string) error {
		span, err := parseSpan(text, c.clock())
		if err == nil {
			askToBackfill(c, core.Backfill{Key: s.job, Span: span})
		}
		return err
	}
}

// parseSpan reads "FROM" or "FROM until UNTIL".
func parseSpan(text string, clock wording.Clock) (span core.Span, err error) {
	from, until, ends := strings.Cut(text, " until ")
	if strings.TrimSpace(from) == "" {
		return span, errors.New("type a time, or a duration such as 7d for that long ago")
	}
	span.From, err = timetext.ParsePast(from, clock.Now, clock.Zone)
	if err == nil && ends {
		span.Until, err = timetext.ParsePast(until, clock.Now, clock.Zone)
	}
	return span, err
}

// A backfillPlan is what a backfill would run.
type backfillPlan struct {
	slots     []core.Expected
	succeeded int // the slots that it leaves out
	flow      core.Flow
}

func planBackfill(ctx context.Context, viewer core.Viewer, b core.Backfill) (plan backfillPlan, err error) {
	plan.slots, err = viewer.Slots(ctx, b)
	if err != nil {
		return plan, err
	}
	b.All = true
	all, err := viewer.Slots(ctx, b)
	if err != nil {
		return plan, err
	}
	plan.succeeded = len(all) - len(plan.slots)
	plan.flow, err = readFlow(ctx, viewer, b.Key)
	return plan, err
}

func askToBackfill(c *console, b core.Backfill) {
	name := wording.Key(b.Key)
	now := c.clock().Now
	if b.Span.Until.IsZero() && now.After(b.Span.From) {
		b.Span.Until = now // so that no slot joins while the question is open
	}
	start := func(all bool) func() {
		return func() {
			b.All = all
			call(c, func(ctx context.Context) (core.Backfilling, error) { return c.control.Backfill(ctx, b) }, func(done core.Backfilling) {
				c.footer.say("Backfilling " + plural.Count(done.Slots, "slot") + " of " + name + ". K on its row ends that.")
			})
		}
	}
	call(c, func(ctx context.Context) (backfillPlan, error) { return planBackfill(ctx, c.control, b) }, func(plan backfillPlan) {
		q := &question{title: "Backfill " + name + "?", text: plan.describe(b, c.clock())}
		if len(plan.slots) > 0 {
			q.choices = append(q.choices, choice{"y", "run " + digits(len(plan.slots)), start(false)})
		}
		if plan.succeeded > 0 {
			q.choices = append(q.choices, choice{"a", "run all " + digits(len(plan.slots)+plan.succeeded), start(true)})
		}
		if len(q.choices) == 0 {
			c.footer.warn(name + " has no slot in that time.")
			return
		}
		c.dialogs.push(q)
	})
}

func (p *backfillPlan) describe(b core.Backfill, clock wording.Clock) string {
	if len(p.slots) == 0 {
		return "Every slot in that time has succeeded."
	}
	text := "It runs for " + slotName(p.slots[0].Time, clock) + "."
	last := len(p.slots) - 1
	if last > 0 {
		text = fmt.Sprintf("It runs for %s, one at a time, from %s to %s.",
			plural.Count(last+1, "slot"), slotName(p.slots[0].Time, clock), slotName(p.slots[last].Time, clock))
	}
	if p.succeeded > 0 {
		text += " That leaves out " + digits(p.succeeded) + " that succeeded."
	}
	switch {
	case len(p.flow.Steps) <= 1:
	case p.flow.Steps[0].Job == b.Key:
		text += " Its steps follow each time: " + listNames(downstreamOf(p.flow, b.Key), maxNamed) + "."
	default:
		text += " It runs alone, without the rest of its flow."
	}
	return text
}

// cancelBackfill ends the backfill of a row.
func cancelBackfill(c *console, row *core.Row) {
	name := "the backfill of " + nameOf(row)
	text := "Its remaining slots are dropped, with whatever else is queued by hand for the job. A run that is going goes on."
	confirm(c, "End "+name+"?", text, "end", func() {
		call(c, func(ctx context.Context) (int, error) { return c.control.Cancel(ctx, row.Job) }, func(dropped int) {
			if dropped == 0 {
				c.footer.warn("It has no slot left to drop.")
				return
			}
			c.footer.say("Ended " + name + ".")
		})
	})
}
