package core_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestShutdown(t *testing.T) {
	for grace, want := range map[time.Duration]string{
		time.Hour:       "j@1 1-11 ok",
		3 * time.Second: "j@1 1-5 interrupted the scheduler was shut down",
		0:               "j@1 1-2 interrupted the scheduler was shut down",
	} {
		tell(t, 2, func(s *story) {
			s.add(worker("j", "10s"), s.at(1))
			s.add(worker("later", ""), s.at(3))
			s.until(2)
			ctx, cancel := context.WithTimeout(s.ctx, grace)
			defer cancel()
			s.must(s.Shutdown(ctx))
			s.wantHistory(want)
			if err := s.Schedule(s.ctx, worker("x", "")); !errors.Is(err, core.ErrStopped) {
				t.Errorf("a change after the shutdown: %v", err)
			}
		})
	}
}

func TestASecondShutdownCutsTheFirstShort(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("j", "1h"), s.at(1))
		s.until(2)
		time.AfterFunc(time.Second, func() { s.must(s.Shutdown(done())) })
		s.must(s.Shutdown(s.ctx))
		s.wantHistory("j@1 1-3 interrupted the scheduler was shut down")
	})
}

func TestShutdownGivesUpOnAJobThatIgnoresIt(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.Register("deaf", func(context.Context, job.Execution) error { time.Sleep(time.Minute); return nil })
		s.add(job.Job{Key: "deaf"}, s.at(1))
		s.until(2)
		if err := s.Shutdown(done()); err == nil || time.Since(s.begin) > 10*time.Second {
			t.Errorf("got %v after %v", err, time.Since(s.begin))
		}
		s.until(99)
	})
}

func TestAJobCanShutItsSchedulerDown(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.Register("last", func(ctx context.Context, _ job.Execution) error { return s.Shutdown(ctx) })
		s.add(job.Job{Key: "last"}, every(1))
		s.must(s.Run(s.ctx))
		s.wantHistory("last@1 1-1 ok")
	})
}

func TestACrashInterruptsAndOnlyRecoverRunsAgain(t *testing.T) {
	tell(t, 2, func(s *story) {
		again := worker("again", "5s")
		again.Recover = true
		s.add(again, s.at(1))
		s.add(worker("once", "5s"), s.at(1))
		s.until(2)
		s.crash(8 * time.Second)
		s.until(20)
		s.wantHistory(
			"again@1 1-10 interrupted the scheduler ended during the run; it will run again",
			"once@1 1-10 interrupted the scheduler ended during the run",
			"again@1 recovery 10-15 ok",
		)
		s.wantRows("")
	})
}

func TestASurvivorBlocksItsJobUntilItIsOver(t *testing.T) {
	tell(t, 2, func(s *story) {
		s.Register("j", func(ctx context.Context, x job.Execution) error {
			x.Spawned("pid 7")
			<-ctx.Done()
			return nil
		})
		s.add(job.Job{Key: "j"}, every(4))
		s.until(5)
		s.opts.Adopt = func(_ context.Context, run job.Run) {
			if run.Process == "pid 7" {
				time.Sleep(5 * time.Second)
			}
		}
		s.crash(0)
		s.Register("j", work)
		s.until(11)
		s.wantHistory("j@4 4-10 interrupted the scheduler ended during the run", "j@8 10-10 ok")
	})
}

func TestAKillThatHasNotTakenEffectOutlastsItsScheduler(t *testing.T) {
	tell(t, 2, func(s *story) {
		s.Register("work", func(context.Context, job.Execution) error {
			time.Sleep(3 * time.Second) // deaf to the kill
			return nil
		})
		s.add(job.Job{Key: "killed", Func: "work", Recover: true}, s.at(1))
		s.add(worker("spared", ""), s.at(1))
		s.until(2)
		s.must(s.Kill(s.ctx, 1))
		s.opts.Adopt = func(ctx context.Context, _ job.Run) {
			select {
			case <-ctx.Done():
			case <-time.After(5 * time.Second):
			}
		}
		s.crash(0)
		s.until(10)
		s.wantHistory("killed@1 1-4 killed killed on request", "spared@1 1-9 interrupted the scheduler ended during the run")
	})
}

func TestAKilledRunThatIsLostIsNotRecovered(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(job.Job{Key: "j", Func: "work", Recover: true}, s.at(1))
		s.Register("work", func(context.Context, job.Execution) error {
			time.Sleep(3 * time.Second) // deaf to the kill
			return nil
		})
		s.until(2)
		s.must(s.Kill(s.ctx, 1))
		s.opts.Adopt = nil // so it is over at once, and the kill may come too late
		s.crash(0)
		s.until(10)
		runs, err := s.History(s.ctx, journal.Query{})
		if err != nil || len(runs) != 1 {
			t.Errorf("history is %v: %v", runs, err)
		}
	})
}

func TestDowntimeIsOnRecord(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("t", ""), every(2))
		s.until(1)
		s.crash(400 * time.Second)
		s.must(s.Ensure(s.ctx, worker("t", ""), every(2)))
		s.until(403)
		s.wantHistory("t@2 ×199 missed the scheduler was not running", "t@400 401-401 ok", "t@402 402-402 ok")
	})
}

func TestAtBootFiresOnceABoot(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("warm", ""), trigger.Trigger{Schedule: trigger.AtBoot()})
		s.until(1)
		s.crash(time.Second)
		s.until(3)
		s.opts.Boot = "second"
		s.crash(time.Second)
		s.until(9)
		s.wantHistory("warm@0 0-0 ok", "warm@4 4-4 ok")
	})
}

func TestAStartOwesOnlyWhatIsTooLate(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.must(s.Standby(s.ctx))
		s.add(worker("boot", ""), trigger.Trigger{Schedule: trigger.AtBoot()})
		s.add(worker("just due", ""), every(59))
		s.add(worker("late", ""), every(25))
		s.until(60)
		everything := job.Target{All: true}
		if owed, err := s.Owed(s.ctx, everything); err != nil || owed != (core.Effect{Triggers: 3, Fires: 2, Runs: 1}) {
			t.Errorf("owed: %+v, %v", owed, err)
		}
		_, err := s.Resume(s.ctx, everything, core.SkipMissed)
		s.must(errors.Join(err, s.Start(s.ctx)))
		s.until(61)
		if runs := s.runs(); len(runs) != 3 || runs[0].Missed != 2 || runs[1].Job != "boot" || runs[2].Job != "just due" {
			t.Errorf("history is %+v", runs)
		}
	})
}

func TestRunInterruptsAfterItsGrace(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.opts.Grace = 3 * time.Second
		s.crash(0)
		s.add(worker("j", "1h"), s.at(1))
		s.until(2)
		s.must(s.Run(done()))
		s.wantHistory("j@1 1-5 interrupted the scheduler was shut down")
	})
}
