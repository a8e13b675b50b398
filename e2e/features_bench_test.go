package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/actor"
	"github.com/belfry-scheduler/belfry/service"
)

var usualSteps = flag.Int("steps", 100, "the size of a flow in BenchmarkFeatures, which also times ten times that")

const (
	nights = 10
	day    = 24 * time.Hour
)

// flowShapes say which jobs the i-th of n follows. Job 0 is the root.
var flowShapes = []struct {
	name    string
	follows func(i, n int) []int
}{
	{"wide", fanOutAndIn},
	{"deep", func(i, _ int) []int { return []int{i - 1} }},
	{"diamonds", func(i, _ int) []int { // each step joins two of the seven in the layer before
		layer := (i - 1) / 7
		return []int{max(0, 7*layer-i%7), max(0, 7*layer-(i+3)%7)}[:min(layer+1, 2)]
	}},
	{"locks", fanOutAndIn}, // each step takes two of seven locks
}

func fanOutAndIn(i, n int) (upstreams []int) {
	if i < n-1 {
		return []int{0}
	}
	for upstream := 1; upstream < i; upstream++ {
		upstreams = append(upstreams, upstream)
	}
	return upstreams
}

// A shop is a state with ten nights of history: four flows of n steps that print a
// line each, n/5 runs that print a megabyte each, and n changes.
type shop struct {
	*service.Service
	live, stopped *sandbox
	worstLate     atomic.Int64 // of the fires that come every 5 ms
}

func shopDefinitions(n int) (defs core.Definitions) {
	add := func(j job.Job, t trigger.Trigger) {
		t.Key, t.Job = j.Key, j.Key
		defs.Jobs, defs.Triggers = append(defs.Jobs, j), append(defs.Triggers, t)
	}
	withPast := func(slots int, period time.Duration) trigger.Trigger {
		start := time.Now().Add(period/2 - time.Duration(slots)*period)
		return trigger.Trigger{Schedule: trigger.Every(period), Start: start}
	}
	for _, shape := range flowShapes {
		key := func(i int) job.Key { return job.NewKey(shape.name, fmt.Sprint("s", i)) }
		add(job.Job{Key: key(0), Func: "line"}, withPast(nights, day))
		for i := 1; i < n; i++ {
			step, t := job.Job{Key: key(i), Func: "line"}, trigger.Trigger{}
			for _, upstream := range shape.follows(i, n) {
				t.After = append(t.After, string(key(upstream)))
			}
			if shape.name == "locks" {
				step.Locks = []string{fmt.Sprint("db", i%3), fmt.Sprint("disk", i%4)}
			}
			add(step, t)
		}
	}
	add(job.Job{Key: "chatty"}, withPast(n/5, time.Hour))
	add(job.Job{Key: "hourly", Func: "line"}, withPast(n, time.Hour))
	return defs
}

