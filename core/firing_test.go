package core_test

import (
	"errors"
	"testing"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestPriorityBreaksATieForTheLastWorker(t *testing.T) {
	tell(t, 1, func(s *story) {
		urgent := s.at(1)
		urgent.Priority = new(9)
		s.add(worker("a", "1s"), s.at(1))
		s.add(worker("z", "1s"), urgent)
		s.until(1.5)
		if status := s.snapshot().Status; status.Busy != 1 || status.Backlog != 1 {
			t.Errorf("%d busy and %d waiting, want 1 and 1", status.Busy, status.Backlog)
		}
		s.until(9)
		s.wantHistory("z@1 1-2 ok", "a@1 2-3 ok")
		s.wantRows("")
	})
}

func TestTheLoopGivesWayToAnEarlierTrigger(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("late", ""), s.at(4))
		s.until(1)
		s.wantRows("late acquired")
		s.add(worker("early", ""), s.at(2))
		s.until(1.1)
		s.wantRows("early acquired, late waiting")
		s.until(9)
		s.wantHistory("early@2 2-2 ok", "late@4 4-4 ok")
	})
}

func TestAJobDoesNotOverlapItself(t *testing.T) {
	tell(t, 5, func(s *story) {
		other := s.at(3)
		other.Key = "other"
		s.add(worker("slow", "7s"), every(2), other)
		s.until(5)
		s.wantRows("other blocked, slow executing")
		s.must(s.Standby(s.ctx))
		s.must(s.Start(s.ctx))
		s.until(17)
		s.wantHistory(
			"slow@2 2-9 ok", "other@3 9-16 ok",
			"slow@4 ×6 missed the job was still running", "slow@16 16- running",
		)
	})
}

func TestAConcurrentJobDoes(t *testing.T) {
	tell(t, 5, func(s *story) {
		j := worker("slow", "3s")
		j.Concurrent = true
		s.add(j, every(2))
		s.until(5.5)
		s.wantHistory("slow@2 2-5 ok", "slow@4 4- running")
	})
}

func TestMisfirePoliciesAfterAFullPool(t *testing.T) {
	for policy, want := range map[trigger.Misfire][]string{
		"":              {"t@3 ×2 missed no free worker", "t@9 11-11 ok", "t@12 12-12 ok"},
		trigger.Skip:    {"t@3 ×3 missed no free worker", "t@12 12-12 ok"},
		trigger.CatchUp: {"t@3 11-11 ok", "t@6 11-11 ok", "t@9 11-11 ok", "t@12 12-12 ok"},
	} {
		tell(t, 1, func(s *story) {
			late := every(3)
			late.Misfire = policy
			s.add(worker("hog", "10s"), s.at(1))
			s.add(worker("t", ""), late)
			s.until(13)
			s.wantHistory(append([]string{"hog@1 1-11 ok"}, want...)...)
		})
	}
}

func TestStandbyFiresNothing(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("t", ""), every(2))
		s.until(1)
		s.must(s.Standby(s.ctx))
		s.until(7)
		s.wantRows("t waiting")
		s.must(s.Start(s.ctx))
		s.until(7.5)
		s.wantHistory("t@2 ×2 missed the scheduler was in standby", "t@6 7-7 ok")
	})
}

func TestSkipNext(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("t", ""), every(2))
		s.until(1)
		s.must(s.SkipNext(s.ctx, "t"))
		s.until(5)
		s.wantHistory("t@2 ×1 missed skipped on request", "t@4 4-4 ok")
	})
}

func TestResize(t *testing.T) {
	tell(t, 1, func(s *story) {
		for _, key := range []job.Key{"a", "b", "c", "d"} {
			s.add(worker(key, "2s"), s.at(1))
		}
		s.until(2)
		s.must(s.Resize(s.ctx, 3))
		s.until(2.5)
		s.must(s.Resize(s.ctx, 1))
		s.until(9)
		s.wantHistory("a@1 1-3 ok", "b@1 2-4 ok", "c@1 2-4 ok", "d@1 4-6 ok")
		if err := s.Resize(s.ctx, 0); !errors.Is(err, core.ErrInvalid) {
			t.Errorf("resizing to nothing: %v", err)
		}
	})
}
