package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// linesShown is how many next times, runs and changes show lists.
const linesShown = 5

func (a *app) showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show KEY",
		Short: "Describe a job: its state, settings, health, runs and flow",
		Long: `Describe a job or a trigger: its state and what holds it up, its settings, its next
times, its health, and its latest runs and changes. For the root or a step of a
flow, it also lists the steps, each with its result in the latest flow.`,
		Example: `  belfry show nightly/dump
  belfry show dump --json | jq '.flow.steps[] | select(.run.outcome == "failed")'`,
		Args:              takes(1, 1, "one key"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withState(ctx, toLook, func(s session) error {
				d, err := loadDetails(ctx, s, args[0])
				if err != nil {
					return err
				}
				if a.json {
					return a.out.object(d.object())
				}
				return a.printDetails(d, s.live())
			})
		}),
	}
	a.jsonFlag(cmd)
	return cmd
}

// A jobDetails is all that show tells of a job or a trigger.
type jobDetails struct {
	core.Detail
	status  core.Status
	runs    []job.Run // newest first
	changes []core.AuditEntry
	flow    core.Flow

	latestFlow job.RunID
	results    map[job.Key]*job.Run // in that flow, by job
}

func loadDetails(ctx context.Context, v core.Viewer, typed string) (*jobDetails, error) {
	match, err := findKey(ctx, v, typed)
	if err != nil {
		return nil, err
	}
	key, d := cmp.Or(match.Trigger, match.Job), &jobDetails{status: statusOf(ctx, v)}
	d.Detail, err = v.Detail(ctx, key)
	if err != nil {
		return nil, err
	}
	d.runs, err = v.History(ctx, journal.Query{Job: match.Job, Limit: wording.HealthRuns})
	if err != nil {
		return nil, err
	}
	d.changes, err = v.Audit(ctx, core.AuditQuery{Key: key, Limit: linesShown})
	if err != nil {
		return nil, err
	}
	d.flow, err = v.Flow(ctx, key)
	if err != nil || !d.inFlow() {
		return d, err
	}
	return d, d.loadResults(ctx, v)
}

func (d *jobDetails) inFlow() bool { return len(d.flow.Steps) > 1 }

func (d *jobDetails) loadResults(ctx context.Context, v core.Viewer) error {
	ofRoot, err := v.History(ctx, journal.Query{Job: d.flow.Steps[0].Job, Limit: wording.HealthRuns})
	for i := range ofRoot {
		d.latestFlow = max(d.latestFlow, ofRoot[i].Flow)
	}
	if d.latestFlow == 0 {
		return err
	}
	runs, err := flowRuns(ctx, v, d.latestFlow)
	d.results = map[job.Key]*job.Run{}
	for i := range runs {
		if !runs[i].IsDroppedRetry() {
			d.results[runs[i].Job] = &runs[i]
		}
	}
	return err
}

func (a *app) printDetails(d *jobDetails, live bool) error {
	row, clock := &d.Row, clockAt(d.status.Now)
	facts := []wording.Fact{{Name: "key", Phrase: plain(string(row.Trigger))}, {Name: "state", Phrase: wording.State(row)}}
	for _, cause := range wording.Causes(row, &d.status, clock) {
		facts = append(facts, wording.Fact{Phrase: cause.Phrase})
	}
	facts = append(facts, wording.Facts(&d.Detail, clock)...)
	name := "next"
	for _, t := range firstOf(d.Upcoming, linesShown) {
		facts = append(facts, wording.Fact{Name: name, Phrase: plain(wording.FullTime(t.Local()) + ", " + timetext.Relative(t, clock.Now))})
		name = ""
	}
	health := wording.HealthOf(d.runs)
	table := a.out.table()
	for _, fact := range append(facts, health.Facts(d.LastSuccess, clock.Now)...) {
		table.add(quiet(fact.Name), fact.Phrase)
	}
	table.print()

	if d.inFlow() {
		a.printFlow(d, clock)
	}
	if len(d.runs) > 0 {
		a.out.line("")
	}
	table = a.out.table(historyTitles...)
	for i := range firstOf(d.runs, linesShown) {
		table.add(a.runCells(&d.runs[i], live)...)
	}
	table.print()
	if len(d.changes) > 0 {
		a.out.line("")
	}
	return a.printAudit(d.changes)
}

func (a *app) printFlow(d *jobDetails, clock wording.Clock) {
	a.out.line("")
	titles := []string{"STEP", "FOLLOWS"}
	if d.latestFlow != 0 {
		titles = append(titles, fmt.Sprint("FLOW ", d.latestFlow), "RUN", "TOOK", "NOTE")
	}
	table := a.out.table(titles...)
	for _, step := range d.flow.Steps {
		follows := wording.Follows(step.Job, wording.Upstreams(d.flow, step), step.When)
		cells := []cell{plain(string(step.Job)), plain(cmp.Or(follows, "the root"))}
		run := d.results[step.Job]
		if run != nil {
			cells = append(cells, wording.Outcome(run.Outcome), idCell(run.ID), tookCell(run, clock.Now), plain(wording.RunNote(run)))
		} else if d.latestFlow != 0 {
			cells = append(cells, quiet("-"))
		}
		table.add(cells...)
	}
	table.print()
}

func firstOf[T any](list []T, n int) []T { return list[:min(len(list), n)] }
