package core_test

import (
	"errors"
	"testing"
	"time"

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

func TestStepsOfTheClock(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("t", ""), every(10))
		s.until(11.2)
		s.skew.Store(int64(-5 * time.Second))
		s.until(21.2)
		s.wantHistory("t@10 10-10 ok")
		s.skew.Store(int64(40 * time.Second))
		s.until(22.2)
		s.wantHistory("t@10 10-10 ok", "t@20 ×4 missed the scheduler was suspended, or the clock jumped", "t@60 61.5-61.5 ok")
	})
}

func TestPauseAndResume(t *testing.T) {
	group := job.Target{Group: "g"}
	for missed, want := range map[core.Missed][]string{
		core.FollowPolicy: {"g/t@2 ×2 missed paused", "g/t@6 7-7 ok"},
		core.SkipMissed:   {"g/t@2 ×3 missed paused; skipped on request"},
	} {
		tell(t, 1, func(s *story) {
			s.add(worker("g/t", ""), every(2))
			s.add(worker("free", ""), s.at(5))
			s.until(1)
			_, err := s.Pause(s.ctx, group, 0)
			s.must(err)
			s.until(7)
			if owed, err := s.Owed(s.ctx, group); err != nil || owed != (core.Effect{Triggers: 1, Fires: 3, Runs: 1}) {
				t.Errorf("owed: %+v, %v", owed, err)
			}
			_, err = s.Resume(s.ctx, group, missed)
			s.must(err)
			s.until(7.5)
			s.wantHistory(append([]string{"free@5 5-5 ok"}, want...)...)
		})
	}
}

func TestAPauseEndsByItself(t *testing.T) {
	for _, target := range []job.Target{{Trigger: "g/t"}, {Job: "g/t"}, {Group: "g"}, {JobGroup: "g"}, {All: true}} {
		tell(t, 1, func(s *story) {
			s.add(worker("g/t", ""), every(2))
			_, err := s.Pause(s.ctx, target, 3200*time.Millisecond)
			s.must(err)
			s.crash(time.Second)
			s.until(3.5)
			s.wantHistory("g/t@2 3.2-3.2 ok")
		})
	}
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

func TestRescheduleNeverRepeatsASlot(t *testing.T) {
	tell(t, 1, func(s *story) {
		fromOne := every(2)
		fromOne.Start = s.begin.Add(time.Second)
		s.add(worker("t", ""), fromOne)
		s.until(1.5)
		fromOne.Schedule = trigger.Every(3 * time.Second)
		s.must(s.Reschedule(s.ctx, "t", fromOne))
		s.until(5)
		s.wantHistory("t@1 1-1 ok", "t@4 4-4 ok")
		if err := s.Reschedule(s.ctx, "nope", fromOne); !errors.Is(err, core.ErrNotFound) {
			t.Errorf("rescheduling an unknown trigger: %v", err)
		}
	})
}

func TestChangingACalendarReschedules(t *testing.T) {
	tell(t, 1, func(s *story) {
		exclude := func(name, base, seconds string) error {
			c, err := trigger.CalendarSpec{Cron: seconds + " * * * * ?", TZ: "UTC"}.Parse()
			s.must(err)
			c.Name, c.Base = name, base
			return s.Apply(s.ctx, core.Change{Definitions: core.Definitions{Calendars: []trigger.Calendar{c}}, Existing: core.Update})
		}
		s.must(exclude("base", "", "10,20"))
		s.must(exclude("top", "base", "40"))
		ten := every(10)
		ten.Calendar = "top"
		s.add(worker("t", ""), ten)
		if row := s.snapshot().Rows.Items[0]; row.MovedBy != "top" || row.Next.Sub(s.begin) != 30*time.Second {
			t.Errorf("the row is %+v", row)
		}
		s.must(exclude("base", "", "10,30"))
		if err := exclude("base", "", "*"); !errors.Is(err, core.ErrInvalid) {
			t.Errorf("a calendar that excludes everything: %v", err)
		}
		if err := s.Apply(s.ctx, core.Change{RemoveCalendars: []string{"base"}}); !errors.Is(err, core.ErrInUse) {
			t.Errorf("removing a base: %v", err)
		}
		s.until(55)
		s.wantHistory("t@20 20-20 ok", "t@50 50-50 ok")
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
