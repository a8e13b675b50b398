package journaltest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

// add commits n finished runs of a job, each with a reason and an output of the given size.
func (s *subject) add(key job.Key, n, size int) []job.Run {
	b := journal.Batch{Outputs: map[job.RunID]*job.Output{}}
	for range n {
		run := s.next(key, job.Failed)
		run.Reason = strings.Repeat("r", size)
		b.Runs, b.Outputs[run.ID] = append(b.Runs, run), written(make([]byte, size))
	}
	s.commit(b)
	return b.Runs
}

func (s *subject) count(key job.Key) int { return len(s.history(journal.Query{Job: key, Limit: 1e6})) }

func (s *subject) eventually(what string, holds func() bool) {
	s.tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.tb.Fatalf("it never came true that %s", what)
		}
	}
}

func (s *subject) limit(change func(*tables.Limits)) {
	limits := tables.DefaultLimits
	change(&limits)
	s.reopen(limits)
}

func testBusyJob(t *testing.T, s *subject) {
	s.limit(func(l *tables.Limits) { l.Runs = 100 })
	running := s.next("busy", job.Running)
	s.commit(journal.Batch{Runs: []job.Run{running}})
	rare, oldest := s.add("rare", 3, 10), s.add("busy", 1, 10)[0]
	for range 10 {
		s.add("busy", 200, 10)
	}
	s.eventually("the busy job has 100 finished runs", func() bool { return s.count("busy") == 101 })
	if newest := s.history(journal.Query{Limit: 100}); newest[0].ID != s.last || newest[99].ID != s.last-99 {
		t.Errorf("kept runs %d to %d of %d", newest[99].ID, newest[0].ID, s.last)
	}
	if s.count("rare") != 3 || len(s.output(rare[0].ID).Head) != 10 {
		t.Error("the rare job lost runs or output")
	}
	if s.output(oldest.ID) != nil {
		t.Error("a pruned run has output")
	}
	equal(t, "running", s.load().Runs, []job.Run{running})
}

func testByteLimits(t *testing.T, s *subject) {
	s.limit(func(l *tables.Limits) { l.RunBytes, l.OutputBytes = 1_000_000, 300_000 })
	rare, loud := s.add("rare", 5, 10_000), s.add("loud", 500, 10_000)
	s.eventually("the loud job is cut down", func() bool { return s.count("loud") < 100 && len(s.output(loud[470].ID).Head) == 0 })
	if pruned := s.output(loud[470].ID).From(0); pruned.Skipped == 0 {
		t.Errorf("an output that was pruned reads as %+v", pruned)
	}
	if n := s.count("loud"); n < 90 || len(s.output(loud[480].ID).Head) == 0 {
		t.Errorf("the loud job has %d runs, and less than there is room for", n)
	}
	if s.count("rare") != 5 || len(s.output(rare[0].ID).Head) == 0 {
		t.Error("the rare job lost runs or output")
	}
}

func testIdleJob(t *testing.T, s *subject) {
	var b journal.Batch
	for _, old := range []struct {
		key  job.Key
		days int
	}{{"yearly", 731}, {"removed", 500}, {"removed", 401}, {"yearly", 366}} {
		run := s.next(old.key, job.OK)
		run.Started = run.Started.AddDate(0, 0, -old.days)
		b.Runs = append(b.Runs, run)
	}
	s.commit(b)
	s.eventually("the removed job is forgotten", func() bool { return s.count("removed") == 0 })
	if n := s.count("yearly"); n != 2 {
		t.Errorf("the yearly job has %d runs, want 2", n)
	}
}

// testManyJobs shows that jobs which each run once cannot outgrow the limit either.
func testManyJobs(t *testing.T, s *subject) {
	s.limit(func(l *tables.Limits) { l.RunBytes = 50_000 })
	var b journal.Batch
	for i := range 1000 {
		b.Runs = append(b.Runs, s.next(job.Key(fmt.Sprint("once-", i)), job.OK))
	}
	for range 20 {
		b.Runs = append(b.Runs, s.next("regular", job.OK))
	}
	s.commit(b)
	s.eventually("the oldest jobs are forgotten", func() bool { return s.count("") < 250 })
	if s.count("regular") != 20 || s.count("once-999") != 1 {
		t.Error("recent jobs lost runs")
	}
}
