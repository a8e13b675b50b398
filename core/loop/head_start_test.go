package loop

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A ticker is a started loop on a slow journal, with one job that notes its starts.
type ticker struct {
	*Loop
	t       *testing.T
	trigger trigger.Trigger

	mu    sync.Mutex
	slots []time.Time
	late  []time.Duration
}

func newTicker(t *testing.T, every time.Duration, commitTakes func() time.Duration) *ticker {
	k := &ticker{t: t, trigger: trigger.Trigger{Key: "tick", Job: "tick", Schedule: trigger.Every(every), Start: time.Now().Add(time.Second)}}
	workers := pool.New(pool.Options{})
	workers.Register("f", func(_ context.Context, x job.Execution) error {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.slots, k.late = append(k.slots, x.Scheduled), append(k.late, time.Since(x.Scheduled))
		return nil
	})
	var err error
	k.Loop, err = Open(t.Context(), config(workers), &slowJournal{takes: commitTakes})
	k.check(err)
	k.change(k.add)
	k.check(k.Start(t.Context()))
	return k
}

func (k *ticker) add(s *store.Store, now series.Instant) error {
	definitions := store.Definitions{Jobs: []job.Job{{Key: "tick", Func: "f"}}, Triggers: []trigger.Trigger{k.trigger}}
	return s.Apply(&store.Change{Definitions: definitions}, now)
}

func (k *ticker) change(change func(*store.Store, series.Instant) error) {
	k.check(k.Change(k.t.Context(), change))
}

func (k *ticker) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

func TestARunIsNotLateByItsCommit(t *testing.T) {
	for commit, want := range map[time.Duration][]time.Duration{
		5 * time.Millisecond:  {5 * time.Millisecond, 0, 0},
		50 * time.Millisecond: {50 * time.Millisecond, 30 * time.Millisecond, 30 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			k := newTicker(t, time.Second, func() time.Duration { return commit })
			time.Sleep(3500 * time.Millisecond)
			k.check(k.Shutdown(t.Context()))
			if !slices.Equal(k.late, want) {
				t.Errorf("with commits of %v, runs are late by %v, want %v", commit, k.late, want)
			}
		})
	}
}

func TestAHeadStartStartsNothingEarlyOrTwiceAndTimeNeverGoesBack(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			commits, pauses := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
			k := newTicker(t, 70*time.Millisecond, func() time.Duration { return time.Duration(commits.Int64N(8e6)) })
			var latest series.Instant
			ahead := 0
			for range 500 {
				time.Sleep(time.Duration(pauses.Int64N(20e6)))
				k.change(func(_ *store.Store, now series.Instant) error {
					if now < latest {
						t.Errorf("seed %d: the store's time went back by %v", seed, latest.Sub(now))
					}
					latest = now
					if now.Time().After(time.Now()) {
						ahead++
					}
					return nil
				})
			}
			k.check(k.Shutdown(t.Context()))
			if earliest := slices.Min(k.late); earliest != 0 || ahead == 0 {
				t.Errorf("seed %d: the least lateness is %v, and %d changes came during a head start", seed, earliest, ahead)
			}
			if len(slices.Compact(slices.Clone(k.slots))) != len(k.slots) {
				t.Errorf("seed %d: a slot ran twice: %v", seed, k.slots)
			}
		})
	}
}

func TestABusySchedulerTakesNoHeadStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTicker(t, 10*time.Millisecond, func() time.Duration { return time.Millisecond })
		time.Sleep(2 * time.Second)
		k.check(k.Shutdown(t.Context()))
		if least := slices.Min(k.late); least != time.Millisecond {
			t.Errorf("a run was late by %v, and not by its commit", least)
		}
	})
}

func TestAShutdownDuringAHeadStartWaitsForTheDueTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		k := newTicker(t, time.Second, func() time.Duration { return 5 * time.Millisecond })
		time.Sleep(time.Until(k.trigger.Start.Add(time.Second - 3*time.Millisecond)))
		k.check(k.Shutdown(t.Context()))
		if len(k.late) != 2 || k.late[1] != 0 {
			t.Errorf("runs are late by %v, want a second that is on time", k.late)
		}
	})
}

func TestAClockThatIsSetBackEndsAHeadStart(t *testing.T) {
	var h headStart
	due := series.InstantOf(time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC))
	h.take(due)
	for clock, want := range map[series.Instant]series.Instant{
		due.Add(-time.Millisecond): due,
		due.Add(time.Millisecond):  due.Add(time.Millisecond),
		due.Add(-time.Second):      due.Add(-time.Second),
	} {
		if got := h.storeTime(clock); got != want {
			t.Errorf("at %v the store's time is %v, want %v", clock.Time(), got.Time(), want.Time())
		}
	}
}
