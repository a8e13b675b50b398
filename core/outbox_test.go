package core_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A mailbox is a deliverer that leaves the outbox to the story.
type mailbox struct {
	core.Deliverer
	*core.Outbox
	story   *story
	onFlush func()
}

func (m *mailbox) Start(_ context.Context, outbox *core.Outbox) { m.Outbox = outbox }
func (m *mailbox) Flush(context.Context)                        { m.onFlush() }
func (*mailbox) Stop()                                          {}

// withOutbox starts the story's scheduler again, with a deliverer.
func (s *story) withOutbox() *mailbox {
	m := &mailbox{story: s, onFlush: func() {}}
	s.opts.Alerts = m
	s.crash(0)
	return m
}

// want takes the new messages, and compares them in words.
func (m *mailbox) want(want ...string) {
	m.story.t.Helper()
	messages, _ := m.Take()
	var got []string
	for _, message := range messages {
		e, to, what := message.Event, "alert", string(message.Event.Kind)
		if message.Ping != "" {
			to = "ping"
		}
		if e.Kind == event.RunFinished {
			what = string(e.Run.Outcome)
		}
		words := []string{to, what, e.Job.Name()}
		if e.Kind == event.FlowEnded && e.Text != "" {
			words = append(words, "badly")
		}
		for _, step := range e.SkippedSteps {
			words = append(words, "-"+step.Name())
		}
		got = append(got, strings.Join(words, " "))
	}
	if !slices.Equal(got, want) {
		m.story.t.Errorf("the outbox has\n%q, want\n%q", got, want)
	}
}

// alerting returns a job with an alert. It fails if fails is set.
func alerting(key job.Key, fails string) job.Job {
	return job.Job{Key: key, Func: "work", Data: job.Data{"fails": fails}, Durable: true, Notify: []job.Alert{{URL: "http://receiver"}}}
}

func TestAlertStaysInTheOutboxUntilItIsAcknowledged(t *testing.T) {
	tell(t, 1, func(s *story) {
		box := s.withOutbox()
		s.add(alerting("j", "oops"), s.at(10))
		s.until(11)
		box.want("alert failed j")
		box.want()
		s.crash(time.Second)
		box.want("alert failed j")
		s.must(box.Commit(s.ctx, map[string]json.RawMessage{"a": []byte("1"), "b": []byte("2")}))
		s.must(box.Commit(s.ctx, map[string]json.RawMessage{"a": nil}))
		s.crash(time.Second)
		box.want()
		if records := box.Records(); len(records) != 1 || string(records["b"]) != "2" {
			t.Errorf("the records are %s", records)
		}
	})
}

// A witness checks that each batch has as many new messages as failures.
type witness struct {
	journal.Memory
	t        *testing.T
	failures int
}

func (w *witness) Commit(ctx context.Context, b *journal.Batch) error {
	failures, messages := 0, 0
	for _, run := range b.Runs {
		if run.Outcome == job.Failed {
			failures++
		}
	}
	for _, record := range b.Records {
		if record.Kind == "message" && strings.Contains(string(record.Value), `"failed"`) {
			messages++
		}
	}
	if failures != messages {
		w.t.Errorf("a batch has %d failures and %d messages", failures, messages)
	}
	w.failures += failures
	return w.Memory.Commit(ctx, b)
}

func TestAlertIsInTheBatchOfItsCause(t *testing.T) {
	tell(t, 3, func(s *story) {
		s.withOutbox()
		s.must(s.Shutdown(s.ctx))
		w := &witness{t: t}
		var err error
		s.Scheduler, err = core.Open(s.ctx, w, s.opts)
		s.must(err)
		s.Register("work", work)
		s.must(s.Start(s.ctx))
		for i := range 5 {
			s.add(alerting(job.Key(fmt.Sprint("j", i)), "oops"), every(10))
		}
		s.until(45)
		s.must(s.Shutdown(s.ctx))
		if w.failures != 20 {
			t.Errorf("%d failures were committed", w.failures)
		}
	})
}

