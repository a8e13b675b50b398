package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
)

func manyJobs(n int, keys string) string {
	var file strings.Builder
	for i := range n {
		fmt.Fprintf(&file, "[[job]]\nname = 'j%d'\ngroup = 'g%d'\nrun = 'echo ok'\n", i, i%100)
		fmt.Fprintln(&file, strings.ReplaceAll(keys, "MINUTE", fmt.Sprint(i%60)))
	}
	return file.String()
}

// addHistory gives each of the jobs in a stopped state that many runs.
func (s *sandbox) addHistory(jobs, runsEach int) {
	j, err := sqlite.Open(s.t.Context(), filepath.Join(s.state, "belfry.db"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer j.Close()
	for round := range runsEach {
		var batch journal.Batch
		for i := range jobs {
			key, now := job.Key(fmt.Sprintf("g%d/j%d", i%100, i)), time.Now()
			batch.Runs = append(batch.Runs, job.Run{
				ID: job.RunID(round*jobs + i + 1), Job: key, Trigger: key, Attempt: 1, Outcome: job.OK, Scheduled: now, Started: now, Finished: now,
			})
		}
		if err := j.Commit(s.t.Context(), &batch); err != nil {
			s.t.Fatal(err)
		}
	}
}

// BenchmarkCommands times whole processes on a state with ten runs for each job.
func BenchmarkCommands(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := newSandbox(b)
			s.write("jobs.toml", manyJobs(n, "cron = 'MINUTE 3 29 2 *'"))
			s.serve("-f", "jobs.toml").stop()
			s.addHistory(n, 10)
			b.Run("restart", func(b *testing.B) {
				for b.Loop() {
					s.serve().stop()
				}
			})
			d, reloads := s.serve(), 0
			b.Run("reload", func(b *testing.B) {
				for b.Loop() {
					reloads++
					d.signal(syscall.SIGHUP)
					eventually(b, "it has reloaded", func() bool { return strings.Count(d.log(), "file reloaded") >= reloads })
				}
			})
			for _, args := range []string{"ls", "ls j4242", "status", "history", "history g42/j42", "forecast", fmt.Sprint("forecast -n ", n)} {
				b.Run(args, func(b *testing.B) {
					for b.Loop() {
						s.must(strings.Fields(args)...)
					}
				})
			}
		})
	}
}

// BenchmarkShellJobs compares a daemon that starts commands as fast as it can, with
// output, journal and log, against a bare loop; and itself with a console attached.
func BenchmarkShellJobs(b *testing.B) {
	const workers, span = 10, 2 * time.Second
	s := newSandbox(b)
	s.write("jobs.toml", manyJobs(200, "every = '10ms'\nmisfire = 'catch-up'"))
	s.serve("-f", "jobs.toml", "--workers", fmt.Sprint(workers))
	rate := func() float64 {
		fires := func() float64 { return objects[struct{ Fires float64 }](s, "status")[0].Fires }
		before, began := fires(), time.Now()
		time.Sleep(span)
		return (fires() - before) / time.Since(began).Seconds()
	}
	var bare, alone, watched float64
	for b.Loop() {
		alone += rate()
		c := s.console()
		c.sees("attached")
		watched += rate()
		c.end()
		s.must("pause", "--all")
		bare += bareRate(b, workers, span)
		s.must("resume", "--all")
	}
	b.ReportMetric(alone/float64(b.N), "runs/s")
	b.ReportMetric(alone/bare, "of-bare")
	b.ReportMetric(watched/alone, "watched-share")
}

func bareRate(b *testing.B, workers int, span time.Duration) float64 {
	var started atomic.Int64
	var loops sync.WaitGroup
	for began := time.Now(); workers > 0; workers-- {
		loops.Go(func() {
			for ; time.Since(began) < span; started.Add(1) {
				if _, err := exec.Command("/bin/sh", "-c", "echo ok").CombinedOutput(); err != nil {
					b.Error(err)
				}
			}
		})
	}
	loops.Wait()
	return float64(started.Load()) / span.Seconds()
}
