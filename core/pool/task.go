package pool

import (
	"context"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// An ending is the cause with which a run's context is cancelled.
type ending struct {
	outcome job.Outcome
	reason  string
}

func (e *ending) Error() string { return e.reason }

var errKilled = &ending{job.Killed, "killed on request"}

// A task is one run, and its [job.Recorder].
type task struct {
	pool   *Pool
	id     job.RunID
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu     sync.Mutex
	result Result
	over   bool // the result is final
}

func (p *Pool) newTask() *task {
	t := &task{pool: p}
	t.ctx, t.cancel = context.WithCancelCause(p.base)
	return t
}

func (t *task) assign(fire *trigger.Fire) {
	t.id, t.result.Fire, t.result.Outcome = fire.ID, fire, job.Running
}

// record applies a change to the result, and reports whether it was in time.
func (t *task) record(change func(*Result)) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.over {
		change(&t.result)
	}
	return !t.over
}

func (t *task) stop(why *ending) bool { return t.record(func(*Result) { t.cancel(why) }) }

func (t *task) outputFrom(offset int64) job.Chunk {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.result.Output == nil {
		return job.Chunk{}
	}
	return t.result.Output.From(offset)
}

func (t *task) Write(p []byte) (int, error) {
	t.record(func(r *Result) {
		if r.Output == nil {
			r.Output = new(job.Output)
		}
		_, _ = r.Output.Write(p) // it never fails
	})
	return len(p), nil
}

func (t *task) Keep(key, value string) {
	t.record(func(r *Result) {
		if r.Kept == nil {
			r.Kept = job.Data{}
		}
		r.Kept[key] = value
	})
}

func (t *task) Then(then job.Instruction) { t.record(func(r *Result) { r.Then = then }) }

func (t *task) Exited(exit job.Exit) { t.record(func(r *Result) { r.Exit = &exit }) }

func (t *task) Spawned(process string) {
	t.record(func(r *Result) {
		r.Process = process
		t.pool.reporter.Report(Result{Fire: r.Fire, Outcome: job.Running, Started: r.Started, Process: process})
	})
}
