package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

type resumeFlags struct {
	targetFlags
	skip, yes bool
}

func (a *app) resumeCommand() *cobra.Command {
	var f resumeFlags
	cmd := &cobra.Command{
		Use:   "resume KEY|--group G|--all",
		Short: "Lift a pause",
		Long: `Lift a pause. Fires that passed meanwhile follow each trigger's misfire policy:
resume says what that sets off, and asks first on a terminal.

Pauses are independent: a trigger's own pause outlasts the resume of its group,
and a group's the resume of everything.`,
		Example: `  belfry resume backup
  belfry resume --group etl --skip-missed`,
		RunE: a.action(func(ctx context.Context, args []string) error {
			return a.withState(ctx, toChange, func(s session) error { return a.resume(ctx, s, &f, args) })
		}),
	}
	a.declareTarget(cmd, &f.targetFlags)
	cmd.Flags().BoolVar(&f.skip, "skip-missed", false, "record the fires that passed as missed, and run none")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	a.jsonFlag(cmd)
	return cmd
}

type resumedJSON struct {
	Target      job.Target `json:"target"`
	Triggers    int        `json:"triggers"`
	StillPaused int        `json:"still_paused"`
	Missed      int        `json:"missed"`
	Runs        int        `json:"runs"`
	Changed     bool       `json:"changed"`
}

func (a *app) resume(ctx context.Context, s session, f *resumeFlags, args []string) error {
	target, err := f.resolve(ctx, s, args)
	if err == nil && target.Group != "" {
		err = checkGroup(ctx, s, target.Group)
	}
	if err != nil {
		return err
	}
	missed := core.FollowPolicy
	if f.skip {
		missed = core.SkipMissed
	} else if a.canAsk(f.yes) {
		missed, err = askAboutMissed(ctx, s, target)
		if err != nil {
			return err
		}
	}
	effect, err := s.Resume(ctx, target, missed)
	if err != nil {
		return err
	}
	report := wording.Resumed(target, effect)
	object := resumedJSON{
		Target: target, Triggers: effect.Triggers, StillPaused: effect.StillPaused,
		Missed: effect.Fires, Runs: effect.Runs, Changed: report.Done != "",
	}
	if err := a.report(object, report); err != nil {
		return err
	}
	key := cmp.Or(target.Trigger, target.Job)
	if key != "" && object.Changed && effect.StillPaused == 0 && isGroupPaused(ctx, s, key.Group()) {
		a.say("It now fires, though the rest of group %s stays paused.", key.Group())
	}
	return nil
}

func isGroupPaused(ctx context.Context, v core.Viewer, name string) bool {
	snapshot, _ := v.Snapshot(ctx, core.View{Groups: everything}) // it is only for a remark
	return slices.Contains(pausedGroups(&snapshot), name)
}

// askAboutMissed asks what to do, if resuming target would set off any run.
func askAboutMissed(ctx context.Context, v core.Viewer, target job.Target) (core.Missed, error) {
	owed, err := v.Owed(ctx, target)
	if err != nil || owed.Runs == 0 {
		return core.FollowPolicy, err
	}
	what := fmt.Sprintf("Resuming %s sets off %s at once, for %s.", wording.Target(target), plural.Count(owed.Runs, "run"), plural.Count(owed.Fires, "missed fire"))
	switch ask(what, "[y]es, [s]kip them, [N]o") {
	case "y", "yes":
		return core.FollowPolicy, nil
	case "s", "skip":
		return core.SkipMissed, nil
	}
	return core.FollowPolicy, errors.New("nothing was resumed")
}
