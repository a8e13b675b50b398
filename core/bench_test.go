package core_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// These benchmarks are for inputs that are unlike those of the comparison in bench/.

// A shape makes the i-th job and trigger of a schedule.
type shape func(i int) (job.Key, trigger.Trigger)

var zones = []string{"UTC", "Europe/Berlin", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo"}

func cronIn(zone, format string, args ...any) trigger.Schedule {
	location, err := trigger.LoadZone(zone)
	check(err)
	return trigger.MustCron(fmt.Sprintf(format, args...), location)
}

func numbered(groups, i int) job.Key { return job.Key(fmt.Sprintf("g%d/j%d", i%groups, i)) }

var shapes = []struct {
	name string
	shape
}{
	{"hourly", func(i int) (job.Key, trigger.Trigger) { return numbered(10, i), every(3600) }},
	{"distinct-expressions", func(i int) (job.Key, trigger.Trigger) {
		return numbered(10, i), trigger.Trigger{Schedule: cronIn("UTC", "%d %d %d,%d * * ?", i%60, i/60%60, i/3600%24, i/86400%24)}
	}},
	{"many-zones", func(i int) (job.Key, trigger.Trigger) {
		return numbered(10, i), trigger.Trigger{Schedule: cronIn(zones[i%len(zones)], "%d %d * * *", i%60, i/60%24)}
	}},
	{"10000-triggers-a-job", func(i int) (job.Key, trigger.Trigger) {
		t := every(3600)
		t.Key = numbered(10, i)
		return numbered(1, i/10_000), t
	}},
	{"10000-groups", func(i int) (job.Key, trigger.Trigger) { return numbered(10_000, i), every(3600) }},
}

// A loaded scheduler is started, on a clock that can be moved on.
type loaded struct {
	*core.Scheduler
	skew, left atomic.Int64
	done       chan struct{}
}

func load(shape shape, n int) *loaded {
	l := &loaded{done: make(chan struct{}, 1)}
	l.Scheduler = core.New(core.Options{Workers: 1000, Now: func() time.Time { return time.Now().Add(time.Duration(l.skew.Load())) }})
	l.Register("count", func(context.Context, job.Execution) error {
		if l.left.Add(-1) == 0 {
			l.done <- struct{}{}
		}
		return nil
	})
	for i := range n {
		key, t := shape(i)
		t.Key, t.Job = cmp.Or(t.Key, key), key
		defs := core.Definitions{Jobs: []job.Job{{Key: key, Func: "count"}}, Triggers: []trigger.Trigger{t}}
		check(l.Apply(context.Background(), core.Change{Definitions: defs, Existing: core.Update}))
	}
	return l
}

func forEachShape(b *testing.B, run func(b *testing.B, shape shape, n int)) {
	for _, s := range shapes {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", s.name, n), func(b *testing.B) {
				run(b, s.shape, n)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/trigger")
			})
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	forEachShape(b, func(b *testing.B, shape shape, n int) {
		for b.Loop() {
			runtime.KeepAlive(load(shape, n))
		}
	})
}

// burst moves the clock on, and waits until n runs have started.
func (l *loaded) burst(n int, after time.Duration) {
	check(l.Standby(context.Background()))
	l.skew.Add(int64(after))
	l.left.Store(int64(n))
	check(l.Start(context.Background()))
	<-l.done
}

func BenchmarkFireAfterAYearsDowntime(b *testing.B) {
	forEachShape(b, func(b *testing.B, shape shape, n int) {
		l := load(shape, n)
		for b.Loop() {
			l.burst(n, 365*24*time.Hour)
		}
		check(l.Shutdown(b.Context()))
	})
}

// BenchmarkWatched reports the rate of fires with a viewer at a console's pace,
// as a share of the rate with none. The two take turns.
func BenchmarkWatched(b *testing.B) {
	const n = 100_000
	l := load(func(i int) (job.Key, trigger.Trigger) {
		t := every(3600)
		t.Start, t.MisfireThreshold = time.Now().Add(time.Hour).Truncate(time.Hour), time.Hour
		return numbered(10, i), t
	}, n)
	timed := func() time.Duration {
		began := time.Now()
		for range 5 {
			l.burst(n, time.Hour)
		}
		return time.Since(began)
	}
	var alone, watched []time.Duration
	for b.Loop() {
		alone = append(alone, timed())
		ctx, stop := context.WithCancel(b.Context())
		go watch(ctx, l.Scheduler)
		watched = append(watched, timed())
		stop()
	}
	slices.Sort(alone)
	slices.Sort(watched)
	b.ReportMetric(float64(alone[b.N/2])/(5*n), "ns/fire")
	b.ReportMetric(float64(alone[b.N/2])/float64(watched[b.N/2]), "share")
	check(l.Shutdown(b.Context()))
}

func watch(ctx context.Context, s *core.Scheduler) {
	for _, err := range s.Events(ctx) {
		_, errSnapshot := s.Snapshot(ctx, core.View{Rows: core.Window{Limit: 40}, Groups: core.Window{Limit: 40}, Running: 10})
		_, errHistory := s.History(ctx, journal.Query{})
		if errors.Join(err, errSnapshot, errHistory) != nil {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func BenchmarkForecast(b *testing.B) {
	forEachShape(b, func(b *testing.B, shape shape, n int) {
		l := load(shape, n)
		for b.Loop() {
			_, err := l.Forecast(b.Context(), core.Span{}, n)
			check(err)
		}
	})
}

func BenchmarkNewFilter(b *testing.B) {
	for _, n := range []int{10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			l := load(shapes[0].shape, n)
			for i := 0; b.Loop(); i++ {
				_, err := l.Snapshot(b.Context(), core.View{Filter: fmt.Sprint(i % 10), Rows: core.Window{Limit: 50}})
				check(err)
			}
		})
	}
}
