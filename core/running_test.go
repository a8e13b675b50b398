package core_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func failing(key job.Key, retries int) job.Job {
	return job.Job{Key: key, Func: "work", Data: job.Data{"fails": "no"}, Retries: retries, Backoff: 2 * time.Second}
}

func TestARetryBacksOffAndHoldsNoWorker(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(failing("flaky", 2), s.at(1))
		s.add(worker("other", ""), s.at(2))
		s.until(4)
		s.crash(0)
		s.until(20)
		s.wantHistory(
			"flaky@1 1-1 failed no; retry in 2s", "other@2 2-2 ok",
			"flaky@1 retry 3-3 failed no; retry in 4s", "flaky@1 retry 7-7 failed no",
		)
		s.wantRows("")
	})
}

func TestARetryWaitsForAPauseAndAManualRunDoesNot(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(failing("flaky", 1), every(100))
		s.until(101)
		if effect, err := s.Pause(s.ctx, job.Target{All: true}, 1); err != nil || effect.Triggers != 1 || s.snapshot().Status.Triggers != 1 {
			t.Errorf("the pending retry counts as a trigger: %+v, %v", effect, err)
		}
		_, err := s.Pause(s.ctx, job.Target{Trigger: "flaky"}, 9*time.Second)
		s.must(err)
		_, err = s.RunNow(s.ctx, "flaky", job.Data{"fails": ""})
		s.must(err)
		s.until(120)
		s.wantHistory("flaky@100 100-100 failed no; retry in 2s", "flaky@101 manual 101-101 ok", "flaky@100 retry 110-110 failed no")
	})
}

func TestTimeoutAndKill(t *testing.T) {
	tell(t, 1, func(s *story) {
		j := worker("slow", "1h")
		j.Timeout, j.Retries, j.Backoff = 3*time.Second, 5, time.Second
		s.add(j, s.at(1))
		s.until(6)
		pending, err := s.RunNow(s.ctx, "slow", nil)
		s.must(err)
		s.must(s.Kill(s.ctx, pending))
		s.must(s.Kill(s.ctx, 2))
		s.until(20)
		s.wantHistory(
			"slow@1 1-4 timeout timed out after 3s; retry in 1s", "slow@1 retry 5-6 killed killed on request",
			"slow@6 manual ×1 missed it was cancelled",
		)
		if err := s.Kill(s.ctx, 2); !errors.Is(err, core.ErrNotRunning) {
			t.Errorf("killing a run that is over: %v", err)
		}
	})
}

func TestARunThatCannotEndWellBreaksNothing(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.Register("panics", func(context.Context, job.Execution) error { panic("boom") })
		s.Register("exits", func(context.Context, job.Execution) error { runtime.Goexit(); return nil })
		s.add(job.Job{Key: "panics"}, s.at(1))
		s.add(job.Job{Key: "exits"}, s.at(2))
		s.add(job.Job{Key: "unknown"}, every(3))
		s.until(7)
		s.wantRows("unknown error")
		s.Register("unknown", work)
		s.must(s.ResetError(s.ctx, "unknown"))
		s.until(8)
		s.wantHistory(
			"panics@1 1-1 failed panic: boom", "exits@2 2-2 failed the function called runtime.Goexit",
			`unknown@3 3-3 failed no function is registered as "unknown"`, "unknown@6 7-7 ok",
		)
		if chunk, err := s.Output(s.ctx, 1, 0); err != nil || !strings.Contains(string(chunk.Data), "running_test.go") {
			t.Errorf("the panic's output is %q, %v", chunk.Data, err)
		}
	})
}

