package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

func (a *app) rmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rm KEY",
		Aliases: []string{"remove"},
		Short:   "Remove a job or a trigger that was added by hand",
		Long: `Remove a job with its triggers, or one trigger. Its history stays, and a run that
is going goes on. What a file defines is removed by editing the file. A job that
others run after cannot be removed.`,
		Example:           `  belfry rm nightly/backup`,
		Args:              takes(1, 1, "one key"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withState(ctx, toChange, func(s session) error { return a.rm(ctx, s, args[0]) })
		}),
	}
	a.jsonFlag(cmd)
	return cmd
}

type removedJSON struct {
	Job     job.Key  `json:"job"`
	Trigger *job.Key `json:"trigger"`
}

func (a *app) rm(ctx context.Context, s session, typed string) error {
	match, err := findKey(ctx, s, typed)
	if err != nil {
		return err
	}
	detail, err := s.Detail(ctx, match.Job)
	if err != nil {
		return err
	}
	target := lookup.Target(match)
	change := core.Change{RemoveJobs: []job.Key{target.Job}}
	if target.Trigger != "" {
		change = core.Change{RemoveTriggers: []job.Key{target.Trigger}}
	}
	err = s.Apply(ctx, change)
	if errors.Is(err, core.ErrInUse) {
		return fmt.Errorf("%w; remove that first, or change what it follows", err)
	}
	if err != nil {
		return err
	}
	if err := a.result(removedJSON{match.Job, orNull(match.Trigger)}, "Removed %s.", wording.Target(target)); err != nil {
		return err
	}
	if detail.Row.Run != 0 {
		a.say("Run %d goes on; 'belfry kill %[1]d' stops it.", detail.Row.Run)
	}
	return nil
}
