package core_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestAFireHeldUpByTheJournalFollowsItsPolicy(t *testing.T) {
	tell(t, 1, func(s *story) {
		skipping := every(10)
		skipping.Misfire = trigger.Skip
		s.add(worker("j", ""), skipping)
		s.disk.failing.Store(true)
		s.until(31)
		if err := s.Standby(s.ctx); !errors.Is(err, core.ErrJournal) {
			t.Errorf("a standby that the held fire would outlast: %v", err)
		}
		s.disk.failing.Store(false)
		s.until(39)
		s.wantHistory("j@10 ×1 missed the journal could not be written", "j@20 ×2 missed the journal could not be written")
	})
}

func TestAChangeThatIsNotSavedYetSaysSo(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.disk.failing.Store(true)
		made, refused := s.Schedule(s.ctx, worker("made", "")), s.Schedule(s.ctx, worker("refused", ""))
		if !errors.Is(made, core.ErrUnsaved) || errors.Is(refused, core.ErrUnsaved) || !errors.Is(refused, core.ErrJournal) {
			t.Errorf("got %v, and then %v", made, refused)
		}
		s.disk.failing.Store(false)
		s.until(5)
		s.crash(0)
		s.wantRows("made waiting")
	})
}

// A hanging journal takes an hour over each commit once it is told to, unless its context ends.
type hanging struct {
	journal.Memory
	on atomic.Bool
}

func (h *hanging) Commit(ctx context.Context, b *journal.Batch) error {
	if h.on.Load() {
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return h.Memory.Commit(ctx, b)
}

func TestAHangingJournal(t *testing.T) {
	for name, call := range map[string]func(context.Context, *core.Scheduler) error{
		"Pause": func(ctx context.Context, s *core.Scheduler) error {
			_, _ = s.Pause(ctx, job.Target{All: true}, 0)
			return nil
		},
		"Shutdown": func(ctx context.Context, s *core.Scheduler) error {
			time.Sleep(20 * time.Second)
			_ = s.Shutdown(ctx)
			return nil
		},
		"Fault": func(_ context.Context, s *core.Scheduler) error {
			time.Sleep(5 * time.Minute)
			if snap, _ := s.Snapshot(context.Background(), core.View{}); snap.Status.Fault == "" {
				return fmt.Errorf("nothing has fired for 5 minutes, and the status is %q with no fault", snap.Status.Mode)
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := new(hanging)
				s, err := core.Open(t.Context(), h, core.Options{Logger: slog.New(slog.DiscardHandler)})
				if err != nil {
					t.Fatal(err)
				}
				s.Register("work", work)
				if err := errors.Join(s.Schedule(t.Context(), worker("j", ""), every(10)), s.Start(t.Context())); err != nil {
					t.Fatal(err)
				}
				synctest.Wait()
				h.on.Store(true)
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				start := time.Now()
				if err := call(ctx, s); err != nil {
					t.Error(err)
				} else if took := time.Since(start); took > 10*time.Minute {
					t.Errorf("with a deadline of 1s it took %s", took)
				}
				h.on.Store(false)
				_ = s.Shutdown(done())
			})
		})
	}
}

func TestAFailingJournalStopsTheFiringUntilItMends(t *testing.T) {
	tell(t, 2, func(s *story) {
		heard := s.hear(job.Target{}, event.Fault)
		s.add(worker("t", ""), every(10))
		s.until(1)
		s.disk.failing.Store(true)
		s.until(40)
		s.wantHistory()
		if err := s.Schedule(s.ctx, worker("x", "")); !errors.Is(err, core.ErrJournal) || s.snapshot().Status.Fault == "" {
			t.Errorf("a change during the fault: %v", err)
		}
		s.disk.failing.Store(false)
		s.until(45)
		s.wantHistory("t@10 41.2-41.2 ok", "t@20 ×2 missed the journal could not be written", "t@40 41.2-41.2 ok")
		if got, want := heard(), "fault the journal cannot be written: disk full, fault"; got != want {
			t.Errorf("heard %q, want %q", got, want)
		}
	})
}
