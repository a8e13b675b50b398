package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

type backfillFlags struct {
	core.Backfill
	dryRun, yes, wait bool
}

func (a *app) backfillCommand() *cobra.Command {
	var f backfillFlags
	cmd := &cobra.Command{
		Use:   "backfill KEY --from T [--until T]",
		Short: "Run a job for its slots in the past",
		Long: `Run a job, or its flow, for each of its slots at or after --from and before --until,
oldest first and one at a time. Slots that have succeeded are left out. It stands
behind every scheduled fire and survives restarts; 'belfry kill KEY' ends it.`,
		Example: `  belfry backfill reports/daily --from 7d --dry-run
  belfry backfill reports/daily --from 2027-03-01 --until 2027-03-08 --all --wait`,
		Args:              takes(1, 1, "one key"),
		ValidArgsFunction: a.completeKey,
		RunE: a.action(func(ctx context.Context, args []string) error {
			access := toChange
			switch {
			case f.Span.From.IsZero():
				return usagef("backfill needs --from: a time, or a duration such as 7d for that long ago")
			case f.dryRun && f.wait:
				return usagef("--dry-run runs nothing, so it does not go with --wait")
			case f.dryRun:
				access = toLook
			}
			if err := checkOrder("from", f.Span.From, f.Span.Until); err != nil {
				return err
			}
			return a.withState(ctx, access, func(s session) error { return a.backfill(ctx, s, args[0], &f) })
		}),
	}
	flags := cmd.Flags()
	flags.Var(pastTime(&f.Span.From), "from", "start at this `time`, or that long ago: 2027-03-01, 7d")
	flags.Var(pastTime(&f.Span.Until), "until", "stop before this `time` (default: now)")
	flags.BoolVar(&f.All, "all", false, "also run the slots that have succeeded")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list the slots, and run nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	waitFlag(cmd, &f.wait)
	a.jsonFlag(cmd)
	return cmd
}

type backfillJSON struct {
	Job   job.Key `json:"job"`
	Slots int     `json:"slots"`
}

func (a *app) backfill(ctx context.Context, s session, typed string, f *backfillFlags) error {
	match, err := findKey(ctx, s, typed)
	if err == nil && f.wait {
		err = checkCanWait(ctx, s, typed)
	}
	if err != nil {
		return err
	}
	target := lookup.Target(match)
	f.Key = cmp.Or(target.Job, target.Trigger)
	if f.dryRun {
		return a.listSlots(ctx, s, f.Backfill)
	}
	steps := stepsAfter(ctx, s, match.Job)
	if a.canAsk(f.yes) {
		if err := confirmBackfill(ctx, s, &f.Backfill, steps); err != nil {
			return err
		}
	}
	accepted, err := s.Backfill(ctx, f.Backfill)
	if err != nil {
		return err
	}
	object, slots := backfillJSON{match.Job, accepted.Slots}, plural.Count(accepted.Slots, "slot")
	switch {
	case accepted.Slots == 0:
		return a.report(object, wording.Unchanged("%s", whyNoSlots(ctx, s, f.Backfill)))
	case f.wait:
		a.say("Backfilling %s of %s%s.", slots, string(f.Key), steps)
		return a.await(ctx, s, request{id: accepted.Request, job: match.Job})
	}
	return a.result(object, "Backfilling %s of %s%s; 'belfry kill %[2]s' ends it.", slots, string(f.Key), steps)
}

// confirmBackfill asks, and ends b at the last slot that was agreed to.
func confirmBackfill(ctx context.Context, v core.Viewer, b *core.Backfill, steps string) error {
	slots, err := v.Slots(ctx, *b)
	if err != nil || len(slots) == 0 {
		return err
	}
	clock, first, last := clockAt(time.Now()), slots[0].Time, slots[len(slots)-1].Time
	b.Span.Until = last.Add(time.Millisecond)
	what := fmt.Sprintf("This runs %s%s for %s, from %s to %s.", string(b.Key), steps, plural.Count(len(slots), "slot"), clock.Time(first), clock.Time(last))
	if !slices.Contains([]string{"y", "yes"}, ask(what, "[y]es, [N]o")) {
		return errors.New("nothing was run")
	}
	return nil
}

func (a *app) listSlots(ctx context.Context, v core.Viewer, b core.Backfill) error {
	slots, err := v.Slots(ctx, b)
	if err != nil {
		return err
	}
	if len(slots) == 0 {
		a.say("Nothing would run: %s.", whyNoSlots(ctx, v, b))
		return nil
	}
	if err := a.printForecast(withoutErrors(slots), &forecastFlags{zone: time.Local}); err != nil {
		return err
	}
	a.say("That is %s. Nothing was run.", plural.Count(len(slots), "slot"))
	return nil
}

func whyNoSlots(ctx context.Context, v core.Viewer, b core.Backfill) string {
	b.All = true
	slots, _ := v.Slots(ctx, b)
	if len(slots) > 0 { // it has just been asked nearly the same
		return fmt.Sprintf("every slot of %s in that time has succeeded, or is running; --all runs them again", string(b.Key))
	}
	return string(b.Key) + " has no slot in that time"
}
