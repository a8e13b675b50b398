package pool

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// A StopError is why a run's context is cancelled.
type StopError struct {
	Outcome job.Outcome
	Reason  string
}

func (e *StopError) Error() string { return e.Reason }

// TimedOut returns why a run with that timeout is stopped.
func TimedOut(timeout time.Duration) *StopError {
	return &StopError{job.TimedOut, "timed out after " + timetext.FormatDuration(timeout)}
}

var (
	errKilled = &StopError{job.Killed, "killed on request"}
	errOver   = &StopError{Reason: "the run is over"}
)

// A worker is a goroutine that runs fires until there are none left.
type worker struct {
	pool *Pool

	mu     sync.Mutex
	id     job.RunID // of its latest run; guarded by Pool.mu too
	task   *task     // nil once the result is final
	result dispatch.Result
}

// assign gives w its next run.
func (w *worker) assign(fire *dispatch.Fire) *task {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.id, w.task, w.result = fire.ID, &task{worker: w}, dispatch.Result{Fire: fire, Outcome: job.Running}
	return w.task
}

// stop cancels w's run, and returns how many that was: 1, or 0 if it has none.
func (w *worker) stop(why *StopError) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.task == nil {
		return 0
	}
	w.task.cancellable().cancel(why)
	return 1
}

// finish makes the result final. A run that was stopped counts as stopped,
// whatever its function returned, unless its supervisor knows better.
func (w *worker) finish(outcome job.Outcome, reason string, now series.Instant, ending *Ending) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx := w.task.ctx; ctx != nil {
		ctx.cancel(errOver)
		if why, ok := errors.AsType[*StopError](context.Cause(ctx)); ok && why != errOver {
			outcome, reason = why.Outcome, why.Reason
			w.result.Orderly = outcome == job.Interrupted
		}
	}
	w.task = nil
	if output := w.result.Output; output != nil {
		w.pool.recentOutputs.add(w.id, output)
		w.result.Output = output.Trimmed()
	}
	w.result.Outcome, w.result.Reason, w.result.Finished = outcome, reason, max(now, w.result.Started)
	if ending != nil {
		ending.applyTo(&w.result)
	}
}

func (w *worker) outputFrom(offset int64, unabridged bool) (job.Chunk, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	output := w.result.Output
	switch {
	case w.task == nil:
		return job.Chunk{}, fmt.Errorf("run %d %w", w.id, ErrNotRunning)
	case output == nil:
		return job.Chunk{Next: offset}, nil
	case !unabridged && output.Slack > 0:
		output = output.Trimmed()
	}
	return output.From(offset), nil
}
