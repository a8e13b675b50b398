package core

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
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

// A Scope says whether a run by hand takes the steps that follow its job along.
type Scope string

// The scopes.
const (
	WithSteps Scope = ""
	Only      Scope = "only"
)

// Rerun queues a line of history to run again, with the same scheduled time and
// data, and returns the ID that the run will have. It may also be a fire that was
// missed or a step that was skipped. In a flow, all that is downstream of it is
// decided afresh, unless the scope is [Only]; the other steps keep their results.
// Like [Scheduler.RunNow], it ignores the job's pauses and gates.
func (s *Scheduler) Rerun(ctx context.Context, run job.RunID, scope Scope) (id job.RunID, err error) {
	if scope != WithSteps && scope != Only {
		return 0, fmt.Errorf("%w rerun: %q is no scope", ErrInvalid, scope)
	}
	found, err := s.History(ctx, journal.Query{ID: run, Limit: 1})
	if err != nil {
		return 0, err
	}
	if len(found) == 0 || found[0].ID != run {
		return 0, fmt.Errorf("%w: %d", ErrNoRun, run)
	}
	var history []job.Run
	rerun := func(st *store.Store, now series.Instant) (err error) {
		id, err = st.Rerun(&found[0], scope == Only, history, now)
		return err
	}
	err = s.loop.Change(ctx, rerun)
	if !errors.Is(err, store.ErrNeedsHistory) {
		return id, err
	}
	j, err := s.loop.Journal(ctx)
	if err != nil {
		return 0, err
	}
	history = []job.Run{}
	err = eachRun(ctx, j, journal.Query{Flow: found[0].Flow}, func(run *job.Run) { history = append(history, *run) })
	if err != nil {
		return 0, err
	}
	slices.SortFunc(history, job.ByEnd) // here, where it holds up no fire
	err = s.loop.Change(ctx, rerun)
	return id, err
}

// Pending reports whether anything is queued or running that a request set off,
// through retries and steps. A request's ID is what [Scheduler.RunNow],
// [Scheduler.Rerun] or [Scheduler.Backfill] returned, and its runs have that as
// their [job.Run.Request].
func (s *Scheduler) Pending(ctx context.Context, request job.RunID) (pending bool, err error) {
	s.loop.Read(ctx, func(v *store.View) { pending = v.Pending(request) })
	return pending, nil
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
