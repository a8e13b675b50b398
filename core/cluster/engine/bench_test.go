package engine

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/testutil/pgtest"
)

// BenchmarkFires measures no-op fires on 300 workers in all, with 2,000 triggers always due.
func BenchmarkFires(b *testing.B) {
	server := pgtest.Start(b)
	for _, nodes := range []int{1, 3} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			f, done := newFixture(b, server), make(chan struct{})
			var fires atomic.Int64
			var n *Node
			for range nodes {
				n = f.join(Options{Workers: 300 / nodes}, funcs{"count": func(context.Context, job.Execution) error {
					if fires.Add(1) == int64(b.N) {
						close(done)
					}
					return nil
				}})
			}
			var defs core.Definitions
			for i := range 2000 {
				key := job.Key(fmt.Sprintf("job-%04d", i))
				defs.Jobs = append(defs.Jobs, job.Job{Key: key, Func: "count"})
				defs.Triggers = append(defs.Triggers, trigger.Trigger{Key: key, Job: key, Schedule: trigger.Every(10 * time.Millisecond), Misfire: trigger.CatchUp})
			}
			f.check(n.Apply(b.Context(), core.Change{Definitions: defs}))
			b.ResetTimer()
			<-done
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "fires/s")
		})
	}
}

// BenchmarkIdleStart measures how late a job starts on another node than the leader.
func BenchmarkIdleStart(b *testing.B) {
	f := newFixture(b, pgtest.Start(b))
	lateness := make(chan time.Duration, 1000)
	leader := f.join(Options{}, nil)
	f.join(Options{}, funcs{"tick": func(_ context.Context, x job.Execution) error {
		lateness <- time.Since(x.Scheduled)
		return nil
	}})
	f.check(leader.Schedule(b.Context(), job.Job{Key: "tick"}, every(70*time.Millisecond)))
	var all []time.Duration
	for b.Loop() {
		all = append(all, <-lateness)
	}
	reportPercentiles(b, all)
}

// BenchmarkChain measures each step of a flow whose steps follow one another, on three nodes.
func BenchmarkChain(b *testing.B) {
	server := pgtest.Start(b)
	for _, steps := range []int{100, 1000} {
		b.Run(fmt.Sprint("steps=", steps), func(b *testing.B) {
			f, starts := newFixture(b, server), make(chan time.Time, steps+1)
			var n *Node
			for range 3 {
				n = f.join(Options{}, funcs{"step": func(context.Context, job.Execution) error {
					starts <- time.Now()
					return nil
				}})
			}
			defs := core.Definitions{Jobs: []job.Job{{Key: "0", Func: "step", Durable: true}}}
			for i := range steps {
				key := job.Key(strconv.Itoa(i + 1))
				defs.Jobs = append(defs.Jobs, job.Job{Key: key, Func: "step"})
				defs.Triggers = append(defs.Triggers, trigger.Trigger{Key: key, Job: key, After: []string{strconv.Itoa(i)}})
			}
			f.check(n.Apply(b.Context(), core.Change{Definitions: defs}))
			var gaps []time.Duration
			for b.Loop() {
				_, err := n.RunNow(b.Context(), "0", nil)
				f.check(err)
				previous := <-starts
				for range steps {
					start := <-starts
					gaps = append(gaps, start.Sub(previous))
					previous = start
				}
			}
			reportPercentiles(b, gaps)
		})
	}
}

func reportPercentiles(b *testing.B, all []time.Duration) {
	b.Helper()
	slices.Sort(all)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all[len(all)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(all[len(all)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(all[len(all)-1].Seconds()*1000, "max-ms")
}
