package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

// runFlags are those that run and rerun share.
type runFlags struct{ only, wait bool }

func (f *runFlags) declare(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.only, "only", false, "leave out the steps that follow the job")
	waitFlag(cmd, &f.wait)
}

func waitFlag(cmd *cobra.Command, wait *bool) {
	cmd.Flags().BoolVarP(wait, "wait", "w", false, "stream the output, through retries and steps, and exit with 0 only for a success")
}

func (a *app) runCommand() *cobra.Command {
	var (
		f     runFlags
		pairs []string
	)
	cmd := &cobra.Command{
		Use:   "run KEY",
		Short: "Run a job now",
		Long: `Run a job now, even if it is paused or its gate is closed. The root of a flow takes
its steps along; a step runs alone. The run waits for a worker, for its locks and,
unless the job is concurrent, for its other runs. The job's schedule does not change.`,
		Example: `  belfry run backup
  belfry run reports/daily --wait --data DAY=2027-03-01
  belfry run dump --only`,
		Args:              takes(1, 1, "one key"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			data, err := parsePairs("data", "NAME=VALUE", pairs)
			if err != nil {
				return err
			}
			return a.withState(ctx, toChange, func(s session) error { return a.run(ctx, s, args[0], data, f) })
		}),
	}
	f.declare(cmd)
	cmd.Flags().StringArrayVar(&pairs, "data", nil, "data for this run and its steps, as `NAME=VALUE`; repeats")
	a.jsonFlag(cmd)
	return cmd
}

// runRefJSON names a run that a command has acted on.
type runRefJSON struct {
	ID  job.RunID `json:"id"`
	Job *job.Key  `json:"job"`
}

func (a *app) run(ctx context.Context, s session, typed string, data job.Data, f runFlags) error {
	match, err := findKey(ctx, s, typed)
	if err == nil && f.wait {
		err = checkCanWait(ctx, s, typed)
	}
	if err != nil {
		return err
	}
	start := s.RunNow
	if f.only {
		start = s.RunOnly
	}
	id, err := start(ctx, match.Job, data)
	if err != nil {
		return err
	}
	r := request{id: id, job: match.Job}
	a.sayDelay(ctx, s, r)
	if f.wait {
		return a.await(ctx, s, r)
	}
	steps := ""
	if !f.only {
		steps = stepsAfter(ctx, s, match.Job)
	}
	return a.result(runRefJSON{id, &match.Job}, "Queued run %d of %s%s.", id, string(match.Job), steps)
}

// stepsAfter completes a message with the steps that a root takes along, if it does.
func stepsAfter(ctx context.Context, v core.Viewer, key job.Key) string {
	flow, err := v.Flow(ctx, key)
	if err != nil || flow.Steps[0].Job != key || len(flow.Steps) == 1 {
		return ""
	}
	return " with its " + plural.Count(len(flow.Steps)-1, "step")
}

// sayDelay says what a run that has just been queued waits for, if anything.
func (a *app) sayDelay(ctx context.Context, s session, r request) {
	delay := whyDelayed(ctx, s, r)
	if delay != "" {
		a.say("Run %d waits %s; 'belfry kill %[1]d' cancels it.", r.id, delay)
	}
}

// whyDelayed completes "the run waits…", or returns "".
func whyDelayed(ctx context.Context, s session, r request) string {
	if !s.live() || statusOf(ctx, s).Mode != core.Running {
		return "until a scheduler starts firing"
	}
	detail, _ := s.Detail(ctx, job.Key(fmt.Sprint(string(r.job), "#", r.id))) // zero once the run is over
	row := &detail.Row
	switch {
	case row.Run != 0 && row.Run != r.id:
		return fmt.Sprintf("for run %d to end", row.Run)
	case row.Wait != nil:
		return "for " + row.Wait.String()
	}
	return ""
}
