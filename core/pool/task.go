package pool

import (
	"context"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A task is what a run's function holds of its worker: its [job.Recorder] and
// its context. A function may keep it past its end, so each run has its own.
type task struct {
	worker *worker
	ctx    *cancellable // made on first use; guarded by worker.mu
}

type cancellable struct {
	context.Context
	cancel context.CancelCauseFunc
}

// cancellable returns the run's real context. The caller holds worker.mu.
func (t *task) cancellable() *cancellable {
	if t.ctx == nil {
		ctx, cancel := context.WithCancelCause(t.worker.pool.base())
		t.ctx = &cancellable{ctx, cancel}
		if t.worker.task != t {
			cancel(errOver)
		}
	}
	return t.ctx
}

func (t *task) context() context.Context {
	t.worker.mu.Lock()
	defer t.worker.mu.Unlock()
	return t.cancellable().Context
}

// setTimeout has the run time out after d. It comes before anything sees the context.
func (t *task) setTimeout(d, timeout time.Duration) {
	t.worker.mu.Lock()
	defer t.worker.mu.Unlock()
	ctx := t.cancellable()
	limited, release := context.WithTimeoutCause(ctx.Context, d, TimedOut(timeout))
	t.ctx = &cancellable{limited, func(cause error) { ctx.cancel(cause); release() }}
}

func (t *task) Deadline() (time.Time, bool) { return t.context().Deadline() }
func (t *task) Done() <-chan struct{}       { return t.context().Done() }
func (t *task) Err() error                  { return t.context().Err() }
func (t *task) Value(key any) any           { return t.context().Value(key) }

// record applies a change to the result, unless that is final.
func (t *task) record(change func(*dispatch.Result)) {
	t.worker.mu.Lock()
	defer t.worker.mu.Unlock()
	if t.worker.task == t {
		change(&t.worker.result)
	}
}

func (t *task) Write(p []byte) (int, error) {
	t.record(func(r *dispatch.Result) {
		if r.Output == nil {
			r.Output = new(job.Output)
			if r.Fire.Origin == job.Manual {
				r.Output.Slack = readerSlack
			}
		}
		_, _ = r.Output.Write(p) // it never fails
	})
	return len(p), nil
}

func (t *task) Keep(key, value string) {
	t.record(func(r *dispatch.Result) {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			t.cancellable().cancel(&StopError{job.Failed, fmt.Sprintf("cannot keep %.40q: only UTF-8 text can be kept", key)})
			return
		}
		if r.Kept == nil {
			r.Kept = job.Data{}
		}
		r.Kept[key] = value
	})
}

func (t *task) Then(then job.Instruction) { t.record(func(r *dispatch.Result) { r.Then = then }) }

func (t *task) Exited(exit job.Exit) { t.record(func(r *dispatch.Result) { r.Exit = &exit }) }

func (t *task) Spawned(process string) {
	t.record(func(r *dispatch.Result) {
		r.Process = process
		t.worker.pool.reporter.Report(dispatch.Result{Fire: r.Fire, Outcome: job.Running, Started: r.Started, Process: process})
	})
}
