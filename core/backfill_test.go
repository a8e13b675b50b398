package core_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func (s *story) backfill(key job.Key, from int, all bool) core.Backfilling {
	s.t.Helper()
	accepted, err := s.Backfill(s.ctx, core.Backfill{Key: key, Span: core.Span{From: s.begin.Add(time.Duration(from) * time.Second)}, All: all})
	s.must(err)
	return accepted
}

func TestABackfillRunsFlowAfterFlowThroughARestart(t *testing.T) {
	tell(t, 4, func(s *story) {
		s.add(worker("root", ""), every(100))
		s.add(worker("step", "2s"), after("root"))
		s.until(110)
		accepted := s.backfill("root", -150, false)
		s.until(111)
		s.wantRows("root blocked, step executing, root#3 blocked")
		if detail, err := s.Detail(s.ctx, "root#3"); err != nil || accepted.Slots != 2 || detail.Row.Schedule != "backfill, 1 of 2" {
			t.Errorf("%+v shows as %q, %v", accepted, detail.Row.Schedule, err)
		}
		s.crash(0)
		s.wantPending(accepted.Request, true)
		s.until(120)
		s.wantPending(accepted.Request, false)
		s.wantHistory(
			"root@100 100-100 ok", "step@100 100-102 ok",
			"root@-100 backfill 110-110 ok", "step@-100 backfill 110-111 interrupted the scheduler ended during the run",
			"root@0 backfill 111-111 ok", "step@0 backfill 111-113 ok",
		)
		for all, want := range map[bool]int{false: 1, true: 3} { // the first is the flow with the interrupted step
			slots, err := s.Slots(s.ctx, core.Backfill{Key: "root", Span: core.Span{From: s.begin.Add(-150 * time.Second)}, All: all})
			if err != nil || len(slots) != want || slots[0].Time.Sub(s.begin) != -100*time.Second {
				t.Errorf("with all %v the slots are %v, %v", all, slots, err)
			}
		}
	})
}

func TestABackfillStandsBehindEveryScheduledFire(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("old", "3s"), every(100))
		s.add(worker("long", "5s"), s.at(1))
		s.add(worker("late", "1s"), s.at(4))
		s.until(2)
		s.backfill("old", -100, false)
		s.until(20)
		s.wantHistory("long@1 1-6 ok", "late@4 6-7 ok", "old@-100 backfill 7-10 ok", "old@0 backfill 10-13 ok")
	})
}

func TestABackfillIsHeldOnlyByLaterPausesAndCanBeCancelled(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("j", "3s"), every(100))
		s.pause(job.Target{Job: "j"}, 0)
		s.pause(job.Target{All: true}, 0)
		accepted := s.backfill("j", -400, false)
		s.until(4)
		s.pause(job.Target{Group: job.DefaultGroup}, 0)
		s.until(20)
		if dropped, err := s.Cancel(s.ctx, "j"); dropped != 1 || err != nil {
			t.Errorf("%d were dropped: %v", dropped, err)
		}
		s.wantPending(accepted.Request, false)
		s.wantHistory("j@-400 backfill 0-3 ok", "j@-300 backfill 3-6 ok", "j@-200 backfill ×2 missed it was cancelled")
	})
}

func TestCancelDropsTheRetryOfARunByHandAndNoOther(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(job.Job{Key: "j", Func: "work", Data: job.Data{"fails": "no"}, Retries: 1, Backoff: time.Minute}, every(100))
		s.add(worker("next", ""), after("j"))
		request, err := s.RunNow(s.ctx, "j", nil)
		s.must(err)
		for _, c := range []struct{ at, dropped int }{{10, 1}, {110, 0}} {
			s.until(float64(c.at))
			if dropped, err := s.Cancel(s.ctx, "j"); dropped != c.dropped || err != nil {
				t.Errorf("at %d s, %d were dropped: %v", c.at, dropped, err)
			}
			s.wantPending(request, false)
		}
	})
}

func TestSlotsReachBackToBeforeATriggerWasAdded(t *testing.T) {
	now := time.Date(2027, 3, 31, 9, 0, 0, 0, time.UTC)
	s := core.New(core.Options{Now: func() time.Time { return now }})
	for want, schedule := range map[string]trigger.Schedule{
		"Jan 31 09, Feb 28 09":            trigger.EveryCalendar(1, trigger.Month, time.UTC),
		"Feb 1 06, Mar 1 06":              trigger.MustCron("0 6 1 * *", time.UTC),
		"Jan 30 09, Feb 19 09, Mar 11 09": trigger.Every(20 * 24 * time.Hour),
	} {
		key := job.Key(want)
		if err := s.Schedule(t.Context(), job.Job{Key: key}, trigger.Trigger{Schedule: schedule}); err != nil {
			t.Fatal(err)
		}
		slots, err := s.Slots(t.Context(), core.Backfill{Key: key, Span: core.Span{From: now.AddDate(0, 0, -70), Until: now.AddDate(1, 0, 0)}})
		var got []string
		for _, slot := range slots {
			got = append(got, slot.Time.UTC().Format("Jan 2 15"))
		}
		if strings.Join(got, ", ") != want || err != nil {
			t.Errorf("%s has the slots %q, %v; want %s", schedule, got, err, want)
		}
	}
}
