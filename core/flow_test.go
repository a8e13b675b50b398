package core_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func after(names ...string) trigger.Trigger { return trigger.Trigger{After: names} }

// nightly adds a flow that fans out and in, every 100 s. The jobs whose keys are
// in the map that it returns fail.
func (s *story) nightly() (broken *sync.Map) {
	broken = new(sync.Map)
	s.Register("step", func(ctx context.Context, x job.Execution) error {
		if _, fails := broken.Load(string(x.Job.Key)); fails {
			x.Data["fails"] = "no"
		}
		return work(ctx, x)
	})
	step := func(key job.Key, takes string) job.Job {
		return job.Job{Key: key, Func: "step", Data: job.Data{"takes": takes}}
	}
	tidy := after("upload")
	tidy.When = trigger.WhenDone
	s.add(step("dump", "1s"), every(100))
	s.add(step("compress", "2s"), after("dump"))
	s.add(step("report", "3s"), after("dump"))
	s.add(step("upload", "1s"), after("compress", "report"))
	s.add(step("tidy", "1s"), tidy)
	return broken
}

// wantWait checks what a row waits for.
func (s *story) wantWait(key job.Key, want string) {
	s.t.Helper()
	detail, err := s.Detail(s.ctx, key)
	s.must(err)
	if wait := cmp.Or(detail.Row.Wait, &trigger.Wait{}); wait.String() != want {
		s.t.Errorf("%s waits for %q, want %q", key, wait, want)
	}
}

func (s *story) wantPending(request job.RunID, want bool) {
	s.t.Helper()
	if got, err := s.Pending(s.ctx, request); got != want || err != nil {
		s.t.Errorf("request %d is pending: %v, %v", request, got, err)
	}
}

func TestAFlowRunsOnOneWorker(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.nightly()
		s.until(102)
		s.wantWait("upload", "DEFAULT/compress and 1 more in flow 1")
		s.wantWait("report#1", "a worker, held by DEFAULT/compress (run 2)")
		s.wantWait("dump", "flow 1 to end, held by DEFAULT/compress (run 2)")
		s.until(110)
		s.wantHistory("dump@100 100-101 ok", "compress@100 101-103 ok", "report@100 103-106 ok", "upload@100 106-107 ok", "tidy@100 107-108 ok")
		s.wantRows("dump waiting, compress waiting, report waiting, tidy waiting, upload waiting")
	})
}

