package pool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// maxReason is the most bytes of an error's text that history keeps.
const maxReason = 1024

var errExited = errors.New("the function called runtime.Goexit")

// run is the shell around one run.
func (p *Pool) run(t *task) {
	fire := t.result.Fire
	t.result.Started = p.now()
	hooks := p.hooksFor(fire.Job, fire.Trigger)
	outcome, err := job.Failed, errExited
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			fmt.Fprintf(t, "%v\n\n%s", err, debug.Stack())
			p.opts.Logger.Error("a job panicked", "job", fire.Job.String(), "run", fire.ID, "panic", human.Clean(fmt.Sprint(value)))
		}
		p.finish(t, outcome, err, hooks)
	}()

	fn := p.function(fire.Definition.FuncName())
	if fn == nil {
		t.Then(job.FailAllTriggers)
		err = fmt.Errorf("no function is registered as %q", fire.Definition.FuncName())
		return
	}
	x := execution(t)
	if veto := p.begin(t.ctx, hooks, &x); veto != nil {
		outcome, err = job.Vetoed, veto
		return
	}
	if timeout := fire.Definition.Timeout; timeout > 0 {
		defer t.stopAfter(timeout, timeout).Stop()
	}
	if err = fn(t.ctx, x); err == nil {
		outcome = job.OK
	}
}

// await is the shell around a run that an earlier scheduler started.
func (p *Pool) await(t *task) {
	fire := t.result.Fire
	t.result.Started = fire.Fired
	defer p.finish(t, job.Interrupted, errors.New("the scheduler ended during the run"), nil)
	if p.opts.Adopt == nil {
		return
	}
	if timeout := fire.Definition.Timeout; timeout > 0 {
		// A run that ended while no scheduler was there did not time out.
		defer t.stopAfter(max(timeout-p.now().Sub(fire.Fired), time.Second), timeout).Stop()
	}
	p.opts.Adopt(t.ctx, t.result.Run())
}

func (t *task) stopAfter(d, timeout time.Duration) *time.Timer {
	return time.AfterFunc(d, func() {
		t.stop(&ending{job.TimedOut, "timed out after " + human.FormatDuration(timeout)})
	})
}

func execution(t *task) job.Execution {
	fire := t.result.Fire
	x := job.Execution{
		ID: fire.ID, Job: *fire.Definition, Trigger: fire.Trigger, Origin: fire.Origin, Attempt: fire.Attempt,
		Scheduled: fire.Scheduled.Time(), Started: t.result.Started.Time(), Previous: fire.Previous.Time(), Next: fire.Next.Time(),
		Data: fire.Data, Recorder: t,
	}
	x.Job.Key, x.Job.Data = fire.Job, job.Merge(x.Job.Data)
	return x
}

// begin asks the hooks for a veto and, if there is none, tells them that the run starts.
func (p *Pool) begin(ctx context.Context, hooks []*Hooks, x *job.Execution) (veto error) {
	for _, h := range hooks {
		if h.Veto != nil {
			if Shield(p.opts.Logger, func() { veto = h.Veto(ctx, *x) }); veto != nil {
				return veto
			}
		}
	}
	for _, h := range hooks {
		if h.Started != nil {
			Shield(p.opts.Logger, func() { h.Started(ctx, *x) })
		}
	}
	return nil
}

// finish settles the result and reports it. A run that was stopped counts as
// stopped, whatever its function returned.
func (p *Pool) finish(t *task, outcome job.Outcome, err error, hooks []*Hooks) {
	reason := ""
	if err != nil {
		reason = fmt.Sprint(err) // which survives an Error method that panics
		reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "\uFFFD")
	}
	now := p.now()
	t.record(func(r *Result) {
		if t.ctx.Err() != nil {
			if why, ok := errors.AsType[*ending](context.Cause(t.ctx)); ok {
				outcome, reason = why.outcome, why.reason
			}
		}
		r.Outcome, r.Reason, r.Finished, t.over = outcome, reason, max(now, r.Started), true
	})
	t.cancel(nil)
	defer p.reporter.Report(t.result)
	for _, h := range hooks {
		if h.Finished != nil {
			Shield(p.opts.Logger, func() { h.Finished(p.base, t.result.Run()) })
		}
	}
}

// Shield calls a listener, and logs a panic instead of passing it on.
func Shield(logger *slog.Logger, call func()) {
	defer func() {
		if value := recover(); value != nil {
			logger.Error("a listener panicked", "panic", human.Clean(fmt.Sprint(value)), "stack", string(debug.Stack()))
		}
	}()
	call()
}