func TestInstructions(t *testing.T) {
	for then, want := range map[job.Instruction]string{
		job.Proceed:             "a waiting, b waiting",
		job.DeleteTrigger:       "b waiting",
		job.CompleteTrigger:     "b waiting, a complete",
		job.FailTrigger:         "b waiting, a error",
		job.CompleteAllTriggers: "a complete, b complete",
		job.FailAllTriggers:     "a error, b error",
	} {
		tell(t, 1, func(s *story) {
			// The instruction comes from a second attempt, and still means the trigger that fired.
			s.Register("j", func(_ context.Context, x job.Execution) error {
				if x.Then(job.ReExecute); x.Attempt == 2 {
					x.Then(then)
				}
				return nil
			})
			a, b := every(10), every(60)
			a.Key, b.Key = "a", "b"
			s.add(job.Job{Key: "j"}, a, b)
			s.until(11)
			s.wantRows(want)
			s.wantHistory("a@10 10-10 ok", "a@10 retry 10-10 ok")
		})
	}
}

func TestWhatARunIsTold(t *testing.T) {
	tell(t, 1, func(s *story) {
		var told []job.Execution
		counter := func(_ context.Context, x job.Execution) error {
			told = append(told, x)
			x.Keep("count", x.Data["count"]+"i")
			return nil
		}
		s.Register("j", counter)
		ten := every(10)
		ten.Data = job.Data{"b": "trigger"}
		s.add(job.Job{Key: "j", Data: job.Data{"a": "job", "b": "job", "count": ""}}, ten)
		s.until(15)
		s.crash(0)
		s.Register("j", counter)
		s.until(25)
		x := told[1]
		if want := (job.Data{"a": "job", "b": "trigger", "count": "i"}); !maps.Equal(x.Data, want) || x.Job.Key != "j" || x.Attempt != 1 {
			t.Errorf("the second run is %+v", x)
		}
		if got := fmt.Sprint(x.Previous.Sub(s.begin), x.Scheduled.Sub(s.begin), x.Started.Sub(s.begin), x.Next.Sub(s.begin)); got != "10s 20s 20s 30s" {
			t.Errorf("its times are %s", got)
		}
	})
}

func TestOutputCanBeFollowed(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.Register("j", func(_ context.Context, x job.Execution) error {
			fmt.Fprint(x, "one ")
			time.Sleep(time.Second)
			fmt.Fprint(x, "two")
			return nil
		})
		s.add(job.Job{Key: "j"})
		id, err := s.RunNow(s.ctx, "j", nil)
		s.must(err)
		var pieces []string
		for chunk := (job.Chunk{}); !chunk.Done; time.Sleep(300 * time.Millisecond) {
			chunk, err = s.Output(s.ctx, id, chunk.Next)
			if s.must(err); len(chunk.Data) > 0 {
				pieces = append(pieces, string(chunk.Data))
			}
		}
		if !slices.Equal(pieces, []string{"one ", "two"}) {
			t.Errorf("got %q", pieces)
		}
		if _, err := s.Output(s.ctx, 99, 0); !errors.Is(err, core.ErrNoRun) {
			t.Errorf("an unknown run: %v", err)
		}
	})
}

func TestListeners(t *testing.T) {
	tell(t, 1, func(s *story) {
		var heard []string
		s.Listen(core.Listener{
			Veto:     func(context.Context, job.Execution) error { panic("veto") },
			Started:  func(context.Context, job.Execution) { panic("started") },
			Finished: func(context.Context, job.Run) { panic("finished") },
			Event:    func(event.Event) { panic("event") },
		})
		s.Listen(core.Listener{Target: job.Target{Trigger: "DEFAULT/no"}, Veto: func(context.Context, job.Execution) error { return errors.New("not today") }})
		stop := s.Listen(core.Listener{
			Target:  job.Target{JobGroup: "g"},
			Started: func(_ context.Context, x job.Execution) { heard = append(heard, "started "+x.Job.Key.String()) },
			Finished: func(ctx context.Context, run job.Run) {
				heard = append(heard, string(run.Outcome))
				_, err := s.RunNow(ctx, "next", nil)
				s.must(err)
			},
		})
		s.add(worker("no", ""), s.at(1))
		s.add(worker("g/yes", ""), every(2))
		s.add(worker("next", ""))
		s.until(3)
		stop()
		s.until(5)
		s.wantHistory("no@1 1-1 vetoed not today", "g/yes@2 2-2 ok", "next@2 manual 2-2 ok", "g/yes@4 4-4 ok")
		if want := []string{"started g/yes", "ok"}; !slices.Equal(heard, want) {
			t.Errorf("heard %q, want %q", heard, want)
		}
	})
}

