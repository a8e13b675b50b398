package core

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/forecast"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
)

// MaxForecast is the most fires that [Scheduler.Forecast] returns.
const MaxForecast = 10_000_000

// A Span is a stretch of time, From included and Until not. A zero From is now,
// and a zero Until is for ever.
type Span struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

func (span Span) validate() error {
	for _, t := range [...]time.Time{span.From, span.Until} {
		if !t.IsZero() && (t.Unix() <= 0 || t.Year() > 2200) {
			return fmt.Errorf("%w time %s: it must be in the years 1970 to 2200", ErrInvalid, t.Format(time.RFC3339))
		}
	}
	return nil
}

func (span Span) end() series.Instant { return cmp.Or(series.InstantOf(span.Until), math.MaxInt64) }

// Expected is a fire that a forecast expects.
type Expected struct {
	Time    time.Time `json:"time"`
	Job     job.Key   `json:"job"`
	Trigger job.Key   `json:"trigger"`
	// MovedFrom is the excluded time that it has been rolled from, if any, and MovedBy the calendar.
	MovedFrom time.Time `json:"moved_from,omitzero"`
	MovedBy   string    `json:"moved_by,omitzero"`
}

// Forecast yields, in order, what the definitions would fire within span if they
// were first loaded at its start. It runs and stores nothing.
func Forecast(ctx context.Context, defs Definitions, span Span) iter.Seq2[Expected, error] {
	return func(yield func(Expected, error) bool) {
		from := series.InstantOf(cmp.Or(span.From, time.Now()))
		st := store.New(new(event.Bus))
		err := cmp.Or(span.validate(), st.Apply(&store.Change{Definitions: store.Definitions(defs)}, from))
		if err != nil {
			yield(Expected{}, err)
			return
		}
		st.FastForward(from)
		expected(ctx, forecast.New(st, from, from, span.end()))(yield)
	}
}

// Forecast returns, in order, the next fires within span, up to limit unless
// that is zero. It knows of pauses and their ends, and takes runs to need no time.
func (s *Scheduler) Forecast(ctx context.Context, span Span, limit int) (fires []Expected, err error) {
	most := math.MaxInt
	if limit > 0 && span.From.IsZero() {
		most = limit
	}
	f, err := s.fork(ctx, span, most)
	if err != nil {
		return nil, err
	}
	sim := forecast.New(f.Store, f.Now, series.InstantOf(span.From), span.end())
	for i := range f.Running {
		sim.Adopt(&f.Running[i], f.Now)
	}
	for fire, err := range expected(ctx, sim) {
		if err != nil {
			return nil, err
		}
		if len(fires) == MaxForecast {
			return nil, fmt.Errorf("%w forecast: it has more than %d fires", ErrInvalid, MaxForecast)
		}
		fires = append(fires, fire)
		if len(fires) == limit {
			break
		}
	}
	return fires, nil
}

func expected(ctx context.Context, sim *forecast.Simulation) iter.Seq2[Expected, error] {
	return func(yield func(Expected, error) bool) {
		for run := range sim.Runs(ctx) {
			if !run.Dropped && !yield(Expected{run.Start.Time(), run.Job, run.Trigger, run.MovedFrom.Time(), run.MovedBy}, nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(Expected{}, err)
		}
	}
}

// fork copies the store as far as the end of span or the first most triggers.
func (s *Scheduler) fork(ctx context.Context, span Span, most int) (f *store.Fork, err error) {
	if err := span.validate(); err != nil {
		return f, err
	}
	s.loop.Read(ctx, func(v *store.View) { f, err = v.Fork(span.end(), most) })
	return f, err
}
