package core

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/loop"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

// RunNow queues a run of a job, with data over the job's own, and returns the ID
// that it will have. That of a root opens a flow, and that of a step runs alone.
// It ignores the job's pauses and gates, but waits for a worker, for its locks and,
// unless the job is concurrent, for its other runs.
func (s *Scheduler) RunNow(ctx context.Context, key job.Key, data job.Data) (job.RunID, error) {
	return s.runNow(ctx, key, data, WithSteps)
}

// RunOnly is [Scheduler.RunNow] without the steps that follow the job.
func (s *Scheduler) RunOnly(ctx context.Context, key job.Key, data job.Data) (job.RunID, error) {
	return s.runNow(ctx, key, data, Only)
}

func (s *Scheduler) runNow(ctx context.Context, key job.Key, data job.Data, scope Scope) (id job.RunID, err error) {
	err = s.loop.Change(ctx, func(st *store.Store, now series.Instant) error {
		id, err = st.RunNow(key, data, scope == Only, now)
		return err
	})
	return id, err
}

// Cancel drops the manual runs, reruns and backfills that are queued for a job, with
// the retries and steps that come of such runs. It puts them on record, and returns
// how many there were. Runs that are going go on: see [Scheduler.Kill].
func (s *Scheduler) Cancel(ctx context.Context, key job.Key) (dropped int, err error) {
	err = s.loop.Change(ctx, func(st *store.Store, now series.Instant) error {
		dropped, err = st.CancelAll(key, now)
		return err
	})
	return dropped, err
}

// Kill cancels a run's context and returns without waiting. The run ends as
// killed, and is not retried. A manual run that has not started is dropped.
// A second kill changes nothing: see [Snapshot.Killed].
func (s *Scheduler) Kill(ctx context.Context, run job.RunID) error {
	var queued bool
	var key job.Key
	s.loop.Read(ctx, func(v *store.View) { key, queued = v.Unfinished(run) })
	if queued {
		err := s.loop.Change(ctx, func(st *store.Store, now series.Instant) error {
			queued = st.Cancel(run, now)
			return nil
		})
		if queued || err != nil {
			return err
		}
	}
	// A fire reaches the workers with its commit.
	if _, err := s.loop.Journal(ctx); err != nil {
		return err
	}
	if err := s.loop.Executor.Kill(ctx, run); err != nil {
		return err
	}
	s.auditOutside(ctx, func(st *store.Store, now series.Instant) { st.NoteKill(key, run, now) })
	return nil
}

// auditOutside records a change that was not made to the store. That has had its
// effect even if the journal fails, and so the error is of no use to the caller.
func (s *Scheduler) auditOutside(ctx context.Context, record func(*store.Store, series.Instant)) {
	_ = s.loop.Change(ctx, func(st *store.Store, now series.Instant) error {
		record(st, now)
		return nil
	})
}

// SkipNext drops a trigger's next fire, or all that it owes, and records that as missed.
func (s *Scheduler) SkipNext(ctx context.Context, key job.Key) error {
	return s.loop.Change(ctx, func(st *store.Store, now series.Instant) error { return st.SkipNext(key, now) })
}

// ResetError takes a trigger out of error, if it is in error. Given the key of a
// job and no trigger, it does so for all the job's triggers.
func (s *Scheduler) ResetError(ctx context.Context, key job.Key) error {
	return s.loop.Change(ctx, func(st *store.Store, now series.Instant) error { return st.ResetError(key, now) })
}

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
