package alert

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

func hang(ctx context.Context) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

// The receiver here may take an alert whose answer is then lost, to a crash or to the network.
func TestEveryFailureIsCountedOnceThroughCrashesAndOutages(t *testing.T) {
	for seed := range uint64(100) {
		inScene(t, func(s *scene) {
			random, failures := rand.New(rand.NewPCG(seed, 1)), 0
			errLost := fmt.Errorf("the answer is lost")
			for range 60 {
				key := job.Key(fmt.Sprint("g/", random.IntN(4)))
				switch random.IntN(8) {
				case 0, 1, 2:
					s.happen("failed", "", key, ops)
					failures++
				case 3:
					s.happen("recovered", "", key, ops)
				case 4:
					s.crash()
				case 5:
					s.failWith([]error{nil, errDown, errLost}[random.IntN(3)])
				default:
					s.pass(time.Duration(random.IntN(3)) * time.Minute)
				}
			}
			s.failWith(nil)
			s.pass(3 * time.Hour)
			texts, told := map[string]string{}, 0
			for _, a := range s.tried() {
				text, seen := texts[a.ID]
				switch {
				case a.err == errDown: //nolint:errorlint // it is never wrapped
				case !seen:
					texts[a.ID] = a.Text
					told += a.problems()
				case text != a.Text:
					t.Fatalf("seed %d: one ID is on %q and %q", seed, text, a.Text)
				}
			}
			if told != failures {
				t.Fatalf("seed %d: %d failures, and %d told", seed, failures, told)
			}
		})
	}
}

func TestStalledReceiverDelaysNoOther(t *testing.T) {
	inScene(t, func(s *scene) {
		s.answerWith(func(ctx context.Context, url string) error {
			if url == ops.URL {
				return hang(ctx)
			}
			return nil
		})
		s.befalls("failed", "", 1, 1000, ops, team)
		if got := len(s.delivered()); got != 1000 {
			t.Errorf("the other has %d at once", got)
		}
		s.pass(sendTimeout)
		if got := len(s.tried()); got != maxPerReceiver {
			t.Errorf("%d deliveries were under way", got)
		}
		s.wantNotices("cannot send alerts to ops: no answer in 30s (1000 waiting)")
		s.wantStatus(core.AlertStatus{Waiting: 1000, Failing: 1})
		s.failWith(nil)
		s.pass(time.Minute)
		if got := len(s.delivered()); got != 1000 {
			t.Errorf("%d arrive once it works", got)
		}
		s.wantNotices()
		s.wantStatus(core.AlertStatus{})
	})
}

func TestRetryAfterHoldsTheWholeReceiver(t *testing.T) {
	inScene(t, func(s *scene) {
		s.failWith(failure{answer: "HTTP 429", retryAfter: 90 * time.Second})
		s.befalls("failed", "", 1, 1, ops)
		s.tried()
		s.failWith(nil)
		s.befalls("failed", "", 2, 2, ops)
		s.pass(time.Second)
		s.Flush(s.t.Context())
		s.crash()
		s.pass(time.Hour)
		if got := s.tried(); len(got) != 2 || got[0].after != 90*time.Second || got[1].after != 90*time.Second {
			t.Errorf("tried %+v", got)
		}
	})
}

func TestRefusalIsNotRetriedAndIsANoticeUntilItWorks(t *testing.T) {
	inScene(t, func(s *scene) {
		s.failWith(failure{answer: "HTTP 410: channel_is_archived", refused: true})
		s.befalls("failed", "", 1, 1, ops)
		s.pass(24 * time.Hour)
		s.wantStatus(core.AlertStatus{Failing: 1, Dropped: 1})
		s.crash()
		if got := s.tried(); len(got) != 1 {
			t.Errorf("tried %d times", len(got))
		}
		s.wantNotices("cannot send alerts to ops: HTTP 410: channel_is_archived (1 lost)")
		s.failWith(nil)
		s.befalls("failed", "", 2, 3, ops)
		got := s.delivered()
		if len(got) != 2 || !strings.HasSuffix(got[0].Text, "1 earlier alert could not be delivered") || got[1].Dropped != 0 {
			t.Errorf("then it gets %+v", got)
		}
		s.wantNotices()
	})
}

func TestFailingCommandIsGivenUp(t *testing.T) {
	inScene(t, func(s *scene) {
		s.failWith(errDown)
		s.befalls("failed", "", 1, 1, job.Alert{Command: &job.Command{Line: "page"}})
		s.pass(24 * time.Hour)
		if got := len(s.tried()); got != 1+len(commandDelays) {
			t.Errorf("tried %d times", got)
		}
		s.wantNotices("cannot send alerts to page: down (1 lost)")
	})
}

func TestWhatWaitsFollowsAnEdit(t *testing.T) {
	inScene(t, func(s *scene) {
		typo := job.Alert{URL: "http://opz"}
		s.answerWith(func(_ context.Context, url string) error { return map[string]error{typo.URL: errDown}[url] })
		s.befalls("failed", "", 1, 2, typo, team)
		s.befalls("overdue", "no worker", 3, 4, typo)
		s.hears("team failed: belfry: g/01 failed", "team failed: belfry: g/02 failed")
		s.define("g/01", ops, team)
		s.define("g/02", team)
		s.define("g/03", ops)
		s.define("g/04", ops)
		s.Observe(event.Event{Kind: event.JobAdded})
		s.hears("ops failed: belfry: g/01 failed", "ops overdue: belfry: 2 jobs (g/03, g/04) are overdue: no worker")
		s.wantNotices()
		s.wantStatus(core.AlertStatus{})
	})
}

