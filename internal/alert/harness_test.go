package alert

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A fakeOutbox is a scheduler as a dispatcher sees it.
type fakeOutbox struct {
	ready chan struct{}

	mu       sync.Mutex
	messages []*event.Message
	taken    int
	overflow int
	records  map[string]json.RawMessage
	jobs     map[job.Key]*job.Job
	notices  map[string]string
	status   core.AlertStatus
	output   job.Output
	broken   bool // commits fail
	commits  int
}

func (o *fakeOutbox) with(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
}

func (o *fakeOutbox) Ready() <-chan struct{} { return o.ready }

func (o *fakeOutbox) Take() (messages []*event.Message, dropped int) {
	o.with(func() { messages, dropped, o.taken, o.overflow = o.messages[o.taken:], o.overflow, len(o.messages), 0 })
	return messages, dropped
}

func (o *fakeOutbox) Commit(_ context.Context, records map[string]json.RawMessage) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.broken {
		return errors.New("disk full")
	}
	o.commits++
	o.messages, o.taken = o.messages[o.taken:], 0
	for key, record := range records {
		o.records[key] = record
		if record == nil {
			delete(o.records, key)
		}
	}
	return nil
}

func (o *fakeOutbox) Records() (records map[string]json.RawMessage) {
	o.with(func() { records = maps.Clone(o.records) })
	return records
}

func (o *fakeOutbox) Job(key job.Key) (def *job.Job) {
	o.with(func() { def = o.jobs[key] })
	return def
}

func (o *fakeOutbox) Jobs() (jobs map[job.Key]*job.Job) {
	o.with(func() { jobs = maps.Clone(o.jobs) })
	return jobs
}

func (o *fakeOutbox) Output(_ context.Context, _ job.RunID, offset int64) (job.Chunk, error) {
	return o.output.From(offset), nil
}

func (o *fakeOutbox) SetNotice(id, text string)         { o.with(func() { o.notices[id] = text }) }
func (o *fakeOutbox) SetStatus(status core.AlertStatus) { o.with(func() { o.status = status }) }

// A scene is a Notifier at work on a fakeOutbox.
type scene struct {
	*Notifier
	t       *testing.T
	box     *fakeOutbox
	began   time.Time
	lastRun job.RunID

	mu       sync.Mutex
	answer   func(ctx context.Context, url string) error // nil takes everything
	attempts []attempt
}

type attempt struct {
	*report
	url   string
	after time.Duration
	err   error
}

// inScene runs a test in simulated time, with receivers that the test plays.
func inScene(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Notifier: New(Options{Logger: slog.New(slog.DiscardHandler)}), t: t, began: time.Now()}
		s.box = &fakeOutbox{
			ready: make(chan struct{}, 1), records: map[string]json.RawMessage{}, jobs: map[job.Key]*job.Job{}, notices: map[string]string{},
		}
		s.deliver = s.receive
		s.start(t.Context(), s.box)
		defer s.Stop()
		test(s)
	})
}

func (s *scene) receive(ctx context.Context, to *receiver, r *report) (_ string, err error) {
	a := attempt{report: r, url: to.String(), after: time.Since(s.began)}
	if to.Request != nil {
		a.url = to.Request.URL
	}
	s.mu.Lock()
	answer := s.answer
	s.mu.Unlock()
	if answer != nil {
		a.err = answer(ctx, a.url)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.attempts = append(s.attempts, a)
	return "", a.err
}

func (s *scene) answerWith(answer func(ctx context.Context, url string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.answer = answer
}

func (s *scene) failWith(err error) {
	s.answerWith(func(context.Context, string) error { return err })
}

// tried returns the attempts since it was last called.
func (s *scene) tried() (attempts []attempt) {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	attempts, s.attempts = s.attempts, nil
	return attempts
}

// delivered is tried, less the failures.
func (s *scene) delivered() []attempt {
	return slices.DeleteFunc(s.tried(), func(a attempt) bool { return a.err != nil })
}

func (s *scene) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (s *scene) post(messages ...*event.Message) {
	s.box.with(func() { s.box.messages = append(s.box.messages, messages...) })
	select {
	case s.box.ready <- struct{}{}:
	default:
	}
}

// define gives a job these alerts.
func (s *scene) define(key job.Key, to ...job.Alert) {
	s.box.with(func() { s.box.jobs[key] = &job.Job{Notify: to} })
}

// happen has what a word of a story stands for happen to a job.
func (s *scene) happen(word, cause string, key job.Key, to ...job.Alert) {
	if word == "removed" {
		s.box.with(func() { delete(s.box.jobs, key) })
		s.Observe(event.Event{Kind: event.JobRemoved, Job: key})
		return
	}
	s.define(key, to...)
	s.lastRun++
	e := event.Event{Kind: event.RunFinished, Time: time.Now(), Job: key, Cause: cause, Text: cause}
	e.Run = &job.Run{ID: s.lastRun, Job: key, Outcome: job.Outcome(word)}
	switch word {
	case "missed":
		e.Kind, e.Run.Missed = event.Missed, 2
	case "overdue":
		e.Kind, e.Run = event.Overdue, nil
	case "recovered":
		e.Kind = event.Recovered
	}
	s.post(&event.Message{Event: e, Notify: to})
}

// crash ends the dispatcher with no further commit, and starts another.
func (s *scene) crash() {
	s.box.with(func() { s.box.broken = true })
	s.Stop()
	s.box.with(func() { s.box.broken, s.box.taken, s.box.notices = false, 0, map[string]string{} })
	s.start(s.t.Context(), s.box)
	synctest.Wait()
}

func (s *scene) wantNotices(want ...string) {
	s.t.Helper()
	synctest.Wait()
	var got []string
	s.box.with(func() { got = slices.Sorted(maps.Values(s.box.notices)) })
	got = slices.DeleteFunc(got, func(text string) bool { return text == "" })
	if !slices.Equal(got, want) {
		s.t.Errorf("the notices are %q, want %q", got, want)
	}
}

func (s *scene) wantStatus(want core.AlertStatus) {
	s.t.Helper()
	synctest.Wait()
	s.box.with(func() {
		if s.box.status != want {
			s.t.Errorf("the status is %+v, want %+v", s.box.status, want)
		}
	})
}

var (
	ops, team = job.Alert{URL: "http://ops"}, job.Alert{URL: "http://team"}
	errDown   = errors.New("down")
)
