// Package graceful is the Run and the Shutdown of every kind of scheduler.
package graceful

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"
)

// Run calls start, waits until ctx is done or stopped is closed, and calls shutdown
// with a context that lasts for grace, or for ever if that is zero.
func Run(ctx context.Context, start, shutdown func(context.Context) error, stopped <-chan struct{}, grace time.Duration) error {
	lasting := context.WithoutCancel(ctx)
	err := start(lasting)
	if err == nil {
		select {
		case <-ctx.Done():
		case <-stopped:
		}
	}
	limited, cancel := context.WithTimeout(lasting, cmp.Or(grace, math.MaxInt64))
	defer cancel()
	return errors.Join(err, shutdown(limited))
}

type runKey struct{ scheduler any }

// ForRuns returns a context from which to derive those of a scheduler's runs.
func ForRuns(ctx context.Context, scheduler any) context.Context {
	return context.WithValue(ctx, runKey{scheduler}, true)
}

// InRun reports whether ctx comes from one of the scheduler's runs.
func InRun(ctx context.Context, scheduler any) bool { return ctx.Value(runKey{scheduler}) != nil }

// Shutdown calls shutdown. One of the scheduler's own runs would then wait for
// itself, so for such a caller the shutdown goes on in the background.
func Shutdown(ctx context.Context, scheduler any, shutdown func(context.Context) error) error {
	if !InRun(ctx, scheduler) {
		return shutdown(ctx)
	}
	go shutdown(context.Background()) //nolint:errcheck // Run, or another Shutdown, returns the error
	return nil
}