func TestReceiverThatIsRemovedDuringADeliveryLeavesNoNotice(t *testing.T) {
	inScene(t, func(s *scene) {
		s.answerWith(func(ctx context.Context, _ string) error { return hang(ctx) })
		s.befalls("failed", "", 1, 1, ops)
		s.pass(time.Second)
		s.define("g/01")
		s.Observe(event.Event{Kind: event.JobAdded})
		s.pass(time.Minute)
		s.wantNotices()
	})
}

func TestBoundsCountAndTellWhatTheyDrop(t *testing.T) {
	inScene(t, func(s *scene) {
		s.failWith(errDown)
		s.befalls("failed", "", 1, maxWaiting+5, ops)
		s.wantStatus(core.AlertStatus{Waiting: maxWaiting, Failing: 1, Dropped: 5})
		s.box.with(func() { s.box.overflow = 2 })
		s.post()
		s.wantNotices("cannot send alerts to ops: down (10000 waiting, 7 lost)", "the outbox was full, and 2 alerts got lost")
		s.failWith(nil)
		s.pass(2 * time.Hour)
		got, told := s.delivered(), 0
		for _, a := range got {
			told += a.Dropped
		}
		if len(got) != maxWaiting || told != 7 {
			t.Errorf("%d arrive, and tell of %d lost", len(got), told)
		}
		s.wantNotices()
	})
}

func TestNothingIsKeptOnceAllIsWell(t *testing.T) {
	inScene(t, func(s *scene) {
		s.befalls("failed", "", 1, 10, ops)
		s.befalls("missed", "outage", 5, 15, ops, team)
		s.pass(time.Minute)
		s.befalls("recovered", "", 1, 12, ops, team)
		s.befalls("removed", "", 13, 15)
		s.pass(2 * time.Hour)
		s.Stop()
		c := s.dispatcher.Load()
		if len(s.box.records)+len(s.box.messages)+len(c.jobs)+len(c.incidents)+len(c.queues.byID) > 0 {
			t.Errorf("it keeps %s, %v, %v and %v", s.box.records, c.jobs, c.incidents, c.queues.byID)
		}
	})
}

func TestJobThatKeepsFailingCostsFewCommits(t *testing.T) {
	inScene(t, func(s *scene) {
		for range 1000 {
			s.befalls("failed", "", 1, 1, ops)
			s.pass(10 * time.Millisecond)
		}
		s.Stop()
		if s.box.commits > 15 || len(s.box.messages) > 0 {
			t.Errorf("%d commits in 10 s, which leave %d messages", s.box.commits, len(s.box.messages))
		}
	})
}

func TestSettleEndsWhatIsUnderWayAndStartsNothing(t *testing.T) {
	inScene(t, func(s *scene) {
		s.answerWith(func(context.Context, string) error {
			time.Sleep(3 * time.Second)
			return nil
		})
		s.befalls("failed", "", 1, 1, ops)
		s.pass(time.Second)
		s.Settle(s.t.Context())
		s.befalls("failed", "", 2, 2, ops)
		s.Flush(s.t.Context())
		s.hears("ops failed: belfry: g/01 failed")
		s.settled.Store(false)
		s.crash()
		s.hears("ops failed: belfry: g/02 failed")
	})
}

func TestPingsKeepTheirOrderAndAnOutageLeavesTheLatest(t *testing.T) {
	inScene(t, func(s *scene) {
		s.box.with(func() { s.box.jobs["g/j"] = &job.Job{Ping: "http://switch"} })
		run := func(id job.RunID, outcome job.Outcome) {
			for _, kind := range []event.Kind{event.RunStarted, event.RunFinished} {
				run := &job.Run{ID: id, Request: id, Outcome: outcome, Exit: &job.Exit{Code: int(id)}}
				s.post(&event.Message{Ping: "http://switch", Event: event.Event{Kind: kind, Job: "g/j", Run: run}})
			}
			s.pass(0)
		}
		want := func(want ...string) {
			t.Helper()
			s.pass(time.Minute)
			var got []string
			for _, a := range s.delivered() {
				got = append(got, fmt.Sprint(a.Run, "/", pingSignal(a.report)))
			}
			if !slices.Equal(got, want) {
				t.Errorf("pinged %q, want %q", got, want)
			}
		}
		run(1, job.OK)
		run(2, job.Failed)
		run(3, job.TimedOut)
		want("1/start", "1/0", "2/start", "2/2", "3/start", "3/fail")
		s.failWith(errDown)
		run(4, job.OK)
		s.crash()
		s.wantNotices("cannot send alerts to switch, the ping of g/j: down (1 waiting)")
		s.failWith(nil)
		want("4/start", "4/0")
		s.failWith(errDown)
		for id := range job.RunID(50) {
			run(5+id, job.OK)
		}
		s.failWith(nil)
		want("5/start", "53/0", "54/start", "54/0")
	})
}

func TestATestTellsTwoReceiversOnOneHostApart(t *testing.T) {
	inScene(t, func(s *scene) {
		def := &job.Job{Notify: []job.Alert{{URL: "http://chat/a"}, {URL: "http://pager/a"}, {URL: "http://chat/b"}}}
		var names []string
		for _, test := range s.Test(s.t.Context(), map[job.Key]*job.Job{"a": def}) {
			names = append(names, test.Receiver)
		}
		if want := []string{"chat (no. 1)", "pager", "chat (no. 3)"}; !slices.Equal(names, want) {
			t.Errorf("got %q, want %q", names, want)
		}
	})
}