func openShop(b *testing.B, n int) *shop {
	s, ctx := &shop{live: newSandbox(b), stopped: newSandbox(b)}, b.Context()
	var err error
	// With no limit on workers, lateness is the scheduler's own doing.
	s.Service, err = service.Open(ctx, s.live.state, service.Options{Workers: core.Unlimited, Logger: slog.New(slog.DiscardHandler)})
	must(b, err)
	b.Cleanup(func() { must(b, s.Shutdown(context.Background())) })

	printing := func(lines int) job.Func {
		return func(_ context.Context, x job.Execution) error {
			if x.Data["fail"] != "" {
				return errors.New("as asked")
			}
			line := fmt.Sprintf("%s INFO copied the rows of partition %d to the warehouse\n", x.Scheduled.Format(time.DateTime), x.ID)
			_, err := fmt.Fprint(x, strings.Repeat(line, lines))
			return err
		}
	}
	s.Register("line", printing(1))
	s.Register("chatty", printing(14_000))
	s.Register("tick", func(_ context.Context, x job.Execution) error {
		s.worstLate.Store(max(s.worstLate.Load(), int64(time.Since(x.Scheduled))))
		return nil
	})
	defs := shopDefinitions(n)
	must(b, s.Apply(ctx, core.Change{Definitions: defs}))
	must(b, s.Start(ctx))
	var requests []job.RunID
	for _, t := range defs.Triggers {
		if !t.IsStep() {
			id, err := s.backfill(ctx, t.Job, t.Start)
			must(b, err)
			requests = append(requests, id)
		}
	}
	for _, id := range requests {
		s.await(b, id)
	}
	for range n / 2 {
		must(b, errorOf(s.Pause(ctx, job.Target{Job: "hourly"}, 0)))
		must(b, errorOf(s.Resume(ctx, job.Target{Job: "hourly"}, core.FollowPolicy)))
	}
	s.live.must("copy", s.stopped.state)
	// One trigger would fall further behind with each commit that it missed.
	const gap, tickers = 5 * time.Millisecond, 200
	begin, quiet := time.Now(), actor.With(ctx, actor.Actor{}) // out of the audit
	for i := range time.Duration(tickers) {
		tick := trigger.Trigger{Schedule: trigger.Every(tickers * gap), Start: begin.Add(i * gap), Misfire: trigger.CatchUp}
		must(b, s.Schedule(quiet, job.Job{Key: job.NewKey("ticks", fmt.Sprint(int(i))), Func: "tick"}, tick))
	}
	return s
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// measure times do, and reports how late the other fires were at worst meanwhile.
func (s *shop) measure(b *testing.B, name string, do func(*testing.B)) {
	b.Run(name, func(b *testing.B) {
		s.live.t, s.stopped.t = b, b
		s.worstLate.Store(0)
		for b.Loop() {
			do(b)
		}
		time.Sleep(20 * time.Millisecond) // for a fire that is still held up
		b.ReportMetric(float64(b.Elapsed().Microseconds())/1000/float64(b.N), "ms/op")
		b.ReportMetric(float64(s.worstLate.Load())/1e6, "worst-late-ms")
		b.ReportMetric(0, "ns/op")
	})
}

// request measures what start sets off, to its end.
func (s *shop) request(b *testing.B, name string, start func() (job.RunID, error)) {
	s.measure(b, name, func(b *testing.B) {
		id, err := start()
		must(b, err)
		s.await(b, id)
	})
}

func (s *shop) await(b *testing.B, request job.RunID) {
	for ; ; time.Sleep(time.Millisecond) {
		pending, err := s.Pending(b.Context(), request)
		must(b, err)
		if !pending {
			return
		}
	}
}

func (s *shop) backfill(ctx context.Context, key job.Key, from time.Time) (job.RunID, error) {
	accepted, err := s.Backfill(ctx, core.Backfill{Key: key, Span: core.Span{From: from}, All: true})
	return accepted.Request, err
}

// command measures a command over the socket and, unless it waits, on a stopped state.
func (s *shop) command(b *testing.B, name string, code int, args ...string) {
	on := func(box *sandbox) func(*testing.B) {
		return func(b *testing.B) {
			// Its output is dropped, as gathering it here would disturb the scheduler.
			cmd, stderr := box.command(args...), new(strings.Builder)
			cmd.Stderr = stderr
			if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
				b.Fatalf("%v: %s", err, stderr)
			}
			must(b, os.RemoveAll(box.path("copy")))
		}
	}
	s.measure(b, name+"/cli", on(s.live))
	if args[len(args)-1] != "--wait" {
		s.measure(b, name+"/stopped", on(s.stopped))
	}
}

// console opens one on the first row that holds a text.
func (s *shop) console(b *testing.B, row string) *console {
	s.live.t = b
	c := s.live.console()
	c.sees("attached")
	c.press("/" + row + "\r")
	c.sees("Queue /" + row)
	return c
}

// keys measures the console, from some keys until the screen has a text.
func (s *shop) keys(b *testing.B, name, row, keys, text string) {
	b.Run(name, func(b *testing.B) {
		c := s.console(b, row)
		s.measure(b, "console", func(b *testing.B) {
			c.press(keys)
			for began := time.Now(); !strings.Contains(c.Text(), text); time.Sleep(2 * time.Millisecond) {
				if time.Since(began) > patience {
					b.Fatalf("the screen lacks %q:\n%s", text, c.Text())
				}
			}
			b.StopTimer()
			c.press("\x1b")
			eventually(b, "it is closed", func() bool { return !strings.Contains(c.Text(), text) })
			b.StartTimer()
		})
	})
}

// BenchmarkFeatures times what operators do with flows and history: through Go,
// the command line and the console, on SQLite.
func BenchmarkFeatures(b *testing.B) {
	for _, n := range []int{*usualSteps, 10 * *usualSteps} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := openShop(b, n)
			s.measure(b, "nothing/go", func(*testing.B) { time.Sleep(100 * time.Millisecond) })
			s.timeLooks(b) // first, as runs add to history
			s.timeSearches(b)
			s.timeRuns(b, n)
		})
	}
}

