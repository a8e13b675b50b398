package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

func (a *app) logsCommand() *cobra.Command {
	var follow bool
	cmd := &cobra.Command{
		Use:   "logs KEY|RUN",
		Short: "Print a run's output",
		Long: `Print what a run wrote: the run with that number, or the latest of a job or a
trigger, even one that has been removed. Of long output the start and the end
are kept, and a line marks the gap.`,
		Example: `  belfry logs backup
  belfry logs 812 --follow`,
		Args:              takes(1, 1, "one key or run number"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withState(ctx, toLook, func(s session) error { return a.logs(ctx, s, args[0], follow) })
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends; first wait for it to start, if it is queued")
	a.jsonFlag(cmd)
	return cmd
}

// parseRunID reads a run's number. A job that is named by a number is typed with its group.
func parseRunID(typed string) (job.RunID, bool) {
	id, err := strconv.ParseUint(typed, 10, 63)
	return job.RunID(id), err == nil && id > 0
}

// startedOutcomes are those of the runs that may have written something.
var startedOutcomes = slices.Concat([]job.Outcome{job.Running, job.OK}, badOutcomes)

func (a *app) logs(ctx context.Context, s session, typed string, follow bool) error {
	id, isRun := parseRunID(typed)
	if !isRun {
		run, err := a.latestRun(ctx, s, typed, follow && s.live())
		if err != nil {
			return err
		}
		if id = run.ID; a.out.terminal {
			a.say("%s, started %s: %s", runText(run), shortTime(run.Started), run.Outcome)
		}
	}
	written, err := a.copyOutput(ctx, s, id, follow)
	if err == nil && written == 0 {
		a.say("No output of run %d is on record.", id)
	}
	return err
}

// latestRun returns the latest run of a typed key. If patient, it waits for one
// that has been asked for by hand, and for the first of a job that has had none.
func (a *app) latestRun(ctx context.Context, s session, typed string, patient bool) (*job.Run, error) {
	q, err := historyOf(ctx, s, typed)
	if err != nil {
		return nil, err
	}
	q.Outcomes = startedOutcomes
	for waited := false; ; waited = true {
		expected := patient && hasPendingRun(ctx, s, q.Job)
		switch run, err := newest(ctx, s, q); {
		case err != nil:
			return nil, err
		case run != nil && (!expected || run.Outcome == job.Running):
			return run, nil
		case !patient:
			return nil, fmt.Errorf("%s has not run yet", typed)
		case !waited:
			a.say("Waiting for %s to start…", typed)
		}
		time.Sleep(slowestPoll)
		if err := s.stillLive(ctx); err != nil {
			return nil, fmt.Errorf("%s has not started: %w", typed, err)
		}
	}
}

func hasPendingRun(ctx context.Context, v core.Viewer, key job.Key) bool {
	if key == "" {
		return false
	}
	snapshot, _ := v.Snapshot(ctx, core.View{Filter: string(key), Rows: everything}) // the next call fails too
	return slices.ContainsFunc(snapshot.Rows.Items, func(row core.Row) bool { return row.Job == key && row.Origin == job.Manual })
}

// runByID returns a run that has started.
func runByID(ctx context.Context, v core.Viewer, id job.RunID) (*job.Run, error) {
	run, err := newest(ctx, v, journal.Query{ID: id})
	if err == nil && run == nil {
		return nil, fmt.Errorf("run %d: %w", id, core.ErrNoRun)
	}
	return run, err
}
