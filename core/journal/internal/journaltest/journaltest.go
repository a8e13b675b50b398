// Package journaltest is the suite that every durable journal passes.
package journaltest

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

// A Backend makes empty storage, and returns a function that opens it.
type Backend func(tb testing.TB) func(tables.Limits) (journal.Journal, error)

// Run tests a back end.
func Run(t *testing.T, backend Backend) {
	for name, test := range map[string]func(*testing.T, *subject){
		"Records": testRecords, "Runs": testRuns, "Output": testOutput, "History": testHistory, "EmptyCommit": testEmptyCommit,
		"BusyJob": testBusyJob, "ByteLimits": testByteLimits, "IdleJob": testIdleJob, "ManyJobs": testManyJobs,
	} {
		t.Run(name, func(t *testing.T) { test(t, newSubject(t, backend)) })
	}
}

// A subject is a journal whose errors fail the test.
type subject struct {
	journal.Journal
	tb   testing.TB
	open func(tables.Limits) (journal.Journal, error)
	last job.RunID
}

func newSubject(tb testing.TB, backend Backend) *subject {
	s := &subject{tb: tb, open: backend(tb)}
	s.reopen(tables.DefaultLimits)
	tb.Cleanup(func() { s.check(s.Close()) })
	return s
}

func (s *subject) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}

func (s *subject) reopen(limits tables.Limits) {
	if s.Journal != nil {
		s.check(s.Close())
	}
	j, err := s.open(limits)
	s.check(err)
	s.Journal = j
}

func (s *subject) commit(b journal.Batch) {
	s.tb.Helper()
	s.check(s.Commit(s.tb.Context(), &b))
}

func (s *subject) load() *journal.Batch {
	s.tb.Helper()
	b, err := s.Load(s.tb.Context())
	s.check(err)
	slices.SortFunc(b.Records, func(a, b journal.Record) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Key, b.Key)) })
	return b
}

func (s *subject) history(q journal.Query) []job.Run {
	s.tb.Helper()
	runs, err := s.History(s.tb.Context(), q)
	s.check(err)
	return runs
}

func (s *subject) output(id job.RunID) *job.Output {
	s.tb.Helper()
	outputs, err := s.Outputs(s.tb.Context(), id)
	s.check(err)
	return outputs[id]
}

// next returns a new run that began just now.
func (s *subject) next(key job.Key, outcome job.Outcome) job.Run {
	s.last++
	now := time.Now().Round(0)
	return job.Run{ID: s.last, Job: key, Trigger: key, Attempt: 1, Outcome: outcome, Scheduled: now, Started: now, Node: "node"}
}

func equal[T any](t *testing.T, what string, got, want []T) {
	t.Helper()
	if len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// hostile is text that a database or a careless query would choke on.
const hostile = "a\x00b\xff'); DROP TABLE runs; --%_\\"

func record(kind, key, value string) journal.Record {
	return journal.Record{Kind: kind, Key: key, Value: []byte(value)}
}

func testRecords(t *testing.T, s *subject) {
	equal(t, "a new journal", s.load().Records, nil)
	s.commit(journal.Batch{})
	s.commit(journal.Batch{Records: []journal.Record{record("job", "a", "1"), record("job", "b", "2"), record("trigger", "a", "3")}})
	second := journal.Batch{Records: []journal.Record{
		record("job", "a", `{"b": 1,  "a": "\u0000"}`), {Kind: "job", Key: "b"}, {Kind: "job", Key: "never there"},
		record("meta", "", "4"), record("note", hostile, "5"), record("note", "a", "6"),
	}}
	s.commit(second)
	s.commit(second)
	s.reopen(tables.DefaultLimits)
	equal(t, "records", s.load().Records, []journal.Record{
		second.Records[0], record("meta", "", "4"), record("note", "a", "6"), record("note", hostile, "5"), record("trigger", "a", "3"),
	})
}

func testEmptyCommit(t *testing.T, s *subject) {
	want := journal.Batch{Records: []journal.Record{record("job", "a", "1")}, Runs: []job.Run{s.next("a", job.Running)}}
	s.commit(want)
	s.commit(journal.Batch{})
	equal(t, "records", s.load().Records, want.Records)
	equal(t, "history", s.history(journal.Query{}), want.Runs)
}

func testRuns(t *testing.T, s *subject) {
	first, second, third := s.next("etl/load", job.Running), s.next("sync", job.Running), s.next(hostile, job.Running)
	third.Trigger, third.Process = "", hostile
	done := first
	done.Trigger, done.Origin, done.Attempt, done.Outcome, done.Reason = "night/"+hostile, job.Retry, 3, job.Failed, hostile
	done.Scheduled, done.Finished, done.Late, done.Missed = time.Date(2400, 1, 2, 3, 4, 5, 6, time.Local), done.Started.Add(time.Second), 7, 8
	done.Flow, done.Request, done.Cause, done.Locks, done.Data = 9, 10, 11, []string{"db", hostile}, job.Data{"day": hostile}
	done.Exit = &job.Exit{Code: -1, CPU: time.Minute, PeakMemory: 1 << 40}
	s.commit(journal.Batch{Runs: []job.Run{first, second, third, done}})
	equal(t, "running", s.load().Runs, []job.Run{second, third})

	second.Outcome, second.Exit = job.OK, &job.Exit{}
	s.commit(journal.Batch{Runs: []job.Run{second}})
	s.commit(journal.Batch{Runs: []job.Run{second}})
	s.reopen(tables.DefaultLimits)
	equal(t, "running", s.load().Runs, []job.Run{third})
	equal(t, "history", s.history(journal.Query{}), []job.Run{third, second, done})
	equal(t, "by a hostile key", s.history(journal.Query{Job: hostile}), []job.Run{third})
}

func testOutput(t *testing.T, s *subject) {
	loud, quiet := s.next("loud", job.OK), s.next("quiet", job.OK)
	want := written(bytes.Repeat([]byte(hostile), 20_000))
	b := journal.Batch{Runs: []job.Run{loud, quiet}, Outputs: map[job.RunID]*job.Output{loud.ID: want}}
	s.commit(b)
	s.commit(b)
	s.reopen(tables.DefaultLimits)
	if got := s.output(loud.ID); !reflect.DeepEqual(got, want) {
		t.Errorf("got %d+%d of %d bytes, want %d+%d of %d", len(got.Head), len(got.Tail), got.Total, len(want.Head), len(want.Tail), want.Total)
	}
	if got := s.output(quiet.ID); got.Total != 0 || len(got.Head) != 0 {
		t.Errorf("a quiet run wrote %+v", got)
	}
	if got, err := s.Outputs(t.Context(), quiet.ID, 99, loud.ID); err != nil || len(got) != 2 || !reflect.DeepEqual(got[loud.ID], want) {
		t.Errorf("two runs and an unknown one have %d outputs: %v", len(got), err)
	}
}

func written(p []byte) *job.Output {
	var out job.Output
	_, _ = out.Write(p) // it never fails
	return &out
}
