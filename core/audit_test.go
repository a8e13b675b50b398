package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/actor"
)

func (s *story) wantAudit(key job.Key, want ...string) {
	s.t.Helper()
	entries, err := s.Audit(s.ctx, core.AuditQuery{Key: key})
	s.must(err)
	var got []string
	for _, e := range slices.Backward(entries) {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Time.Sub(s.begin).Seconds(), e.Action, e.Target, e.Detail, e.Reason)), " "))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the audit is\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func TestTheAuditHasEveryChangeAndNothingElse(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("g/j", "1m"), every(100))
		s.must(s.Ensure(s.ctx, worker("g/j", "1m"), every(100)))
		s.must(s.Reschedule(s.ctx, "g/j", every(200)))
		for range 2 {
			s.must(second(s.Pause(core.WithReason(s.ctx, "migration"), job.Target{Group: "g"}, time.Second)))
		}
		s.until(2)
		s.runNow("g/j")
		s.until(3)
		s.must(s.Kill(s.ctx, 1))
		s.until(3)
		s.must(s.SkipNext(s.ctx, "g/j"))
		s.must(second(s.Rerun(s.ctx, 1, core.WithSteps)))
		s.must(s.Resize(s.ctx, 3))
		s.must(s.Remove(s.ctx, "g/j"))
		s.until(4)
		s.crash(time.Second)
		s.wantAudit("g/j",
			"0 add g/j", "0 edit g/j", "0 pause group g for 1s migration", "2 run g/j run 1", "3 kill g/j run 1", "3 skip g/j",
			"3 rerun g/j run 1", "3 remove g/j",
		)
		if all, err := s.Audit(s.ctx, core.AuditQuery{Limit: 3}); err != nil || len(all) != 3 || all[0].Action != "start" || all[2].Action != "resize" || all[0].User == "" {
			t.Errorf("the latest are %+v, %v", all, err)
		}
	})
}

func TestTheAuditSaysThatAResumeSkippedFires(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("g/j", ""), every(10))
		s.pause(job.Target{Job: "g/j"}, 0)
		s.until(15)
		s.must(second(s.Resume(s.ctx, job.Target{Job: "g/j"}, core.SkipMissed)))
		s.wantAudit("g/j", "0 add g/j", "0 pause g/j", "15 resume g/j skipping what was missed")
	})
}

func TestSizingThePoolBeforeTheStartIsNotAudited(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.must(s.Shutdown(s.ctx))
		s.open()
		s.must(s.Resize(s.ctx, 3))
		s.must(s.Start(s.ctx))
		s.wantAudit("", "0 start the scheduler", "0 start the scheduler")
	})
}

func TestAReloadIsAuditedOnlyIfItChangesSomething(t *testing.T) {
	tell(t, 1, func(s *story) {
		j := worker("j", "")
		s.load("a.toml", j, every(100))
		j.Source.Line = 9
		s.load("a.toml", j, every(100))
		s.load("a.toml", j, every(200))
		s.load("a.toml", job.Job{})
		s.wantAudit("",
			"0 start the scheduler", "0 add DEFAULT/j a.toml", "0 reload a.toml", "0 edit DEFAULT/j a.toml", "0 reload a.toml",
			"0 remove DEFAULT/j a.toml", "0 reload a.toml",
		)
	})
}

func TestAPauseSaysWhoAndWhyAndABusyProgramDoesNotPushThatOut(t *testing.T) {
	tell(t, 1, func(s *story) {
		s.add(worker("j", ""), every(100))
		ctx := core.WithReason(actor.With(s.ctx, actor.Actor{User: "ana", Outside: true}), "see https://host/?token=hunter2")
		s.must(second(s.Pause(ctx, job.Target{Job: "j"}, 0)))
		for i := range 2500 {
			s.pause(job.Target{Group: fmt.Sprint("g", i%2)}, time.Duration(1+i)*time.Hour)
		}
		s.crash(0)
		if pause := s.snapshot().Rows.Items[0].Pause; pause.User != "ana" || !strings.HasPrefix(pause.Reason, "see ") || strings.Contains(pause.Reason, "hunter2") {
			t.Errorf("the pause is %+v", pause)
		}
		entries, err := s.Audit(s.ctx, core.AuditQuery{Limit: 9999})
		s.must(err)
		pauses := slices.DeleteFunc(entries, func(e core.AuditEntry) bool { return e.Action != "pause" })
		if len(pauses) != 2001 || pauses[2000].User != "ana" {
			t.Errorf("%d pauses are kept, the oldest %+v", len(pauses), pauses[len(pauses)-1])
		}
	})
}

func TestTheEventsOfAPauseSayWhoAndWhy(t *testing.T) {
	tell(t, 1, func(s *story) {
		var texts []string
		s.Listen(core.Listener{Event: func(e event.Event) { texts = append(texts, string(e.Kind)+" "+e.Text) }})
		ctx := core.WithReason(actor.With(s.ctx, actor.Actor{User: "ann"}), "disk swap")
		s.must(second(s.Pause(ctx, job.Target{All: true}, 5*time.Minute)))
		s.until(301)
		if want := []string{"paused by ann for 5m: disk swap", "resumed "}; !slices.Equal(texts, want) {
			t.Errorf("got %q, want %q", texts, want)
		}
	})
}
