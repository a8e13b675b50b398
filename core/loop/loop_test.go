package loop

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A slowJournal takes its time over each commit that writes anything.
type slowJournal struct {
	journal.Memory
	takes   func() time.Duration
	stored  []journal.Record
	commits atomic.Int32
}

func (j *slowJournal) Load(context.Context) (*journal.Batch, error) {
	return &journal.Batch{Records: j.stored}, nil
}

func (j *slowJournal) Commit(ctx context.Context, b *journal.Batch) error {
	if len(b.Runs)+len(b.Records) == 0 {
		return nil
	}
	time.Sleep(j.takes())
	j.commits.Add(1)
	return j.Memory.Commit(ctx, b)
}

func config(workers *pool.Pool) Config {
	return Config{Executor: workers, Events: new(event.Bus), Logger: slog.Default()}
}

func TestFiresAndChangesShareCommitsAndWaitForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := &slowJournal{takes: func() time.Duration { return time.Second }}
		workers, due := pool.New(pool.Options{Size: 26}), time.Now().Add(time.Minute)
		var runs atomic.Int32
		workers.Register("f", func(context.Context, job.Execution) error {
			if runs.Add(1); time.Since(due) != time.Second {
				t.Errorf("a run started %v after it was due, and its commit takes 1s", time.Since(due))
			}
			return nil
		})
		l, err := Open(t.Context(), config(workers), j)
		if err != nil {
			t.Fatal(err)
		}
		for letter := 'a'; letter <= 'z'; letter++ {
			key := job.Key(letter)
			change := store.Change{Definitions: store.Definitions{
				Jobs: []job.Job{{Key: key, Func: "f"}}, Triggers: []trigger.Trigger{{Key: key, Job: key, Schedule: trigger.At(due)}},
			}}
			go func() {
				err := l.Change(t.Context(), func(s *store.Store, now series.Instant) error { return s.Apply(&change, now) })
				if err != nil || j.commits.Load() == 0 {
					t.Errorf("a change returned %v after %d commits", err, j.commits.Load())
				}
			}()
		}
		if err := l.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Minute)
		if err := l.Shutdown(t.Context()); err != nil || runs.Load() != 26 || j.commits.Load() > 6 {
			t.Errorf("%d runs took %d commits: %v", runs.Load(), j.commits.Load(), err)
		}
	})
}

func TestADamagedStateIsRefused(t *testing.T) {
	for cause, record := range map[string]journal.Record{
		`job "x": unexpected end`: {Kind: "job", Key: "x", Value: []byte("{")},
		"unknown kind":            {Kind: "future", Key: "x", Value: []byte("{}")},
		"lacks its job":           {Kind: "trigger", Key: "x", Value: []byte(`{"job":"gone"}`)},
	} {
		_, err := Open(t.Context(), config(pool.New(pool.Options{})), &slowJournal{stored: []journal.Record{record}})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want it to say %q", err, cause)
		}
	}
}

// The kernel's alarm cannot be simulated, so this one test waits for real.
func TestTheWallAlarmRingsAndNotEarly(t *testing.T) {
	rings := make(chan time.Time, 10)
	alarm := newAlarm(nil, func() { rings <- time.Now() })
	defer alarm.close()
	for range 2 {
		at := time.Now().Add(2 * time.Millisecond)
		alarm.set(series.InstantOf(at))
		if rang := <-rings; rang.Before(at) {
			t.Errorf("it rang %v early", at.Sub(rang))
		}
	}
}

func TestATimerAlarmForAPastTimeRingsBeforeSetReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rings := 0
		alarm := newAlarm(time.Now, func() { rings++ })
		defer alarm.close()
		alarm.set(series.InstantOf(time.Now()))
		alarm.set(series.InstantOf(time.Now().Add(-time.Hour)))
		if rings != 2 {
			t.Errorf("it rang %d times, want 2", rings)
		}
	})
}

func TestHistogramQuantiles(t *testing.T) {
	var h histogram
	for i := range 1000 {
		h.add(time.Duration(i) * time.Microsecond)
	}
	h.add(-1)
	h.add(1<<63 - 1)
	for q, want := range map[float64]time.Duration{0.5: 500 * time.Microsecond, 0.99: 990 * time.Microsecond} {
		if got := h.quantile(q); got > want || got < want*7/8 {
			t.Errorf("quantile %v is %v, want nearly %v", q, got, want)
		}
	}
}
