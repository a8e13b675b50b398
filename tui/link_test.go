package tui

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

var errDown = errors.New("connection refused")

// A wire is a scheduler behind a connection that can break or stall.
type wire struct {
	core.Control
	down, stalled atomic.Bool
	snapshots     atomic.Int32
}

func (w *wire) pass(ctx context.Context) error {
	if w.stalled.Load() {
		<-ctx.Done()
		return ctx.Err()
	}
	if w.down.Load() {
		return errDown
	}
	return nil
}

func (w *wire) Snapshot(ctx context.Context, view core.View) (core.Snapshot, error) {
	w.snapshots.Add(1)
	if err := w.pass(ctx); err != nil {
		return core.Snapshot{}, err
	}
	return w.Control.Snapshot(ctx, view)
}

func (w *wire) Detail(ctx context.Context, key job.Key) (core.Detail, error) {
	if err := w.pass(ctx); err != nil {
		return core.Detail{}, err
	}
	return w.Control.Detail(ctx, key)
}

func (w *wire) Events(ctx context.Context) iter.Seq2[event.Batch, error] {
	return func(yield func(event.Batch, error) bool) {
		for batch, err := range w.Control.Events(ctx) {
			if w.down.Load() {
				batch, err = event.Batch{}, errDown
			}
			if !yield(batch, err) || err != nil {
				return
			}
		}
	}
}

func (r rig) watchThroughWire() (*console, *wire) {
	r.check(r.Start(r.t.Context()))
	w := &wire{Control: r.Scheduler}
	return openConsole(r.t, w, Options{}), w
}

func TestALostSchedulerIsReportedAndFoundAgain(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.every("etl/ingest", time.Second)
		c, w := r.watchThroughWire()
		w.down.Store(true)
		c.wait(5 * time.Second)
		c.shows("disconnected", "retrying. connection refused", "etl/ingest")

		r.every("etl/meanwhile", time.Hour)
		w.down.Store(false)
		c.wait(time.Second)
		c.shows("● running", "etl/meanwhile")
		c.lacks("connection refused")
	})
}

func TestKeysTypedAheadOfAFailureAreDropped(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.every("etl/ingest", time.Hour)
		c, w := r.watchThroughWire()
		w.down.Store(true)
		c.typeIn("e\tPdy") // meant for the form's command
		c.shows("✗ connection refused")
		r.wantPaused("etl/ingest", false)
	})
}

func TestKeysAreNotKeptForAStalledScheduler(t *testing.T) {
	inBubble(t, func(t *testing.T, r rig) {
		r.crowd(100)
		c, w := r.watchThroughWire()
		w.stalled.Store(true)
		c.wait(4 * time.Second)
		c.shows("waiting for an answer")
		c.typeIn("j")
		c.highlights("n001")

		c.typeIn("/n05\ndy") // would delete a row that was never shown
		c.wait(callTimeout + time.Second)
		c.shows("no answer in 10s")
		if n := r.status().Triggers; n != 100 {
			t.Errorf("%d triggers are left", n)
		}
		if c.typeIn("q"); !c.left {
			t.Error("q did not quit")
		}
	})
}

func TestTheConsoleAsksNoMoreOftenThanItMust(t *testing.T) {
	for name, test := range map[string]struct {
		period time.Duration
		most   int32 // snapshots a second
	}{"idle": {time.Hour, 1}, "flooded with events": {time.Millisecond, 11}} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r rig) {
				r.every("tick", test.period)
				c, w := r.watchThroughWire()
				w.snapshots.Store(0)
				c.wait(5 * time.Second)
				if n := w.snapshots.Load(); n < 5 || n > 5*test.most {
					t.Errorf("%d snapshots in 5 seconds", n)
				}
			})
		})
	}
}

func TestEventsRefreshTheScreenBetweenTicks(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		c := r.watch()
		c.wait(1200 * time.Millisecond)
		r.every("etl/new", time.Hour)
		c.settle()
		c.shows("etl/new")
	})
}
