package journal_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

func commit(t *testing.T, m *journal.Memory, output int, runs ...job.Run) {
	t.Helper()
	b := journal.Batch{Runs: runs}
	if output > 0 {
		b.Outputs = map[job.RunID]*job.Output{runs[0].ID: {Head: make([]byte, output), Total: int64(output)}}
	}
	if err := m.Commit(t.Context(), &b); err != nil {
		t.Fatal(err)
	}
}

func ids(t *testing.T, m *journal.Memory, q journal.Query) (ids []job.RunID) {
	t.Helper()
	runs, err := m.History(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}

func TestMemoryQueries(t *testing.T) {
	var m journal.Memory
	commit(t, &m, 0,
		job.Run{ID: 1, Job: "a/x", Trigger: "a/x", Outcome: job.Running},
		job.Run{ID: 5, Job: "b/x", Trigger: "a/t", Outcome: job.OK},
		job.Run{ID: 3, Job: "y", Trigger: "y", Outcome: job.Missed},
		job.Run{ID: 1, Job: "a/x", Trigger: "a/x", Outcome: job.Failed},
	)
	for want, q := range map[string]journal.Query{
		"[5 3 1]": {}, "[5 3]": {Limit: 2}, "[3 1]": {Before: 5}, "[]": {ID: 4}, "[3]": {Group: job.DefaultGroup},
		"[5 1]": {Name: "x"}, "[5]": {Trigger: "a/t"}, "[1]": {Job: "a/x", Outcomes: []job.Outcome{job.Failed}},
	} {
		if got := fmt.Sprint(ids(t, &m, q)); got != want {
			t.Errorf("%+v gives %s, want %s", q, got, want)
		}
	}
}

func TestMemoryIsBoundedAndKeepsTheRare(t *testing.T) {
	var m journal.Memory
	commit(t, &m, 10, job.Run{ID: 1, Job: "rare", Outcome: job.OK})
	commit(t, &m, 0, job.Run{ID: 2, Job: "busy", Outcome: job.Running})
	const last = 100_000
	for id := job.RunID(3); id <= last; id++ {
		output := 0
		if id > last-1000 {
			output = job.OutputHead
		}
		commit(t, &m, output, job.Run{ID: id, Job: "busy", Outcome: job.OK})
	}
	kept := ids(t, &m, journal.Query{Limit: last})
	if n := len(kept); n < 4096 || n > 20_000 || kept[0] != last || kept[n-2] != 2 || kept[n-1] != 1 {
		t.Errorf("%d runs are kept, from %v", n, kept[n-3:])
	}
	for id, want := range map[job.RunID]int64{1: 10, last - 999: 0, last: job.OutputHead} {
		if outputs, err := m.Outputs(t.Context(), id); err != nil || int64(len(outputs[id].Head)) != want || outputs[id].Total == 0 {
			t.Errorf("run %d: %v, want %d bytes of output", id, err, want)
		}
	}
	if outputs, err := m.Outputs(t.Context(), 3); err != nil || len(outputs) > 0 {
		t.Errorf("a pruned run: %v, %v", outputs, err)
	}
}

func TestMemoryKeepsALongRunAmongManyJobs(t *testing.T) {
	var m journal.Memory
	commit(t, &m, 0, job.Run{ID: 1, Job: "long", Outcome: job.Running})
	for id := job.RunID(2); id < 50_000; id++ {
		commit(t, &m, 0, job.Run{ID: id, Job: job.Key(fmt.Sprint(id)), Outcome: job.OK})
	}
	commit(t, &m, 7, job.Run{ID: 1, Job: "long", Outcome: job.OK})
	kept, running := ids(t, &m, journal.Query{Limit: 50_000}), ids(t, &m, journal.Query{Outcomes: []job.Outcome{job.Running}})
	if outputs, err := m.Outputs(t.Context(), 1); err != nil || outputs[1].Total != 7 || len(kept) > 8200 || kept[len(kept)-1] != 1 || len(running) > 0 {
		t.Errorf("%d runs are kept, %v are running, and the long one's output gives %v", len(kept), running, err)
	}
}

func TestABusyJobPushesOutNoRareOne(t *testing.T) {
	var m journal.Memory
	var b journal.Batch
	for i := range 10_000 {
		key := job.Key("busy")
		if i < 1000 {
			key = job.Key(fmt.Sprint("nightly", i))
		}
		b.Runs = append(b.Runs, job.Run{ID: job.RunID(i + 1), Job: key, Outcome: job.OK})
	}
	_ = m.Commit(t.Context(), &b)
	if runs, _ := m.History(t.Context(), journal.Query{Before: 1001, Limit: 2000}); len(runs) != 1000 {
		t.Errorf("%d of 1000 nightly jobs still have their one run", len(runs))
	}
}

func TestMemoryKeepsRecentFlowsWhole(t *testing.T) {
	var m journal.Memory
	var last job.RunID
	flow := func(root job.Key, steps int) job.RunID {
		number := last + 1
		for step := range 1 + steps {
			last++
			key := root + job.Key(fmt.Sprint(step))
			commit(t, &m, 0, job.Run{ID: last, Job: key, Flow: number, Outcome: job.OK})
		}
		return number
	}
	nightly := flow("nightly", 10_000)
	for range 20 {
		flow("large", 5000)
		for range 1000 {
			flow("busy", 2)
		}
	}
	if n := len(ids(t, &m, journal.Query{Flow: nightly, Limit: 1e6})); n != 10_001 {
		t.Errorf("%d runs of the flow are kept", n)
	}
	if n := len(ids(t, &m, journal.Query{Limit: 1e6})); n > 45_000 {
		t.Errorf("%d runs are kept in all", n)
	}
}

func TestMemoryQueriesByTimeFlowAndOutput(t *testing.T) {
	var m journal.Memory
	commit(t, &m, 1,
		job.Run{ID: 1, Flow: 1, Started: time.Unix(10, 0), Outcome: job.OK},
		job.Run{ID: 2, Flow: 1, Request: 2, Started: time.Unix(30, 5), Outcome: job.OK},
		job.Run{ID: 3, Started: time.Unix(20, 0), Outcome: job.Running},
	)
	for want, q := range map[string]journal.Query{
		"[2 1]": {Flow: 1}, "[2]": {Request: 2}, "[3]": {After: 2}, "[3 1]": {HasOutput: true},
		"[3 2]": {Since: time.Unix(20, 0)}, "[1]": {Until: time.Unix(20, 0)},
	} {
		if got := fmt.Sprint(ids(t, &m, q)); got != want {
			t.Errorf("%+v gives %s, want %s", q, got, want)
		}
	}
}

func TestMemoryTakesANegativeBoundForNoneAsTheDatabasesDo(t *testing.T) {
	var m journal.Memory
	if err := m.Commit(t.Context(), &journal.Batch{Runs: []job.Run{{ID: 1, Job: "a", Outcome: job.OK}}}); err != nil {
		t.Fatal(err)
	}
	if runs, err := m.History(t.Context(), journal.Query{Limit: -1, Before: -1}); err != nil || len(runs) != 1 {
		t.Errorf("got %v, %v", runs, err)
	}
}
