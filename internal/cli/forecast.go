package cli

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

const defaultForecastCount = 20

type forecastFlags struct {
	files       fileFlags
	zone        *time.Location
	from, until string
	count       int // 0 is no limit
}

func (a *app) forecastCommand() *cobra.Command {
	var f forecastFlags
	cmd := &cobra.Command{
		Use:   "forecast [-f FILE|DIR]...",
		Short: "List what will fire, in order",
		Long: `List what will fire, in order, at or after --from and before --until: of the
files as if they were first loaded at --from, or else of the live schedule with
its pauses. Steps are listed at the time of their root, as if all went well.
Nothing is run or stored.`,
		Example: `  belfry forecast
  belfry forecast -f jobs.toml --from '2027-03-27 18:00' --until 2027-03-29`,
		Args: noArguments,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.forecast(ctx, &f) }),
	}
	f.files.declare(cmd, " (default: the live schedule)")
	cmd.Flags().StringVar(&f.from, "from", "", "start at this `time` (default: now)")
	cmd.Flags().StringVar(&f.until, "until", "", "stop before this `time`")
	cmd.Flags().VarP(parsed(&f.count, parsePositive), "count", "n", "list at most `N` fires (default 20, or all before --until)")
	zoneFlag(cmd, &f.zone, "the `zone` in which times are typed and shown")
	a.jsonFlag(cmd)
	return cmd
}

func (f *forecastFlags) span() (span core.Span, err error) {
	span.From, err = parseTime("from", f.from, f.zone)
	if err != nil {
		return span, err
	}
	span.Until, err = parseTime("until", f.until, f.zone)
	if err != nil {
		return span, err
	}
	from := cmp.Or(span.From, time.Now())
	if !span.Until.IsZero() && span.Until.Before(from) {
		return span, usagef("--until is before the forecast starts, at %s", wording.FullTime(from.In(f.zone)))
	}
	return span, nil
}

func (a *app) forecast(ctx context.Context, f *forecastFlags) error {
	span, err := f.span()
	if err != nil {
		return err
	}
	if span.Until.IsZero() {
		f.count = cmp.Or(f.count, defaultForecastCount)
	}
	f.files.options.Now, f.files.options.Cluster = span.From, a.state.IsCluster()
	specs, err := f.files.toRead()
	if err != nil {
		return err
	}
	if len(specs) > 0 {
		files, err := host.ReadFiles(specs)
		if err != nil {
			return explainProblems("there is no forecast", err)
		}
		a.sayWarnings(files)
		return a.printForecast(core.Forecast(ctx, host.Merge(files), span), f)
	}
	return a.withState(ctx, toLook, func(s session) error {
		fires, err := s.Forecast(ctx, span, f.count)
		if err != nil {
			return err
		}
		return a.printForecast(withoutErrors(fires), f)
	})
}

func withoutErrors(fires []core.Expected) iter.Seq2[core.Expected, error] {
	return func(yield func(core.Expected, error) bool) {
		for _, fire := range fires {
			if !yield(fire, nil) {
				return
			}
		}
	}
}

type fireJSON struct {
	Time      time.Time  `json:"time"`
	Job       job.Key    `json:"job"`
	Trigger   job.Key    `json:"trigger"`
	MovedFrom *time.Time `json:"moved_from"`
	MovedBy   *string    `json:"moved_by"`
}

func (a *app) printForecast(fires iter.Seq2[core.Expected, error], f *forecastFlags) error {
	table, listed := a.out.table("TIME", "JOB", "TRIGGER", "NOTE"), 0
	for fire, err := range fires {
		if err != nil {
			return err
		}
		fire.Time = fire.Time.In(f.zone)
		object, note := fireJSON{Time: fire.Time, Job: fire.Job, Trigger: fire.Trigger}, ""
		if !fire.MovedFrom.IsZero() {
			object.MovedFrom, object.MovedBy = new(fire.MovedFrom.In(f.zone)), &fire.MovedBy
			note = wording.Moved(*object.MovedFrom, fire.MovedBy)
		}
		if !a.json {
			table.add(plain(wording.FullTime(fire.Time)), plain(string(fire.Job)), quiet(string(fire.Trigger)), quiet(note))
		} else if err := a.out.object(object); err != nil {
			return err
		}
		listed++
		if listed == f.count {
			break
		}
		if listed%rowsAtOnce == 0 {
			table.print()
		}
	}
	table.print()
	if listed == 0 {
		a.say("Nothing will fire.")
	}
	return nil
}