func TestAFailedStepSkipsWhatFollowsAndARerunMendsThat(t *testing.T) {
	tell(t, 2, func(s *story) {
		collected := s.collect(event.RunFinished, event.Skipped)
		broken := s.nightly()
		broken.Store("compress", true)
		s.until(110)
		broken.Clear()
		id, err := s.Rerun(s.ctx, 2, core.WithSteps)
		s.must(err)
		s.until(113.5)
		s.wantPending(id, true)
		s.until(120)
		s.wantPending(id, false)
		s.wantHistory(
			"dump@100 100-101 ok", "compress@100 101-103 failed no", "report@100 101-104 ok",
			"upload@100 104-104 skipped DEFAULT/compress failed (run 2)", "tidy@100 104-105 ok",
			"compress@100 rerun 110-112 ok", "upload@100 rerun 112-113 ok", "tidy@100 rerun 113-114 ok",
		)
		for _, e := range collected() {
			if want := count(e.Run.Outcome == job.Failed); len(e.SkippedSteps) != want || want == 1 && e.SkippedSteps[0] != "upload" || e.Run.Flow != 1 {
				t.Errorf("run %d of flow %d skips %v", e.Run.ID, e.Run.Flow, e.SkippedSteps)
			}
		}
	})
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

func TestARerunInAnOpenFlowComesBeforeTheSkip(t *testing.T) {
	tell(t, 2, func(s *story) {
		broken := s.nightly()
		broken.Store("compress", true)
		s.until(103.5)
		broken.Clear()
		s.must(second(s.Rerun(s.ctx, 2, core.WithSteps)))
		s.until(120)
		s.wantHistory(
			"dump@100 100-101 ok", "compress@100 101-103 failed no", "report@100 101-104 ok",
			"compress@100 rerun 103.5-105.5 ok", "upload@100 rerun 105.5-106.5 ok", "tidy@100 rerun 106.5-107.5 ok",
		)
	})
}

func TestRunsByHandInAndOutOfAFlow(t *testing.T) {
	tell(t, 2, func(s *story) {
		var seen []string
		s.Register("note", func(_ context.Context, x job.Execution) error {
			seen = append(seen, fmt.Sprint(string(x.Job.Key), " ", x.Flow, " ", x.Data["a"], x.Data["b"]))
			return nil
		})
		s.add(job.Job{Key: "root", Func: "note", Data: job.Data{"b": "root's"}})
		s.add(job.Job{Key: "step", Func: "note", Data: job.Data{"b": "own"}}, after("root"))
		for i, ask := range []func() (job.RunID, error){
			func() (job.RunID, error) { return s.RunNow(s.ctx, "root", job.Data{"a": "given "}) },
			func() (job.RunID, error) { return s.RunOnly(s.ctx, "root", nil) },
			func() (job.RunID, error) { return s.RunNow(s.ctx, "step", nil) },
			func() (job.RunID, error) { return s.Rerun(s.ctx, 1, core.Only) },
			func() (job.RunID, error) { return s.Rerun(s.ctx, 1, core.WithSteps) },
		} {
			s.must(second(ask()))
			s.until(float64(1 + i))
		}
		want := []string{
			"root 1 given root's", "step 1 given own", "root 0 root's", "step 0 own",
			"root 1 given root's", "root 1 given root's", "step 1 given own",
		}
		if !slices.Equal(seen, want) {
			t.Errorf("the runs saw\n%q, want\n%q", seen, want)
		}
	})
}

func TestAFlowDoesNotOverlapItself(t *testing.T) {
	tell(t, 4, func(s *story) {
		s.add(worker("root", ""), every(10))
		s.add(worker("slow", "25s"), after("root"))
		s.until(36)
		s.wantHistory("root@10 10-10 ok", "slow@10 10-35 ok", "root@20 ×1 missed its flow was still going", "root@30 35-35 ok", "slow@30 35- running")
	})
}

func TestAPausedStepDoesNotHoldItsRoot(t *testing.T) {
	tell(t, 4, func(s *story) {
		s.add(worker("root", ""), every(10))
		s.add(worker("held", ""), after("root"))
		s.add(worker("last", ""), after("held"))
		s.pause(job.Target{Job: "held"}, 25*time.Second)
		s.until(26)
		s.wantHistory(
			"root@10 10-10 ok", "held@10 ×1 missed paused until the next flow was due", "last@10 20-20 skipped DEFAULT/held was missed (run 2)",
			"root@20 20-20 ok", "held@20 25-25 ok", "last@20 25-25 ok",
		)
	})
}

func TestAFlowGoesOnThroughACrashAndAnEdit(t *testing.T) {
	tell(t, 4, func(s *story) {
		slow := worker("slow", "5s")
		slow.Recover = true
		s.add(worker("root", ""), every(100))
		s.add(slow, after("root"))
		s.add(worker("removed", ""), after("slow"))
		s.add(worker("kept", ""), after("slow"))
		s.until(102)
		s.must(s.Remove(s.ctx, "removed"))
		s.add(worker("added", ""), after("slow"))
		s.crash(time.Second)
		s.until(120)
		s.wantHistory(
			"root@100 100-100 ok", "slow@100 100-103 interrupted the scheduler ended during the run; it will run again",
			"slow@100 recovery 103-108 ok", "removed@100 108-108 skipped it was removed", "kept@100 108-108 ok",
		)
	})
}

func TestWhatCouldNeverRunIsRefused(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.nightly()
		s.add(worker("crm/sync", ""), every(50))
		with := func(t trigger.Trigger, change func(*trigger.Trigger)) trigger.Trigger {
			change(&t)
			return t
		}
		for want, err := range map[string]error{
			`job "uplaod" not found; did you mean "upload"?`:                      s.Schedule(s.ctx, worker("x", ""), after("uplaod")),
			"cycle: DEFAULT/x after DEFAULT/x":                                    s.Schedule(s.ctx, worker("x", ""), after("x")),
			"cycle: DEFAULT/compress after DEFAULT/upload after DEFAULT/compress": s.Reschedule(s.ctx, "compress", after("upload")),
			"different roots, DEFAULT/dump and crm/sync: give it a schedule":      s.Schedule(s.ctx, worker("x", ""), after("upload", "sync")),
			"different roots": s.Reschedule(s.ctx, "report", every(5)),
			"job DEFAULT/upload is in use: DEFAULT/tidy runs": s.Remove(s.ctx, "upload"),
			"set it on the flow's root":                       s.Schedule(s.ctx, worker("x", ""), with(after("dump"), func(t *trigger.Trigger) { t.Times = 1 })),
			"it needs both after and a schedule":              s.Schedule(s.ctx, worker("x", ""), with(after("dump"), func(t *trigger.Trigger) { t.Wait = 1 })),
			"names the lock a twice":                          s.Schedule(s.ctx, job.Job{Key: "x", Locks: []string{"a", "a"}}),
		} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want it to say %q", err, want)
			}
		}
	})
}

