package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

type historyFlags struct {
	journal.Query
	count  int
	failed bool
}

func (a *app) historyCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history [KEY]",
		Short: "List runs and missed fires, newest first",
		Long:  "List runs and missed fires, newest first: all of them, or those of a job or a trigger, even one that has been removed.",
		Example: `  belfry history
  belfry history backup -n 7
  belfry history --failed --since 12h --json
  belfry history --flow 812`,
		Args:              takes(0, 1, "one key"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := checkOrder("since", f.Since, f.Until); err != nil {
				return err
			}
			if f.failed {
				f.Outcomes = job.BadOutcomes()
			}
			return a.withState(ctx, toLook, func(s session) error {
				if len(args) > 0 {
					if err := narrowToKey(ctx, s, &f.Query, args[0]); err != nil {
						return err
					}
				}
				return a.history(ctx, s, f.Query, f.limit())
			})
		}),
	}
	cmd.Flags().VarP(parsed(&f.count, parsePositive), "count", "n", fmt.Sprintf("list at most `N` (default %d, or all with --since or --flow)", journal.DefaultLimit))
	cmd.Flags().BoolVar(&f.failed, "failed", false, "list only runs that failed, timed out, were killed or were interrupted")
	a.groupFlag(cmd, &f.Group, "list only this trigger `group`")
	cmd.Flags().Var(parsed(&f.Flow, parseFlow), "flow", "list only the runs of the flow with this `number`")
	spanFlags(cmd, &f.Query)
	a.jsonFlag(cmd)
	return cmd
}

// limit returns how many runs to list. A flow, or what has happened since some time, is wanted whole.
func (f *historyFlags) limit() int {
	if f.Flow != 0 || !f.Since.IsZero() {
		return cmp.Or(f.count, math.MaxInt)
	}
	return cmp.Or(f.count, journal.DefaultLimit)
}

func parseFlow(text string) (job.RunID, error) {
	n, err := parsePositive(text)
	return job.RunID(n), err
}

var historyTitles = []string{"RUN", "STARTED", "JOB", "OUTCOME", "TOOK", "NOTE"}

func (a *app) history(ctx context.Context, s session, q journal.Query, count int) error {
	table, listed := a.out.table(historyTitles...), false
	for page, err := range runPages(ctx, s, q, count) {
		if err != nil {
			return err
		}
		for i := range page {
			if !a.json {
				table.add(a.runCells(&page[i], s.live())...)
			} else if err := a.out.object(runObject(&page[i])); err != nil {
				return err
			}
		}
		table.print()
		listed = true
	}
	if !listed {
		a.say("No such run is on record.")
	}
	return nil
}

type runJSON struct {
	ID         job.RunID   `json:"id"`
	Job        job.Key     `json:"job"`
	Trigger    *job.Key    `json:"trigger"`
	Scheduled  *time.Time  `json:"scheduled"`
	Started    *time.Time  `json:"started"`
	Finished   *time.Time  `json:"finished"`
	Outcome    job.Outcome `json:"outcome"`
	ExitCode   *int        `json:"exit_code"`
	Attempt    *int        `json:"attempt"`
	Missed     *int        `json:"missed"`
	Reason     *string     `json:"reason"`
	Node       *string     `json:"node"`
	Origin     *job.Origin `json:"origin"`
	CPUSeconds *float64    `json:"cpu_seconds"`
	PeakMemory *int64      `json:"peak_memory"`
	Flow       *job.RunID  `json:"flow"`
	Cause      *job.RunID  `json:"cause"`
	Duration   *float64    `json:"duration_seconds"`
}

func runObject(run *job.Run) runJSON {
	object := runJSON{
		ID: run.ID, Job: run.Job, Trigger: orNull(run.Trigger), Outcome: run.Outcome,
		Scheduled: timeOrNull(run.Scheduled), Started: timeOrNull(run.Started), Finished: timeOrNull(run.Finished),
		Attempt: orNull(run.Attempt), Missed: orNull(run.Missed), Reason: orNull(wording.RunReason(run)), Node: orNull(run.Node), Origin: orNull(run.Origin),
		Flow: orNull(run.Flow), Cause: orNull(run.Cause),
	}
	took, started := wording.Took(run, run.Finished)
	if started && run.Outcome != job.Running {
		object.Duration = new(took.Seconds())
	}
	if run.Exit != nil {
		object.ExitCode = &run.Exit.Code
		object.CPUSeconds = new(run.Exit.CPU.Seconds())
		object.PeakMemory = orNull(run.Exit.PeakMemory)
	}
	return object
}

// runCells is a line of history. live says whether a scheduler is running.
func (a *app) runCells(run *job.Run, live bool) []cell {
	clock := clockAt(time.Now())
	took, note := tookCell(run, clock.Now), wording.FullRunNote(run, clock)
	if run.Outcome == job.Running && !live {
		took, note = plain("-"), strings.TrimSuffix("its scheduler died; the next one settles it; "+note, "; ")
	}
	if run.Node != "" && a.state.IsCluster() {
		note = strings.TrimPrefix(note+"; on "+run.Node, "; ")
	}
	return []cell{idCell(run.ID), plain(clock.Time(run.Started)), plain(string(run.Job)), wording.Outcome(run.Outcome), took, plain(note)}
}

func idCell(id job.RunID) cell { return plain(strconv.FormatInt(int64(id), 10)) }

func tookCell(run *job.Run, now time.Time) cell {
	took, started := wording.Took(run, now)
	if !started {
		return plain("-")
	}
	return plain(timetext.Brief(took))
}
