package grid

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

// flowOf reads steps such as "d:bc", which is d after b and c.
func flowOf(steps string) (flow core.Flow) {
	for text := range strings.FieldsSeq(steps) {
		name, upstreams, _ := strings.Cut(text, ":")
		step := core.Step{Job: job.Key(name)}
		for _, upstream := range upstreams {
			step.After = append(step.After, slices.IndexFunc(flow.Steps, func(s core.Step) bool { return s.Job == job.Key(upstream) }))
		}
		flow.Steps = append(flow.Steps, step)
	}
	return flow
}

func TestRowsHaveTheShapeOfTheFlow(t *testing.T) {
	for steps, want := range map[string]string{
		"a b:a c:b":               "a\nb\nc\n",
		"a b:a c:a d:b":           "a\n├─b\n│ d\nc\n",
		"a b:a c:a d:a e:bcd f:e": "a\n├─b\n├─│─c\nd │ │\ne─┴─╯\nf\n",
		"a b:a c:ab":              "a\n├─b\nc─╯\n",
	} {
		var got strings.Builder
		for _, row := range Rows(flowOf(steps)) {
			fmt.Fprintln(&got, row.Left+string(row.Job)+row.Right)
		}
		if got.String() != want {
			t.Errorf("%s:\n%s", steps, &got)
		}
	}
}

func TestAnyFlowGetsEachRowOnceAfterItsUpstreamsAndStaysNarrow(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		flow := core.Flow{Steps: []core.Step{{Job: "0"}}}
		for i := range random.IntN(60) {
			after := random.Perm(i + 1)[:min(i+1, 1+random.IntN(3))]
			flow.Steps = append(flow.Steps, core.Step{Job: job.Key(fmt.Sprint(i + 1)), After: after})
		}
		rows, drawn := Rows(flow), map[job.Key]bool{}
		for _, row := range rows {
			early := slices.ContainsFunc(row.After, func(upstream job.Key) bool { return !drawn[upstream] })
			if early || drawn[row.Job] || utf8.RuneCountInString(row.Left+row.Right) >= 2*maxTracks {
				t.Fatalf("seed %d: %+v", seed, row)
			}
			drawn[row.Job] = true
		}
		if len(rows) != len(flow.Steps) || rows[len(rows)-1].Below != "" {
			t.Fatalf("seed %d: %d rows of %d, ending in %q", seed, len(rows), len(flow.Steps), rows[len(rows)-1].Below)
		}
	}
}

func minute(n int) time.Time { return time.Unix(int64(n)*60, 0) }

func run(id job.RunID, key job.Key, outcome job.Outcome, from, until int, locks ...string) job.Run {
	r := job.Run{ID: id, Job: key, Trigger: key, Outcome: outcome, Started: minute(from), Locks: locks}
	if outcome != job.Running {
		r.Finished = minute(until)
	}
	return r
}

func TestACellHasItsSlotsFinalResult(t *testing.T) {
	other := run(2, "a", job.OK, 2, 3)
	other.Trigger = "second"
	for name, test := range map[string]struct {
		runs   []job.Run
		want   job.RunID
		mended bool
	}{
		"retried":          {[]job.Run{run(2, "a", job.OK, 2, 3), run(1, "a", job.Failed, 0, 1)}, 2, true},
		"retry dropped":    {[]job.Run{run(2, "a", job.Missed, 2, 2), run(1, "a", job.Failed, 0, 1)}, 1, false},
		"rerun fails":      {[]job.Run{run(2, "a", job.Failed, 2, 3), run(1, "a", job.OK, 0, 1)}, 2, false},
		"rerun asked soon": {[]job.Run{run(2, "a", job.Failed, 0, 1), run(1, "a", job.OK, 2, 3)}, 1, true},
		"rerun going":      {[]job.Run{run(2, "a", job.Failed, 0, 1), run(1, "a", job.Running, 2, 0)}, 1, false},
		"skipped, then ok": {[]job.Run{run(2, "a", job.OK, 2, 3), run(1, "a", job.Skipped, 1, 1)}, 2, false},
		"two triggers":     {[]job.Run{other, run(1, "a", job.Failed, 0, 1)}, 1, false},
	} {
		cell := CellsOf(test.runs)[0]
		if cell.Result().ID != test.want || cell.Mended() != test.mended {
			t.Errorf("%s: run %d, mended %t", name, cell.Result().ID, cell.Mended())
		}
	}
}

func TestThePathIsWhatTheEndWaitedFor(t *testing.T) {
	rows := Rows(flowOf("a b:a c:a d:c"))
	first := run(1, "a", job.OK, 0, 1)
	for _, test := range []struct {
		runs     []job.Run
		expected []core.ExpectedStep
		want     string
	}{
		{runs: []job.Run{first, run(2, "b", job.OK, 1, 9), run(3, "c", job.OK, 1, 2), run(4, "d", job.OK, 2, 3)}, want: "[a b]"},
		{runs: []job.Run{first, run(2, "b", job.OK, 1, 5, "db"), run(3, "c", job.OK, 5, 6, "db"), run(4, "d", job.OK, 6, 7)}, want: "[a b c d]"},
		{runs: []job.Run{first, run(2, "b", job.OK, 1, 2), run(3, "c", job.Failed, 1, 3), run(4, "d", job.Skipped, 3, 3)}, want: "[a c]"},
		{
			runs:     []job.Run{first, run(2, "b", job.Running, 1, 0), run(3, "c", job.OK, 1, 2)},
			expected: []core.ExpectedStep{{Job: "d", Start: minute(10), End: minute(30)}}, want: "[a c d]",
		},
	} {
		path := Summarize(rows, test.runs, test.expected, minute(10)).Path
		if got := strings.ReplaceAll(fmt.Sprint(slices.Sorted(maps.Keys(path))), job.DefaultGroup+"/", ""); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestAnAxisFoldsALongGap(t *testing.T) {
	axis := NewAxis([]Interval{{minute(400), minute(410)}, {minute(0), minute(20)}, {minute(25), minute(30)}}, 45)
	if len(axis.Folds()) != 1 || axis.X(minute(30)) < 28 || axis.X(minute(410)) < 42 {
		t.Errorf("got %+v", axis)
	}
}

func TestAnAxisKeepsOrderAndStaysInItsWidth(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		busy := make([]Interval, 1+random.IntN(8))
		for i := range busy {
			from := random.IntN(1000)
			busy[i] = Interval{minute(from), minute(from + random.IntN(3)*random.IntN(30))}
		}
		width := 1 + random.IntN(100)
		axis, last := NewAxis(busy, width), 0
		for at := -5; at < 1100; at++ {
			x := axis.X(minute(at))
			if x < last || x >= width {
				t.Fatalf("seed %d: minute %d is at %d of %d, after %d", seed, at, x, width, last)
			}
			last = x
		}
	}
}
