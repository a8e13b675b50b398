package core_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A flowShape says which earlier jobs the i-th of n steps follows. Job 0 is the root.
type flowShape func(i, n int) []string

func chain(i, _ int) []string { return []string{fmt.Sprint("s", i-1)} }

func fan(i, n int) (names []string) {
	if i < n {
		return []string{"s0"}
	}
	for j := 1; j < n; j++ {
		names = append(names, fmt.Sprint("s", j))
	}
	return names
}

func flowOf(group string, steps int, follows flowShape) core.Definitions {
	defs := core.Definitions{Jobs: []job.Job{{Key: job.NewKey(group, "s0"), Func: "noop"}}}
	for i := 1; i <= steps; i++ {
		key := job.NewKey(group, fmt.Sprint("s", i))
		defs.Jobs = append(defs.Jobs, job.Job{Key: key, Func: "noop"})
		defs.Triggers = append(defs.Triggers, trigger.Trigger{Key: key, Job: key, After: follows(i, steps)})
	}
	return defs
}

// A size is a number of flows or lines, which take turns, and the length of each.
// Many short ones fill as much memory as one long one, which tells the cost of
// length from that of leaving the processor's cache.
type size struct{ count, length int }

func (s size) String() string { return fmt.Sprintf("%dx%d", s.count, s.length) }

// measureRuns reports the time for each of n runs, from when start is called until
// the last has run, in memory and on SQLite.
func measureRuns(b *testing.B, defs core.Definitions, n int, start func(s *core.Scheduler, round int) error) {
	b.Run("memory", func(b *testing.B) { measureRunsOn(b, core.New(core.Options{}), defs, n, start) })
	b.Run("sqlite", func(b *testing.B) {
		j, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "belfry.db"))
		if err != nil {
			b.Fatal(err)
		}
		s, err := core.Open(b.Context(), j, core.Options{})
		if err != nil {
			b.Fatal(err)
		}
		measureRunsOn(b, s, defs, n, start)
	})
}

func measureRunsOn(b *testing.B, s *core.Scheduler, defs core.Definitions, n int, start func(s *core.Scheduler, round int) error) {
	ran := make(chan struct{}, n)
	s.Register("noop", func(context.Context, job.Execution) error {
		ran <- struct{}{}
		return nil
	})
	if err := errors.Join(s.Apply(b.Context(), core.Change{Definitions: defs}), s.Start(b.Context())); err != nil {
		b.Fatal(err)
	}
	for round := 0; b.Loop(); round++ {
		if err := start(s, round); err != nil {
			b.Fatal(err)
		}
		for range n {
			<-ran
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/run")
	if err := s.Shutdown(b.Context()); err != nil {
		b.Fatal(err)
	}
}

func BenchmarkFlow(b *testing.B) {
	for name, follows := range map[string]flowShape{"chain": chain, "fan": fan} {
		for _, size := range []size{{1, 100}, {100, 100}, {1, 10_000}} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				var defs core.Definitions
				for i := range size.count {
					flow := flowOf(fmt.Sprint("g", i), size.length, follows)
					defs.Jobs, defs.Triggers = append(defs.Jobs, flow.Jobs...), append(defs.Triggers, flow.Triggers...)
				}
				measureRuns(b, defs, 1+size.length, func(s *core.Scheduler, round int) error {
					root := defs.Jobs[round%size.count*(1+size.length)]
					return second(s.RunNow(b.Context(), root.Key, nil))
				})
			})
		}
	}
}

func BenchmarkLockWaiters(b *testing.B) {
	for _, size := range []size{{1, 100}, {1000, 100}, {1, 100_000}} {
		b.Run(size.String(), func(b *testing.B) {
			var defs core.Definitions
			for i := range size.count * size.length {
				defs.Jobs = append(defs.Jobs, job.Job{Key: job.Key(fmt.Sprint("j", i)), Func: "noop", Locks: []string{"db"}})
			}
			measureRuns(b, defs, size.length, func(s *core.Scheduler, round int) error {
				waiters := defs.Jobs[round%size.count*size.length:]
				err := s.Standby(b.Context())
				for i := 0; i < size.length && err == nil; i++ {
					_, err = s.RunNow(b.Context(), waiters[i].Key, nil)
				}
				return cmp.Or(err, s.Start(b.Context()))
			})
		})
	}
}
