package core_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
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

func TestAFullDiskAlertsAndStartsNothing(t *testing.T) {
	tell(t, 1, func(s *story) {
		box := s.withOutbox()
		collected := s.collect(event.Fault, event.Missed, event.RunStarted, event.RunFinished)
		j, skipping := worker("j", ""), s.at(10)
		j.Notify, skipping.Misfire = []job.Alert{{URL: "http://receiver"}}, trigger.Skip
		s.add(j, skipping)
		j.Key, j.Durable = "other", true
		s.add(j)
		s.disk.failing.Store(true)
		s.until(30)
		if snap := s.snapshot(); snap.Status.Busy+len(snap.Running) > 0 || snap.Status.Fires > 0 {
			t.Errorf("a fire that is not committed shows as started: %+v", snap)
		}
		s.wantRows("other waiting, j acquired")
		s.disk.failing.Store(false)
		s.until(40)
		var got []string
		for _, e := range collected() {
			got = append(got, string(e.Kind))
		}
		if want := []string{"fault", "fault", "missed"}; !slices.Equal(got, want) {
			t.Errorf("heard %q, want %q", got, want)
		}
		box.want("alert missed j")
	})
}

// A gated journal holds each commit that writes anything until it is given that commit's result.
type gated struct {
	journal.Memory
	results atomic.Pointer[chan error]
}

func (g *gated) Commit(ctx context.Context, b *journal.Batch) error {
	if results := g.results.Load(); results != nil && len(b.Runs)+len(b.Records) > 0 {
		if err := <-*results; err != nil {
			return err
		}
	}
	return g.Memory.Commit(ctx, b)
}

func TestAFireBehindAStuckCommitFollowsItsPolicy(t *testing.T) {
	for reason, result := range map[string]error{"the journal could not be written": errors.New("disk full"), "the journal was slow to answer": nil} {
		synctest.Test(t, func(t *testing.T) {
			g, results := new(gated), make(chan error)
			s := &story{t: t, ctx: t.Context(), begin: time.Now()}
			var err error
			s.Scheduler, err = core.Open(s.ctx, g, core.Options{Logger: slog.New(slog.DiscardHandler)})
			s.must(err)
			s.Register("work", work)
			skipping := every(2000)
			skipping.Misfire = trigger.Skip
			s.add(worker("j", ""), skipping)
			s.must(s.Start(s.ctx))
			s.until(1999.9)
			g.results.Store(&results)
			go s.Pause(s.ctx, job.Target{Group: "other"}, 0) //nolint:errcheck // it only occupies the journal
			s.until(2001)
			if result != nil {
				results <- result
			}
			s.until(5000)
			close(results)
			s.until(5010)
			runs := s.runs()
			if len(runs) == 0 || runs[len(runs)-1].Reason != reason {
				t.Errorf("history is %+v, want the last to say %q", runs, reason)
			}
			s.wantStarts(0)
			s.must(s.Shutdown(s.ctx))
		})
	}
}

// suspending is a journal during whose commit of a fire the machine sleeps for a minute.
type suspending struct {
	journal.Memory
	story *story
}

func (j *suspending) Commit(ctx context.Context, b *journal.Batch) error {
	if len(b.Runs) > 0 && b.Runs[0].Outcome == job.Running {
		j.story.skew.Add(int64(time.Minute))
	}
	return j.Memory.Commit(ctx, b)
}

func TestAFireThatASuspendHoldsUpIsMissedForThatReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &story{t: t, ctx: t.Context(), begin: time.Now()}
		var err error
		s.Scheduler, err = core.Open(s.ctx, &suspending{story: s}, core.Options{Now: s.now})
		s.must(err)
		skipping := every(2000)
		skipping.Misfire = trigger.Skip
		s.add(worker("j", ""), skipping)
		s.must(s.Start(s.ctx))
		s.until(2001)
		s.wantHistory("j@2000 ×1 missed the scheduler was suspended, or the clock jumped")
		s.must(s.Shutdown(s.ctx))
	})
}

func TestAnIdleSchedulerNoticesThatItsStorageIsGone(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.until(1)
		s.disk.mounts.Add(1)
		s.until(4)
		if s.snapshot().Status.Fault == "" {
			t.Error("there is no fault")
		}
	})
}