func TestNothingPilesUpWithNoDeliverer(t *testing.T) {
	tell(t, 1, func(s *story) {
		j := alerting("j", "oops")
		j.Ping = "http://switch"
		s.add(j, s.at(10))
		s.until(11)
		s.wantHistory("j@10 10-10 failed oops")
		s.withOutbox().want()
	})
}

func TestWhatAlertsNobody(t *testing.T) {
	tell(t, 4, func(s *story) {
		box := s.withOutbox()
		silent, slow := alerting("silent", "oops"), alerting("killed", "")
		silent.Notify, slow.Data["takes"] = nil, "1h"
		s.add(silent, s.at(1))
		s.add(slow)
		id, err := s.RunNow(s.ctx, "killed", nil)
		s.must(err)
		s.add(alerting("skipped", ""), trigger.Trigger{Schedule: trigger.Every(10 * time.Second)})
		s.must(s.SkipNext(s.ctx, "skipped"))
		s.add(alerting("paused", ""), trigger.Trigger{Schedule: trigger.Every(10 * time.Second), Paused: true})
		s.until(100)
		s.must(s.Kill(s.ctx, id))
		s.must(s.Remove(s.ctx, "paused"))
		s.until(101)
		box.want()
	})
}

func TestPingHearsOfOneStartAndOneResultThroughRetries(t *testing.T) {
	tell(t, 1, func(s *story) {
		box := s.withOutbox()
		j := alerting("j", "oops")
		j.Ping, j.Retries = "http://switch", 2
		s.add(j, s.at(10))
		s.until(25)
		box.want("ping run-started j")
		s.until(100)
		box.want("ping failed j", "alert failed j")

		s.runNow("j")
		s.until(101)
		s.must(s.Remove(s.ctx, "j")) // with its retry still to come
		box.want("ping run-started j", "ping missed j")
	})
}

func TestPingOnARootCoversItsFlow(t *testing.T) {
	tell(t, 1, func(s *story) {
		box := s.withOutbox()
		root, tidy := alerting("root", ""), alerting("tidy", "")
		root.Ping = "http://switch"
		s.add(root, s.at(10))
		s.add(alerting("a", "oops"), trigger.Trigger{After: []string{"root"}})
		s.add(alerting("b", ""), trigger.Trigger{After: []string{"a"}})
		tidy.Data["takes"] = "5s"
		s.add(tidy, trigger.Trigger{After: []string{"b"}, When: trigger.WhenDone})
		s.until(11)
		box.want("ping flow-opened root", "alert failed a -b")
		s.until(20)
		box.want("ping flow-ended root badly")

		failed, err := s.History(s.ctx, journal.Query{Job: "a"})
		s.must(err)
		s.Register("work", func(context.Context, job.Execution) error { return nil })
		_, err = s.Rerun(s.ctx, failed[0].ID, core.WithSteps)
		s.must(err)
		s.until(30)
		box.want("ping flow-opened root", "alert recovered a", "ping flow-ended root")

		_, err = s.RunOnly(s.ctx, "root", nil)
		s.must(err)
		s.until(40)
		box.want()
	})
}

func TestShutdownFlushesWhileTheSchedulerAnswers(t *testing.T) {
	tell(t, 1, func(s *story) {
		box, j, flushes := s.withOutbox(), alerting("j", ""), 0
		j.Data["takes"] = "1h"
		s.add(j, s.at(1))
		s.until(2)
		box.onFlush = func() {
			flushes++
			box.want("alert interrupted j")
			s.must(box.Commit(s.ctx, nil))
		}
		s.must(s.Shutdown(done()))
		box.onFlush = func() {}
		s.crash(0)
		box.want()
		if flushes != 1 {
			t.Errorf("%d flushes", flushes)
		}
	})
}
