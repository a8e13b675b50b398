// Package telemetry shows a scheduler to machines: as structured logs, as
// Prometheus metrics and as a health check.
//
// It only watches. The number of time series is bounded however many jobs there
// are, and nothing here shows a command, a header or an environment value.
package telemetry

import (
	"context"
	"log/slog"
	"strings"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// LogEvents returns an event listener that logs runs and changes. The logger is
// to be [Redacted].
func LogEvents(logger *slog.Logger) func(event.Event) {
	return func(e event.Event) {
		ctx := context.Background()
		level, message := levelAndMessage(&e)
		if message == "" || !logger.Enabled(ctx, level) {
			return
		}
		record := slog.NewRecord(e.Time, level, message, 0)
		record.AddAttrs(attributes(&e)...)
		_ = logger.Handler().Handle(ctx, record) // there is nowhere to report a log that fails
	}
}

// levelAndMessage says how an event is logged. With no message, it is not.
func levelAndMessage(e *event.Event) (slog.Level, string) {
	level := slog.LevelInfo
	switch e.Kind {
	case event.Fault, event.Notice:
		return level, "" // whoever raises one logs it
	case event.JobAdded, event.TriggerAdded:
		level = slog.LevelDebug // a file's load would list all that it holds
	case event.TriggerRemoved:
		if strings.Contains(e.Trigger.Name(), "#") { // made for one manual run or retry
			level = slog.LevelDebug
		}
	case event.TriggerChanged:
		if e.State == trigger.Error {
			return slog.LevelError, "trigger in error"
		}
		level = slog.LevelDebug
	case event.RunFinished:
		if e.Run.Outcome.Bad() {
			level = slog.LevelWarn
		}
	case event.Missed:
		return slog.LevelWarn, "fires missed"
	case event.Overdue:
		return slog.LevelWarn, "job overdue"
	case event.Recovered:
		return level, "job recovered"
	}
	return level, strings.ReplaceAll(string(e.Kind), "-", " ")
}

func attributes(e *event.Event) []slog.Attr {
	attrs := make([]slog.Attr, 0, 12)
	add := func(applies bool, attr slog.Attr) {
		if applies {
			attrs = append(attrs, attr)
		}
	}
	add(e.Job != "", slog.String("job", e.Job.String()))
	add(e.Trigger != "", slog.String("trigger", e.Trigger.String()))
	add(e.Kind == event.TriggerChanged, slog.String("state", string(e.State)))
	add(e.Target != job.Target{}, slog.String("target", e.Target.String()))
	run := e.Run
	if run == nil {
		add(e.Text != "", slog.String("detail", e.Text))
		return attrs
	}
	attrs = append(attrs, slog.Int64("run", int64(run.ID)), slog.Time("scheduled", run.Scheduled))
	add(run.Origin != job.Scheduled, slog.String("origin", string(run.Origin)))
	add(run.Attempt > 1, slog.Int("attempt", run.Attempt))
	add(run.Missed > 0, slog.Int("missed", run.Missed))
	add(e.Kind == event.RunStarted, slog.Duration("late", run.Late))
	add(e.Kind == event.RunFinished, slog.String("outcome", string(run.Outcome)))
	add(e.Kind == event.RunFinished, slog.Duration("duration", run.Duration()))
	if run.Exit != nil {
		attrs = append(attrs, slog.Int("exit_code", run.Exit.Code))
	}
	add(run.Reason != "", slog.String("reason", run.Reason))
	return attrs
}
