package core_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestAnEditAfterABackwardStepRepeatsNoSlot(t *testing.T) {
	tell(t, 1, func(s *story) {
		tr := trigger.Trigger{Schedule: trigger.MustCron("* * * * *", time.UTC)}
		s.until(10)
		s.add(worker("j", ""), tr)
		s.until(61)
		s.skew.Store(int64(-30 * time.Second))
		tr.End = s.begin.Add(time.Hour)
		s.must(s.Ensure(s.ctx, worker("j", ""), tr))
		s.until(100)
		s.wantStarts(1)
	})
}

func TestABackwardStepHoldsNoManualRun(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("j", "5s"), every(10))
		s.until(11)
		s.runNow("j")
		s.skew.Store(int64(-time.Hour))
		s.until(100)
		s.wantStarts(2)
	})
}

func TestAWrongClockThatIsPutRightLeavesNothingStuck(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("j", ""), every(10))
		s.skew.Store(int64(365 * 24 * time.Hour))
		s.until(1)
		s.skew.Store(0)
		s.crash(0)
		if notices := s.snapshot().Status.Notices; len(notices) != 1 || !strings.Contains(notices[0], "364d behind") {
			t.Errorf("the notices are %q", notices)
		}
		_, err := s.Resume(s.ctx, job.Target{All: true}, core.FollowPolicy)
		s.must(err)
		s.until(25)
		s.wantStarts(3)
		if notices := s.snapshot().Status.Notices; len(notices) > 0 {
			t.Errorf("the notices are still %q", notices)
		}
	})
}

func TestStepsOfTheClock(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("t", ""), every(10))
		s.until(11.2)
		s.skew.Store(int64(-5 * time.Second))
		s.until(21.2)
		s.wantHistory("t@10 10-10 ok")
		s.skew.Store(int64(40 * time.Second))
		s.until(22.2)
		s.wantHistory("t@10 10-10 ok", "t@20 ×4 missed the scheduler was suspended, or the clock jumped", "t@60 61.7-61.7 ok")
	})
}