func (s *shop) timeLooks(b *testing.B) {
	ctx := b.Context()
	for _, shape := range flowShapes[:3] {
		s.keys(b, "grid-"+shape.name, shape.name+"/s0", "v", "went well")
	}
	s.measure(b, "show/go", func(b *testing.B) {
		must(b, errorOf(s.Detail(ctx, "diamonds/s0")))
		must(b, errorOf(s.Flow(ctx, "diamonds/s0")))
	})
	s.command(b, "show", 0, "show", "diamonds/s0")
	s.keys(b, "show", "diamonds/s0", "\r", "100% of")

	s.measure(b, "audit/go", func(b *testing.B) { must(b, errorOf(s.Audit(ctx, core.AuditQuery{Limit: 1e6}))) })
	s.command(b, "audit", 0, "audit", "-n", "1000000")
	s.keys(b, "audit", "hourly", "A", "resume hourly")

	week := core.Backfill{Key: "diamonds/s0", Span: core.Span{From: time.Now().Add(-7 * day)}}
	s.measure(b, "backfill-plan/go", func(b *testing.B) { must(b, errorOf(s.Slots(ctx, week))) })
	s.command(b, "backfill-plan", 0, "backfill", "diamonds/s0", "--from", "7d", "--dry-run")
	s.keys(b, "backfill-plan", "diamonds/s0", "b7d\r", "run all 7")

	s.command(b, "copy", 0, "copy", "copy")
}

func (s *shop) timeSearches(b *testing.B) {
	s.measure(b, "grep-absent/go", func(b *testing.B) {
		for search := (core.Search{Text: "disk full"}); ; {
			found, err := s.Search(b.Context(), search)
			must(b, err)
			if found.Before == 0 {
				return
			}
			search.Runs.Before = found.Before
		}
	})
	s.command(b, "grep-absent", 1, "logs", "--grep", "disk full")
	s.command(b, "grep-any-case", 1, "logs", "--grep", "disk full", "-i")
	s.keys(b, "grep-any-case", "hourly", "Fdisk full\r", "No output that is kept")
	s.command(b, "grep-rare", 0, "logs", "--grep", fmt.Sprint("partition ", s.firstRun(b, "deep/s1"), " "))
	s.command(b, "grep-every-line", 0, "logs", "chatty", "--grep", "INFO")
}

func (s *shop) firstRun(b *testing.B, key job.Key) job.RunID {
	runs, err := s.History(b.Context(), journal.Query{Job: key, Limit: nights})
	must(b, err)
	return runs[len(runs)-1].ID
}

func (s *shop) timeRuns(b *testing.B, n int) {
	ctx, old := b.Context(), s.firstRun(b, "diamonds/s1")
	for _, shape := range flowShapes {
		name, root := "flow-"+shape.name, job.NewKey(shape.name, "s0")
		start := func() (job.RunID, error) { return s.RunNow(ctx, root, nil) }
		s.request(b, name+"/go", start)
		s.command(b, name, 0, "run", string(root), "--wait")
		b.Run(name, func(b *testing.B) {
			c := s.console(b, string(root))
			c.press("v")
			c.sees("went well")
			s.request(b, "console", start) // with its grid open
		})
	}
	s.request(b, "flow-skipped/go", func() (job.RunID, error) { return s.RunNow(ctx, "deep/s0", job.Data{"fail": "yes"}) })
	s.request(b, "rerun/go", func() (job.RunID, error) { return s.Rerun(ctx, old, core.WithSteps) })
	s.command(b, "rerun", 0, "rerun", fmt.Sprint(old), "--wait")
	s.measure(b, "rerun-queue/stopped", func(*testing.B) { s.stopped.must("rerun", fmt.Sprint(old)) })
	s.keys(b, "rerun-plan", "diamonds/s0", "X", "decided afresh")

	span := time.Duration(n) * time.Hour
	s.request(b, "backfill/go", func() (job.RunID, error) { return s.backfill(ctx, "hourly", time.Now().Add(-span)) })
	s.command(b, "backfill", 0, "backfill", "hourly", "--from", span.String(), "--all", "--wait")
}
