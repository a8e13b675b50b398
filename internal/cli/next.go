package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wall"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

func (a *app) nextCommand() *cobra.Command {
	var (
		zone  *time.Location
		from  string
		count = 5
	)
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Explain a cron expression and list its next times",
		Long: `Say a cron expression in English, and list its times strictly after --from.
Five fields or an @word are cron's dialect; six or seven are Quartz's, with seconds first.
An expression may follow CRON_TZ=ZONE, and @every 1h30m is an interval.`,
		Example: `  belfry next '30 2 * * 1-5'
  belfry next '0 0 9 ? * MON#1' --tz Europe/Berlin --from 2027-03-01 -n 12`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("next takes one expression, in quotes so that the shell leaves it whole")
			}
			return nil
		},
		RunE: a.action(func(_ context.Context, args []string) error {
			after, err := parseTime("from", from, zone)
			if err != nil {
				return err
			}
			schedule, err := trigger.Cron(args[0], zone)
			if err != nil {
				return err
			}
			if schedule == trigger.AtBoot() {
				return errors.New("@reboot fires once each time the machine boots, so it has no times to list")
			}
			return a.next(schedule, wall.OrLocal(zone), after, count)
		}),
	}
	zoneFlag(cmd, &zone, "the `zone` of the expression and of the times")
	cmd.Flags().StringVar(&from, "from", "", "start after this `time` (default: now)")
	cmd.Flags().VarP(parsed(&count, parsePositive), "count", "n", "list `N` times (default 5)")
	a.jsonFlag(cmd)
	return cmd
}

type nextJSON struct {
	Time time.Time `json:"time"`
}

func (a *app) next(schedule trigger.Schedule, zone *time.Location, from time.Time, count int) error {
	now := time.Now()
	start := cmp.Or(from, now)
	var warnings []string
	expr := trigger.ExprOf(schedule)
	if expr != nil {
		zone, warnings = expr.Zone(), expr.Warnings(start)
	}
	if !a.json {
		a.out.line("%s", schedule)
	}
	times, last := a.out.table(), start
	fires := firesAfter(schedule, start, count)
	for _, fire := range fires {
		last = fire.In(zone)
		switch {
		case a.json:
			if err := a.out.object(nextJSON{last}); err != nil {
				return err
			}
		case from.IsZero():
			times.add(plain(wording.FullTime(last)), quiet(timetext.Relative(last, now)))
		default:
			times.add(plain(wording.FullTime(last)))
		}
	}
	times.print()
	if len(fires) < count {
		a.say("It has no time after %s.", wording.FullTime(last.In(zone)))
	}
	for _, warning := range warnings {
		a.say("warning: %s", warning)
	}
	return nil
}

// firesAfter returns up to count fires strictly after a time, which an interval counts from.
func firesAfter(schedule trigger.Schedule, after time.Time, count int) (fires []time.Time) {
	expr := trigger.ExprOf(schedule)
	if expr == nil {
		return (&trigger.Trigger{Schedule: schedule}).Upcoming(after.Truncate(time.Second), trigger.Chain{}, count)
	}
	for t := expr.Next(after); !t.IsZero() && len(fires) < count; t = expr.Next(t) {
		fires = append(fires, t)
	}
	return fires
}
