package core

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/loop"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

// Resize sets the number of workers, or [Unlimited], for as long as the process
// runs. Runs in excess of a smaller number go on to their end.
func (s *Scheduler) Resize(ctx context.Context, workers int) error {
	if err := s.loop.Executor.Resize(ctx, workers); err != nil {
		return err
	}
	if s.loop.Status().Mode != loop.Idle { // until the start it is a setting, not anyone's change
		pool := store.Subject{Name: "the pool", Detail: workersText(workers)}
		s.auditOutside(ctx, func(st *store.Store, now series.Instant) { st.Audit.Record(store.Resized, pool, now) })
	}
	s.events.Publish(func() event.Event {
		return event.Event{Kind: event.PoolResized, Time: time.Now(), Text: workersText(workers)}
	})
	return nil
}

func workersText(workers int) string {
	if workers == Unlimited {
		return "no limit"
	}
	return plural.Count(workers, "worker")
}
