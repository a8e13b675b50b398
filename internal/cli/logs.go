package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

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
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends")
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
		q, err := historyOf(ctx, s, typed)
		if err != nil {
			return err
		}
		q.Outcomes = startedOutcomes
		run, err := newest(ctx, s, q)
		if err != nil {
			return err
		} else if run == nil {
			return fmt.Errorf("%s has not run yet", typed)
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

// runByID returns a run that has started.
func runByID(ctx context.Context, v core.Viewer, id job.RunID) (*job.Run, error) {
	run, err := newest(ctx, v, journal.Query{ID: id})
	if err == nil && run == nil {
		return nil, fmt.Errorf("run %d: %w", id, core.ErrNoRun)
	}
	return run, err
}
