package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/internal/httpjob"
)

// A supervised is a run in a supervisor. It is the [job.Recorder] of its function.
type supervised struct {
	*output
	server *server
	cancel context.CancelCauseFunc

	// These belong to the server's goroutine.
	record
	released bool

	exit *job.Exit // belongs to the run's own
}

func (s *server) start(x *job.Execution) {
	ctx, cancel := context.WithCancelCause(context.Background())
	if s.leaseEnded() {
		cancel(errLeaseEnded)
	}
	r := &supervised{
		output: s.spools.newOutput(x.Origin != job.Scheduled), server: s, cancel: cancel,
		record: record{ID: x.ID, Scheduled: x.Scheduled},
	}
	x.Recorder = r
	s.runs[r.ID] = r
	go func() {
		ending := r.run(ctx, x)
		s.tasks <- func() { s.ended(r, ending) }
	}()
}

func (r *supervised) run(ctx context.Context, x *job.Execution) *pool.Ending {
	fn := r.server.runner.Run
	if x.Job.Request != nil {
		fn = httpjob.Run
	}
	if timeout := x.Job.Timeout; timeout > 0 {
		defer time.AfterFunc(timeout, func() { r.cancel(pool.TimedOut(timeout)) }).Stop()
	}
	ending := &pool.Ending{Outcome: job.OK, Started: time.Now()}
	err := fn(ctx, *x)
	r.cancel(nil)
	ending.Finished, ending.Exit, ending.Output = time.Now(), r.exit, r.finish()
	if err == nil {
		return ending
	}
	ending.Outcome, ending.Reason = job.Failed, pool.Reason(err)
	// A command that exited by itself keeps its result, even if it was stopped while its mail was sent.
	if stopped, ok := errors.AsType[*pool.StopError](context.Cause(ctx)); ok && (r.exit == nil || ending.Reason == stopped.Reason) {
		ending.Outcome, ending.Reason = stopped.Outcome, stopped.Reason
	}
	return ending
}

func (s *server) ended(r *supervised, ending *pool.Ending) {
	r.Ending = ending
	s.unsaved[r.ID] = r
	switch {
	case r.released:
		s.release(r)
	case s.alone():
		s.saveResults()
	default:
		s.send(report{Run: new(r.record)})
	}
}

func (r *supervised) Spawned(process string) {
	r.server.tasks <- func() {
		if r.Ending == nil {
			r.Process = process
			r.server.send(report{Run: new(r.record)})
		}
	}
}

func (r *supervised) Exited(exit job.Exit) { r.exit = &exit }

// Keep and Then are for Go functions.
func (*supervised) Keep(_, _ string)     {}
func (*supervised) Then(job.Instruction) {}

// A logForwarder is a [slog.Handler] that writes to the scheduler's log.
type logForwarder struct {
	send  func(report)
	attrs []slog.Attr
}

func (logForwarder) Enabled(context.Context, slog.Level) bool { return true }
func (f logForwarder) WithGroup(string) slog.Handler          { return f }

func (f logForwarder) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logForwarder{f.send, slices.Concat(f.attrs, attrs)}
}

func (f logForwarder) Handle(_ context.Context, r slog.Record) error {
	line := &logLine{Level: r.Level, Text: r.Message}
	for _, attr := range slices.AppendSeq(slices.Clone(f.attrs), r.Attrs) {
		line.Args = append(line.Args, attr.Key, attr.Value.String())
	}
	f.send(report{Log: line})
	return nil
}
