package tui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// maxNamed is how many jobs a sentence names.
const maxNamed = 5

// A runContext is what a question about running a job again has to tell.
type runContext struct {
	run       *job.Run // the selected one, or else the job's latest; nil if there is none
	followers []job.Key
	isRoot    bool
}

func withRunContext(c *console, s subject, then func(runContext)) {
	read := func(ctx context.Context) (rc runContext, err error) {
		rc.run = s.ended
		if rc.run == nil && s.slot.IsZero() {
			rc.run, err = lookup.Newest(ctx, c.control, journal.Query{Job: s.job, ID: s.run})
		}
		if err != nil {
			return rc, err
		}
		flow, err := readFlow(ctx, c.control, s.job)
		rc.followers = downstreamOf(flow, s.job)
		rc.isRoot = len(rc.followers) > 0 && flow.Steps[0].Job == s.job
		return rc, err
	}
	call(c, read, then)
}

// downstreamOf returns the steps that follow a job, at any distance.
func downstreamOf(flow core.Flow, key job.Key) (followers []job.Key) {
	reached := make([]bool, len(flow.Steps))
	for place, step := range flow.Steps {
		follows := slices.ContainsFunc(step.After, func(upstream int) bool { return reached[upstream] })
		reached[place] = follows || step.Job == key
		if follows {
			followers = append(followers, step.Job)
		}
	}
	return followers
}

func runNow(c *console, s subject) {
	if s.job == "" {
		askToSelect(c, "a trigger or a run")
		return
	}
	name := wording.Key(s.job)
	queue := func(start func(context.Context, job.Key, job.Data) (job.RunID, error)) func() {
		return func() {
			queueRun(c, name, func(ctx context.Context) (job.RunID, error) { return start(ctx, s.job, nil) })
		}
	}
	withRunContext(c, s, func(rc runContext) {
		q := &question{
			title: "Run " + name + " now?", text: "It runs once, even if it is paused. Its schedule stays as it is.",
			choices: []choice{{"y", "run", queue(c.control.RunNow)}},
		}
		switch {
		case rc.isRoot:
			q.text += " Its steps follow: " + listNames(rc.followers, maxNamed) + "."
			q.choices = append(q.choices, choice{"o", "only this job", queue(c.control.RunOnly)})
		case len(rc.followers) > 0:
			q.text += " It runs alone, without the steps that follow it."
		}
		run := rc.run
		if run != nil && run.Outcome != job.OK && run.Outcome != job.Running {
			q.text = fmt.Sprintf("This is a new run, for now. It does not have the slot (%s) or the data of run %d, which is recorded as %s: X reruns that.\n\n%s",
				slotName(run.Scheduled, c.clock()), run.ID, run.Outcome, q.text)
			q.choices = append(q.choices, choice{"X", "rerun", func() { askToRerun(c, rc) }})
		}
		c.dialogs.push(q)
	})
}

func rerunKey() binding {
	return change("X", "Rerun with its slot and data", onSubject(rerun)).hint("rerun")
}

func rerun(c *console, s subject) {
	if s.job == "" {
		askToSelect(c, "a run")
		return
	}
	withRunContext(c, s, func(rc runContext) {
		switch {
		case rc.run == nil:
			sayNoRun(c, s)
		case rc.run.Outcome == job.Running:
			c.footer.warn(sentence(wording.RunName(rc.run.ID, rc.run.Job) + " is still going"))
		default:
			askToRerun(c, rc)
		}
	})
}

func askToRerun(c *console, rc runContext) {
	run, name := rc.run, wording.Key(rc.run.Job)
	queue := func(scope core.Scope) func() {
		return func() {
			queueRun(c, name, func(ctx context.Context) (job.RunID, error) { return c.control.Rerun(ctx, run.ID, scope) })
		}
	}
	q := &question{
		title:   fmt.Sprintf("Rerun %s for %s?", name, slotName(run.Scheduled, c.clock())),
		text:    fmt.Sprintf("It runs with the slot and the data of run %d (%s)", run.ID, run.Outcome),
		choices: []choice{{"y", "rerun", queue(core.WithSteps)}},
	}
	// The names alone: values may be secrets.
	q.text += prefixed(": ", strings.Join(slices.Sorted(maps.Keys(run.Data)), ", ")) + "."
	switch {
	case run.Outcome == job.Skipped:
		q.text += " What it was skipped for stays as it is: " + wording.RunReason(run) + "."
	case run.Missed > 1:
		q.text += " That is the first of " + plural.Count(run.Missed, "missed fire") + "; b backfills them all."
	}
	if len(rc.followers) > 0 && (run.Flow != 0 || rc.isRoot) {
		q.text += "\n\nThen what follows it is decided afresh: " + listNames(rc.followers, maxNamed) + "."
		if !rc.isRoot {
			q.text += " The other steps keep their results."
		}
		q.choices = append(q.choices, choice{"o", "only this job", queue(core.Only)})
	}
	c.dialogs.push(q)
}

// queueRun queues a run by hand, and has the footer say how it ends.
func queueRun(c *console, name string, queue func(context.Context) (job.RunID, error)) {
	call(c, queue, func(id job.RunID) {
		c.manualRun.id = id
		if _, ok := c.pages.top().(*output); ok { // the new run's is what matters now
			c.closePage()
			c.open(newOutput(id))
		}
		c.footer.say(fmt.Sprintf("Queued %s as run %d.", name, id))
	})
}

// manualRun follows the run that the user started last, to say how it ends. The
// event of its end may come before the answer that gives its ID.
type manualRun struct {
	id        job.RunID
	lastEnded *job.Run // of all runs by hand
}

// observe reports whether a manual run has ended.
func (m *manualRun) observe(batch event.Batch) bool {
	before := m.lastEnded
	for _, e := range batch.Events {
		if e.Kind == event.RunFinished && e.Run != nil && e.Run.ID == e.Run.Request {
			m.lastEnded = e.Run
		}
	}
	return m.lastEnded != before
}

// report says, once, how the run has ended.
func (m *manualRun) report(ft *footer) {
	run := m.lastEnded
	if run == nil || run.ID != m.id {
		return
	}
	m.lastEnded = nil
	text := sentence(wording.Ended(run))
	if run.Outcome == job.OK {
		ft.say(text)
		return
	}
	ft.warn(text)
}
