package pool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// maxReason is the most bytes of an error's text that history keeps.
const maxReason = 1024

var (
	errExited   = errors.New("the function called runtime.Goexit")
	errMisfired = errors.New("it was held up on its way to a worker")
)

// run is the run shell: all that happens around one call of a job's function.
// ended is when the worker's last run ended, if that was just now, or else 0. It
// saves a reading of the clock.
func (p *Pool) run(t *task, ended series.Instant) {
	result := &t.worker.result
	fire := result.Fire
	result.Started = max(ended, fire.Fired)
	if ended == 0 || len(p.allHooks()) > 0 {
		result.Started = p.now()
	}
	hooks := p.hooksFor(fire.Job, fire.Trigger)
	outcome, err := job.Failed, errExited
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			fmt.Fprintf(t, "%v\n\n%s", err, debug.Stack())
			p.opts.Logger.Error("a job panicked", "job", fire.Job.String(), "run", fire.ID, "panic", printable.Line(redact.Text(fmt.Sprint(value))))
		}
		p.finish(t, outcome, err, hooks)
	}()

	if fire.Misfired {
		outcome, err = job.Missed, errMisfired
		return
	}
	fn := p.function(fire.Definition.FuncName())
	if fn == nil {
		t.Then(job.FailAllTriggers)
		err = fmt.Errorf("no function is registered as %q", fire.Definition.FuncName())
		return
	}
	if timeout := fire.Definition.Timeout; timeout > 0 && !p.supervises(fire.Definition) {
		t.setTimeout(timeout, timeout)
	}
	x := execution(fire, result.Started, t)
	veto := p.begin(t, hooks, &x)
	if veto != nil {
		outcome, err = job.Vetoed, veto
		return
	}
	err = p.wrapped(fn)(t, x)
	if err != nil {
		t.record(func(r *dispatch.Result) { r.NoteError(err) })
		return
	}
	outcome = job.OK
}

func execution(fire *dispatch.Fire, started series.Instant, recorder job.Recorder) job.Execution {
	x := job.Execution{
		ID: fire.ID, Job: fire.Definition.Clone(), Trigger: fire.Trigger, Origin: fire.Origin, Attempt: fire.Attempt,
		Scheduled: fire.Scheduled.Time(), Started: started.Time(), Previous: fire.Previous.Time(), Next: fire.Next.Time(),
		Flow: fire.Flow, Data: maps.Clone(fire.Data), SecretVariables: slices.Clone(fire.SecretVariables), Recorder: recorder,
	}
	x.Job.Key = fire.Job
	return x
}

// begin asks the hooks for a veto and, if there is none, tells them that the run starts.
func (p *Pool) begin(ctx context.Context, hooks []*Hooks, x *job.Execution) (veto error) {
	for _, h := range hooks {
		if h.Veto != nil {
			CallSafely(p.opts.Logger, func() { veto = h.Veto(ctx, *x) })
		}
		if veto != nil {
			return veto
		}
	}
	for _, h := range hooks {
		if h.Started != nil {
			CallSafely(p.opts.Logger, func() { h.Started(ctx, *x) })
		}
	}
	return nil
}

// Reason returns an error as history keeps it: short, and with no visible secret.
func Reason(err error) string {
	if err == nil {
		return ""
	}
	reason := redact.Text(fmt.Sprint(err)) // Sprint survives an Error method that panics
	return strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "\uFFFD")
}

// finish settles the result and reports it, unless the run is left to the next scheduler.
func (p *Pool) finish(t *task, outcome job.Outcome, err error, hooks []*Hooks) {
	w := t.worker
	var ending *Ending
	if s := p.opts.Supervisor; s != nil {
		ending = s.Ending(w.id)
		outcome = supervisedOutcome(outcome, err)
	}
	w.finish(outcome, Reason(err), p.now(), ending)
	if outcome == job.Running {
		return
	}
	defer p.reporter.Report(w.result)
	for _, h := range hooks {
		if h.Finished != nil {
			CallSafely(p.opts.Logger, func() { h.Finished(p.base(), w.result.Run()) })
		}
	}
}

// CallSafely calls a listener, and logs a panic instead of passing it on.
func CallSafely(logger *slog.Logger, call func()) {
	defer func() {
		if value := recover(); value != nil {
			logger.Error("a listener panicked", "panic", printable.Line(redact.Text(fmt.Sprint(value))), "stack", string(debug.Stack()))
		}
	}()
	call()
}
