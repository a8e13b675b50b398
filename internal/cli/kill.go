package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

func (a *app) killCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "kill KEY|RUN",
		Short: "Stop a run",
		Long: `Stop the run with that number, or every run of a job or a trigger. A command's
processes get SIGTERM, and SIGKILL 5 seconds later. The run is not retried, and
the job's schedule does not change. A key also drops the manual runs, reruns and
backfills that are queued for its job.`,
		Example: `  belfry kill backup
  belfry kill 812`,
		Args:              takes(1, 1, "one key or run number"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withState(ctx, toChange, func(s session) error {
				if id, ok := parseRunID(args[0]); ok {
					return a.killRun(ctx, s, id)
				}
				return a.killAll(ctx, s, args[0])
			})
		}),
	}
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) killRun(ctx context.Context, s session, id job.RunID) error {
	run, err := runByID(ctx, s, id)
	switch {
	case errors.Is(err, core.ErrNoRun):
		return a.cancelQueued(ctx, s, id, err)
	case err != nil:
		return err
	case run.Outcome != job.Running:
		return fmt.Errorf("%s is not running: its outcome is %s", runName(run), run.Outcome)
	}
	return a.kill(ctx, s, *run)
}

// cancelQueued drops a manual run that has not started, and so is not in history.
// If there is no such run either, it returns notInHistory.
func (a *app) cancelQueued(ctx context.Context, s session, id job.RunID, notInHistory error) error {
	err := s.Kill(ctx, id)
	switch {
	case errors.Is(err, core.ErrNotRunning):
		return notInHistory
	case err != nil:
		return err
	}
	return a.result(killedJSON{ID: &id, Dropped: 1}, "Cancelled run %d.", id)
}

func (a *app) killAll(ctx context.Context, s session, typed string) error {
	q, err := findRuns(ctx, s, typed)
	if err != nil {
		return err
	}
	// The queue goes first, so that nothing starts in the place of what is killed.
	dropped, err := a.dropQueued(ctx, s, typed)
	if err != nil {
		return err
	}
	q.Outcomes = []job.Outcome{job.Running}
	runs, err := allRuns(ctx, s, q)
	if err != nil {
		return err
	}
	if len(runs) == 0 && dropped == 0 {
		return fmt.Errorf("%s is not running%s", typed, openFlowOf(ctx, s, q.Job))
	}
	for i := range runs {
		if runs[i].Job != runs[0].Job { // jobs of one name that were removed from several groups
			return fmt.Errorf("%q %w: it could be %s, %s", typed, lookup.ErrAmbiguous, runs[0].Job, runs[i].Job)
		}
	}
	return a.kill(ctx, s, runs...)
}

// openFlowOf completes a message with the flow that a job is waiting for, if any.
func openFlowOf(ctx context.Context, v core.Viewer, key job.Key) string {
	detail, _ := v.Detail(ctx, key) // zero if it has been removed
	wait := detail.Row.Wait
	if wait == nil || wait.Kind != trigger.ForFlow {
		return ""
	}
	return ": it waits for " + wait.String()
}

// dropQueued drops the manual runs, reruns and backfills of a key's job.
func (a *app) dropQueued(ctx context.Context, s session, typed string) (dropped int, _ error) {
	match, err := lookup.Key(ctx, s, typed)
	if errors.Is(err, core.ErrNotFound) { // it has been removed
		return 0, nil
	}
	if err == nil {
		dropped, err = s.Cancel(ctx, match.Job)
	}
	if err != nil || dropped == 0 {
		return 0, err
	}
	return dropped, a.result(killedJSON{Job: &match.Job, Dropped: dropped}, "Dropped %s of %s.", plural.Count(dropped, "queued request"), string(match.Job))
}

type killedJSON struct {
	ID      *job.RunID `json:"id"`
	Job     *job.Key   `json:"job"`
	Dropped int        `json:"dropped"`
}

// kill stops runs that history shows as running.
func (a *app) kill(ctx context.Context, s session, runs ...job.Run) error {
	before, err := s.Snapshot(ctx, core.View{Running: 1})
	if err != nil {
		return err
	}
	for _, run := range runs {
		if !s.live() {
			return fmt.Errorf("%s was left by a scheduler that died, and %w to stop it: start one, then kill it", runName(&run), host.ErrNoScheduler)
		}
		report := wording.Report{Done: "Stopping " + runName(&run) + "."}
		err := s.Kill(ctx, run.ID)
		switch {
		case errors.Is(err, core.ErrNotRunning):
			report = wording.Unchanged("%s has just ended", runName(&run))
		case err != nil:
			return err
		case slices.Contains(before.Killed, run.ID):
			report = wording.Unchanged("%s is stopping already", runName(&run))
		}
		if err := a.report(killedJSON{ID: &run.ID, Job: &run.Job}, report); err != nil {
			return err
		}
	}
	return nil
}
