package remote

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

var (
	snapshot   = define("snapshot", core.Control.Snapshot)
	find       = define("find", core.Control.Find)
	detail     = define("detail", core.Control.Detail)
	owed       = define("owed", core.Control.Owed)
	history    = define("history", core.Control.History)
	output     = define("output", twoArgs(core.Control.Output))
	forecast   = define("forecast", twoArgs(core.Control.Forecast))
	timeline   = define("timeline", twoArgs(core.Control.Timeline))
	export     = define("export", noArgs(core.Control.Export))
	start      = define("start", bare(core.Control.Start))
	standby    = define("standby", bare(core.Control.Standby))
	apply      = define("apply", noResult(core.Control.Apply))
	pause      = define("pause", twoArgs(core.Control.Pause))
	resume     = define("resume", twoArgs(core.Control.Resume))
	runNow     = define("run-now", twoArgs(core.Control.RunNow))
	kill       = define("kill", noResult(core.Control.Kill))
	skipNext   = define("skip-next", noResult(core.Control.SkipNext))
	resetError = define("reset-error", noResult(core.Control.ResetError))
	resize     = define("resize", noResult(core.Control.Resize))
)

// NewClient returns the Control of the scheduler at the other end of t.
func NewClient(t Transport) core.Control { return client{t} }

// A client takes its Events method from the transport.
type client struct{ Transport }

func (c client) Snapshot(ctx context.Context, view core.View) (core.Snapshot, error) {
	return snapshot(ctx, c.Transport, view)
}

func (c client) Find(ctx context.Context, typed string) ([]core.Match, error) {
	return find(ctx, c.Transport, typed)
}

func (c client) Detail(ctx context.Context, row job.Key) (core.Detail, error) {
	return detail(ctx, c.Transport, row)
}

func (c client) Owed(ctx context.Context, target job.Target) (core.Effect, error) {
	return owed(ctx, c.Transport, target)
}

func (c client) History(ctx context.Context, q journal.Query) ([]job.Run, error) {
	return history(ctx, c.Transport, q)
}

func (c client) Output(ctx context.Context, run job.RunID, offset int64) (job.Chunk, error) {
	return output(ctx, c.Transport, pair[job.RunID, int64]{run, offset})
}

func (c client) Forecast(ctx context.Context, span core.Span, limit int) ([]core.Expected, error) {
	return forecast(ctx, c.Transport, pair[core.Span, int]{span, limit})
}

func (c client) Timeline(ctx context.Context, span core.Span, columns int) (core.Timeline, error) {
	return timeline(ctx, c.Transport, pair[core.Span, int]{span, columns})
}

func (c client) Export(ctx context.Context) (core.Definitions, error) {
	return export(ctx, c.Transport, none{})
}

func (c client) Start(ctx context.Context) error {
	return errorOf(start(ctx, c.Transport, none{}))
}

func (c client) Standby(ctx context.Context) error {
	return errorOf(standby(ctx, c.Transport, none{}))
}

func (c client) Apply(ctx context.Context, change core.Change) error {
	return errorOf(apply(ctx, c.Transport, change))
}

func (c client) Pause(ctx context.Context, target job.Target, d time.Duration) (core.Effect, error) {
	return pause(ctx, c.Transport, pair[job.Target, time.Duration]{target, d})
}

func (c client) Resume(ctx context.Context, target job.Target, missed core.Missed) (core.Effect, error) {
	return resume(ctx, c.Transport, pair[job.Target, core.Missed]{target, missed})
}

func (c client) RunNow(ctx context.Context, key job.Key, data job.Data) (job.RunID, error) {
	return runNow(ctx, c.Transport, pair[job.Key, job.Data]{key, data})
}

func (c client) Kill(ctx context.Context, run job.RunID) error {
	return errorOf(kill(ctx, c.Transport, run))
}

func (c client) SkipNext(ctx context.Context, trigger job.Key) error {
	return errorOf(skipNext(ctx, c.Transport, trigger))
}

func (c client) ResetError(ctx context.Context, trigger job.Key) error {
	return errorOf(resetError(ctx, c.Transport, trigger))
}

func (c client) Resize(ctx context.Context, workers int) error {
	return errorOf(resize(ctx, c.Transport, workers))
}
