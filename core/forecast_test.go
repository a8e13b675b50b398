package core_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestTheForecastComesTrue(t *testing.T) {
	tell(t, 5, func(s *story) {
		_, err := s.Pause(s.ctx, job.Target{Group: "p"}, 25*time.Second)
		s.must(err)
		jittered, thrice := every(7), every(5)
		jittered.Jitter, thrice.Times = 3*time.Second, 3
		s.add(worker("a", ""), jittered)
		s.add(worker("b", ""), thrice)
		s.add(worker("p/c", ""), trigger.Trigger{Schedule: trigger.MustCron("*/10 * * * * ?", time.UTC)})
		all, err := s.Forecast(s.ctx, core.Span{Until: s.begin.Add(time.Minute)}, 0)
		s.must(err)
		late, err := s.Forecast(s.ctx, core.Span{From: s.begin.Add(30 * time.Second)}, 2)
		s.must(err)

		s.until(59.9)
		var happened, happenedLate []core.Expected
		for _, run := range s.runs() {
			if fire := (core.Expected{Time: run.Started, Job: run.Job, Trigger: run.Trigger}); run.Outcome == job.OK {
				if happened = append(happened, fire); run.Started.Sub(s.begin) >= 30*time.Second {
					happenedLate = append(happenedLate, fire)
				}
			}
		}
		if len(all) != 15 || fmt.Sprint(all, late) != fmt.Sprint(happened, happenedLate[:2]) {
			t.Errorf("foretold\n%v\n%v\nand got\n%v", all, late, happened)
		}
	})
}

func TestForecastOfDefinitionsIncludesItsStart(t *testing.T) {
	from := time.Date(2020, 1, 1, 9, 0, 0, 0, time.UTC)
	defs := core.Definitions{
		Jobs:     []job.Job{{Key: "j"}},
		Triggers: []trigger.Trigger{{Key: "j", Job: "j", Schedule: trigger.MustCron("0 9 * * *", time.UTC)}},
	}
	var got []time.Duration
	for fire, err := range core.Forecast(t.Context(), defs, core.Span{From: from, Until: from.AddDate(0, 0, 2)}) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fire.Time.Sub(from))
	}
	if fmt.Sprint(got) != "[0s 24h0m0s]" {
		t.Errorf("got %v", got)
	}
}

func TestTimelineShowsWhereFiresWaitForAWorker(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("long/j", "25s"), every(100))
		after := every(100)
		after.Start = s.begin.Add(110 * time.Second)
		s.add(worker("short/j", "1s"), after)
		s.until(200 - 0.001)
		span := core.Span{From: s.begin.Add(200 * time.Second), Until: s.begin.Add(250 * time.Second)}
		timeline, err := s.Timeline(s.ctx, span, 5)
		s.must(err)
		got := fmt.Sprint(timeline.Load, timeline.Lanes[0].Cells[2], timeline.Lanes[1].Group, timeline.Lanes[1].Cells[1])
		if want := "[1 1 1 0 0] {0  true 0 0s}short{1 short/j false 1 15s}"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if _, err := s.Timeline(done(), span, 5); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled timeline: %v", err)
		}
	})
}

func TestTimelineDoesNotBlameThePoolForABlockedJob(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("slow", "15s"), every(10))
		s.until(26)
		timeline, err := s.Timeline(s.ctx, core.Span{Until: s.begin.Add(time.Hour)}, 1)
		s.must(err)
		if cell := timeline.Lanes[0].Cells[0]; cell.Fires == 0 || cell.Waits > 0 {
			t.Errorf("got %+v", cell)
		}
	})
}

func TestAShortForecastLooksPastWhatWillNotFire(t *testing.T) {
	tell(t, 1, func(s *story) {
		for i, key := range []job.Key{"p/a", "p/b", "c", "d", "e"} {
			s.add(worker(key, ""), s.at(10*(i+1)))
		}
		_, err := s.Pause(s.ctx, job.Target{Group: "p"}, 0)
		s.must(err)
		if fires, err := s.Forecast(s.ctx, core.Span{}, 2); err != nil || len(fires) != 2 || fires[0].Job != "c" || fires[1].Job != "d" {
			t.Errorf("got %v, %v", fires, err)
		}
	})
}