// hear collects the events that target matches, as text, until the scheduler is shut down.
func (s *story) hear(target job.Target, kinds ...event.Kind) (heard func() string) {
	var lines []string
	s.Listen(core.Listener{Target: target, Event: func(e event.Event) {
		if len(kinds) == 0 || slices.Contains(kinds, e.Kind) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.State, " ", e.Text)), " "))
		}
	}})
	return func() string {
		s.must(s.Shutdown(done()))
		return strings.Join(lines, ", ")
	}
}

func TestEventsTellATriggersLife(t *testing.T) {
	tell(t, 1, func(s *story) {
		heard := s.hear(job.Target{Job: "j"})
		s.add(worker("j", "1s"), s.at(10))
		s.add(worker("unheard", ""), s.at(1))
		s.until(20)
		want := "job-added, trigger-added waiting, trigger-changed acquired, run-started blocked, run-finished waiting, trigger-removed complete, job-removed"
		if got := heard(); got != want {
			t.Errorf("heard %s\nwant  %s", got, want)
		}
	})
}

func TestOverdueAndRecovered(t *testing.T) {
	tell(t, 2, func(s *story) {
		heard := s.hear(job.Target{}, event.Overdue, event.Recovered)
		rare := worker("rare", "")
		rare.Overdue = 10 * time.Second
		s.add(rare, s.at(30))
		s.add(worker("stuck", "1h"), every(7))
		s.until(25)
		if row := s.snapshot().Rows.Items[0]; row.Overdue != "no success for 25s" {
			t.Errorf("the row is %+v", row)
		}
		s.until(40)
		if got, want := heard(), "overdue no success for 10s, overdue run 1 has blocked two fires or more, recovered"; got != want {
			t.Errorf("heard %s\nwant  %s", got, want)
		}
	})
}

func TestASlowViewerLosesEventsAndDelaysNothing(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("t", ""), trigger.Trigger{Schedule: trigger.Every(10 * time.Millisecond)})
		batches := 0
		for batch, err := range s.Events(s.ctx) {
			if s.must(err); batches > 0 {
				if len(batch.Events) == 0 || len(batch.Events)+batch.Lost < 3*1000 {
					t.Errorf("got %d events and lost %d, of three for each of 1000 fires", len(batch.Events), batch.Lost)
				}
				break
			}
			batches++
			s.until(10)
		}
		if status := s.snapshot().Status; status.Fires != 1000 || status.LateP99 != 0 || status.Seconds[59].Fires != 100 {
			t.Errorf("the status is %+v", status)
		}
	})
}

func TestASkipAlertsNobody(t *testing.T) {
	tell(t, 1, func(s *story) {
		alerts := 0
		s.Listen(core.Listener{Event: func(e event.Event) {
			if e.Kind == event.Missed && e.Notify != nil || e.Kind == event.Recovered {
				alerts++
			}
		}})
		j := worker("j", "")
		j.Notify = []job.Alert{{URL: "http://localhost/"}}
		s.add(j, every(10))
		s.must(s.SkipNext(s.ctx, "j"))
		if s.until(25); alerts > 0 || len(s.runs()) != 2 {
			t.Errorf("%d alerts for %+v", alerts, s.runs())
		}
	})
}

func TestATimeoutIsTheContextsDeadline(t *testing.T) {
	tell(t, 1, func(s *story) {
		var told string
		s.Register("j", func(ctx context.Context, _ job.Execution) error {
			child, cancel := context.WithCancel(ctx)
			defer cancel()
			<-child.Done()
			deadline, _ := child.Deadline()
			told = fmt.Sprint(deadline.Sub(s.begin), "; ", child.Err(), "; ", context.Cause(ctx))
			return nil
		})
		s.add(job.Job{Key: "j", Timeout: 2 * time.Second}, s.at(1))
		if s.until(5); told != "3s; context deadline exceeded; timed out after 2s" {
			t.Errorf("the job was told %q", told)
		}
	})
}