func TestAFlowHasALimitOfSteps(t *testing.T) {
	s := core.New(core.Options{})
	if err := s.Apply(t.Context(), core.Change{Definitions: flowOf("", trigger.MaxSteps, chain)}); err != nil {
		t.Fatal(err)
	}
	if err := s.Schedule(t.Context(), worker("more", ""), after("s0")); !errors.Is(err, core.ErrInvalid) {
		t.Errorf("one more step: %v", err)
	}
}

func TestABareNameIsLookedForInItsOwnGroupFirst(t *testing.T) {
	tell(t, 1, func(s *story) {
		for _, key := range []job.Key{"dump", "a/dump", "b/only"} {
			s.add(worker(key, ""))
		}
		for i, c := range []struct{ group, name, want string }{
			{"a", "dump", "a/dump"}, {"b", "dump", "DEFAULT/dump"}, {"a", "DEFAULT/dump", "DEFAULT/dump"}, {"a", "only", "b/only"},
		} {
			key := job.NewKey(c.group, fmt.Sprint("step", i))
			s.add(worker(key, ""), after(c.name))
			if detail, err := s.Detail(s.ctx, key); err != nil || detail.Trigger.After[0] != c.want {
				t.Errorf("%+v gives %v, %v", c, detail.Trigger, err)
			}
		}
	})
}

func TestForecastAndTimelineKnowOfStepsAndLocks(t *testing.T) {
	tell(t, 2, func(s *story) {
		s.nightly()
		s.until(202)
		fires, err := s.Forecast(s.ctx, core.Span{}, 4)
		s.must(err)
		var got []job.Key
		for _, fire := range fires {
			got = append(got, fire.Job)
		}
		if want := []job.Key{"upload", "tidy", "dump", "compress"}; !slices.Equal(got, want) {
			t.Errorf("the forecast has %v, want %v", got, want)
		}
		for _, key := range []job.Key{"compress", "report"} {
			s.must(s.Apply(s.ctx, core.Change{Existing: core.Update, Definitions: core.Definitions{Jobs: []job.Job{{Key: key, Locks: []string{"disk"}}}}}))
		}
		timeline, err := s.Timeline(s.ctx, core.Span{Until: s.begin.Add(402 * time.Second)}, 10)
		s.must(err)
		var ends []time.Duration
		for _, flow := range timeline.Flows {
			ends = append(ends, max(0, flow.End.Sub(s.begin)))
		}
		if want := []time.Duration{206 * time.Second, 308 * time.Second, 0}; !slices.Equal(ends, want) {
			t.Errorf("the flows end at %v, want %v", ends, want)
		}
	})
}

func TestARunningStepHasOneRow(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.nightly()
		s.until(102)
		snap, err := s.Snapshot(s.ctx, core.View{Rows: core.Window{Limit: 10}, Groups: core.Window{Limit: 1}, Jobs: []job.Key{"compress"}})
		s.must(err)
		executing := slices.DeleteFunc(snap.Rows.Items, func(row core.Row) bool { return row.State != trigger.Executing })
		if len(executing) != 1 || executing[0].Trigger != "compress" || executing[0].Run != 2 {
			t.Errorf("these rows are executing: %+v", executing)
		}
		// The sixth is the turn of report, which waits for the worker.
		if snap.Rows.Total != 6 || snap.Groups.Items[0].Triggers != 6 || len(snap.Jobs) != 2 {
			t.Errorf("there are %d rows, %d in the group and %d of the job", snap.Rows.Total, snap.Groups.Items[0].Triggers, len(snap.Jobs))
		}
	})
}
