package core

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/forecast"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// MaxForecast is the most fires that [Scheduler.Forecast] returns.
const MaxForecast = 10_000_000

// Forecast yields, in order, what the definitions would fire within span if they
// were first loaded at its start. It runs and stores nothing.
func Forecast(ctx context.Context, defs Definitions, span Span) iter.Seq2[Expected, error] {
	return func(yield func(Expected, error) bool) {
		from := trigger.InstantOf(cmp.Or(span.From, time.Now()))
		st := store.New(new(event.Bus))
		err := cmp.Or(checkSpan(span), st.Apply(&Change{Definitions: defs}, from))
		if err != nil {
			yield(Expected{}, err)
			return
		}
		st.FastForward(from)
		forecast.Fires(ctx, st, from, span)(yield)
	}
}

// Forecast returns, in order, the next fires within span, up to limit unless
// that is zero. It knows of pauses and their ends, and takes runs to need no time.
func (s *Scheduler) Forecast(ctx context.Context, span Span, limit int) (fires []Expected, err error) {
	fork, now, _, err := s.fork(ctx, span)
	if err != nil {
		return nil, err
	}
	for fire, err := range forecast.Fires(ctx, fork, now, span) {
		if err != nil {
			return nil, err
		}
		if len(fires) == MaxForecast {
			return nil, fmt.Errorf("%w forecast: it has more than %d fires", ErrInvalid, MaxForecast)
		}
		if fires = append(fires, fire); len(fires) == limit {
			break
		}
	}
	return fires, nil
}

// Timeline returns the forecast for span, which must have an end, in columns:
// what each group runs, how full the pool gets, and where fires wait for it.
func (s *Scheduler) Timeline(ctx context.Context, span Span, columns int) (Timeline, error) {
	fork, now, going, err := s.fork(ctx, span)
	if err != nil {
		return Timeline{}, err
	}
	if span.From = cmp.Or(span.From, now.Time()); !span.Until.After(span.From) || columns < 1 || columns > forecast.MaxColumns {
		return Timeline{}, fmt.Errorf("%w timeline: it needs an end, and 1 to %d columns", ErrInvalid, forecast.MaxColumns)
	}
	return forecast.Chart(ctx, fork, now, span, columns, s.status().Workers, going)
}

// fork returns a copy of the store to run ahead, and the runs that are going.
func (s *Scheduler) fork(ctx context.Context, span Span) (fork *store.Store, now trigger.Instant, going []job.Run, err error) {
	if err := checkSpan(span); err != nil {
		return nil, 0, nil, err
	}
	s.loop.Look(func(st *store.Store, at trigger.Instant) {
		for fire := range st.Running() {
			going = append(going, fire.Run())
		}
		now = at
		fork, err = st.Fork(trigger.InstantOf(span.Until), now, s.loop.Breather(ctx))
	})
	return fork, now, going, err
}

func checkSpan(span Span) error {
	for _, t := range [...]time.Time{span.From, span.Until} {
		if !t.IsZero() && (t.Unix() <= 0 || t.Year() > 2200) {
			return fmt.Errorf("%w time %s: a forecast covers the years 1970 to 2200", ErrInvalid, t.Format(time.RFC3339))
		}
	}
	return nil
}
