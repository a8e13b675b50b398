package core

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/forecast"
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
	most := math.MaxInt
	if limit > 0 && span.From.IsZero() {
		most = limit
	}
	start, err := s.fork(ctx, span, most)
	if err != nil {
		return nil, err
	}
	for fire, err := range forecast.Fires(ctx, start.Store, start.Now, span) {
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
	start, err := s.fork(ctx, span, forecast.MaxTriggers)
	if err != nil {
		return Timeline{}, err
	}
	if span.From = cmp.Or(span.From, start.Now.Time()); !span.Until.After(span.From) || columns < 1 || columns > forecast.MaxColumns {
		return Timeline{}, fmt.Errorf("%w timeline: it needs an end, and 1 to %d columns", ErrInvalid, forecast.MaxColumns)
	}
	return forecast.Chart(ctx, start, span, columns, s.status().Workers)
}

// fork copies the store as far as the end of span or the first most triggers.
func (s *Scheduler) fork(ctx context.Context, span Span, most int) (start forecast.Start, err error) {
	if err := checkSpan(span); err != nil {
		return start, err
	}
	s.loop.Look(func(st *store.Store, now trigger.Instant) {
		for fire := range st.Running() {
			start.Going = append(start.Going, fire.Run())
		}
		start.Now = now
		start.Store, start.Reach, err = st.Fork(now, cmp.Or(trigger.InstantOf(span.Until), math.MaxInt64), most, s.loop.Breather(ctx))
	})
	return start, err
}

func checkSpan(span Span) error {
	for _, t := range [...]time.Time{span.From, span.Until} {
		if !t.IsZero() && (t.Unix() <= 0 || t.Year() > 2200) {
			return fmt.Errorf("%w time %s: a forecast covers the years 1970 to 2200", ErrInvalid, t.Format(time.RFC3339))
		}
	}
	return nil
}
