package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lookup"
)

func (a *app) logsCommand() *cobra.Command {
	var (
		follow bool
		search core.Search
	)
	cmd := &cobra.Command{
		Use:   "logs KEY|RUN | logs [KEY] --grep TEXT",
		Short: "Print a run's output, or search that of many",
		Long: `Print what a run wrote: the run with that number, or the latest of a job or a
trigger, even one that has been removed. Of long output the start and the end
are kept, and a line marks the gap.

With --grep, list the lines that hold a text, in the output of all runs or those of
a key, newest run first. It exits with 1 if there are none.`,
		Example: `  belfry logs backup
  belfry logs 812 --follow
  belfry logs --grep "disk full" --since 12h`,
		Args: func(cmd *cobra.Command, args []string) error {
			given := cmd.Flags().Changed
			switch {
			case given("grep") && search.Text == "":
				return errors.New("--grep needs a text")
			case given("grep") && follow:
				return errors.New("--grep searches what is there, so it does not go with --follow")
			case given("grep"):
				return takes(0, 1, "one key or run number")(cmd, args)
			case given("since") || given("until") || given("ignore-case"):
				return errors.New("--since, --until and --ignore-case go with --grep")
			}
			return takes(1, 1, "one key or run number")(cmd, args)
		},
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			if err := checkOrder("since", search.Runs.Since, search.Runs.Until); err != nil {
				return err
			}
			return a.withState(ctx, toLook, func(s session) error {
				if search.Text == "" {
					return a.logs(ctx, s, args[0], follow)
				}
				if err := narrowSearch(ctx, s, &search.Runs, args); err != nil {
					return err
				}
				return a.grep(ctx, s, search)
			})
		}),
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the run ends; first wait for it to start, if it is queued")
	cmd.Flags().StringVar(&search.Text, "grep", "", "list the lines that hold this `text`, which is no pattern")
	cmd.Flags().BoolVarP(&search.IgnoreCase, "ignore-case", "i", false, "with --grep, in any letter case")
	spanFlags(cmd, &search.Runs)
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) logs(ctx context.Context, s session, typed string, follow bool) error {
	id, isRun := parseRunID(typed)
	if !isRun {
		run, err := a.latestRun(ctx, s, typed, follow && s.live())
		if err != nil {
			return err
		}
		id = run.ID
		if a.out.terminal {
			a.say("%s, started %s: %s", runName(run), clockAt(time.Now()).Time(run.Started), run.Outcome)
		}
	}
	written, err := a.copyOutput(ctx, s, id, follow)
	if err != nil {
		return err
	}
	if follow {
		run, err := runByID(ctx, s, id)
		if err != nil {
			return err
		}
		if err := checkOutputKept(run); err != nil {
			return err
		}
	}
	if written == 0 {
		a.say("No output of run %d is on record.", id)
	}
	return nil
}

// latestRun returns the latest run of a typed key. With wait, it first waits for a
// manual run that is queued, or for the first run of a job that has had none.
func (a *app) latestRun(ctx context.Context, s session, typed string, wait bool) (*job.Run, error) {
	q, err := findRuns(ctx, s, typed)
	if err != nil {
		return nil, err
	}
	q.Outcomes = job.StartedOutcomes()
	for waited := false; ; waited = true {
		queued := wait && len(queuedByHand(ctx, s, q.Job)) > 0
		run, err := lookup.Newest(ctx, s, q)
		switch {
		case err != nil:
			return nil, err
		case run != nil && (!queued || run.Outcome == job.Running):
			return run, nil
		case !wait:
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
