package jobfile_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// now is a Monday.
var now = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("Local", 0)
	os.Exit(m.Run())
}

func parse(t *testing.T, path, text string, opts jobfile.Options) *jobfile.File {
	t.Helper()
	f, err := jobfile.Parse(path, []byte(text), opts)
	if err != nil {
		t.Fatalf("%v\nin:\n%.2000s", err, text)
	}
	return f
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// wantProblems checks that each problem, in order, holds the parts of one want.
// A want is its parts joined by "…".
func wantProblems(t *testing.T, got jobfile.Problems, want ...string) {
	t.Helper()
	matches := func(p jobfile.Problem, want string) bool {
		return !slices.ContainsFunc(strings.Split(want, "…"), func(part string) bool { return !strings.Contains(p.String(), part) })
	}
	if !slices.EqualFunc(got, want, matches) {
		t.Errorf("got:\n%v\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func refusal(t *testing.T, path, text string, opts jobfile.Options) jobfile.Problems {
	t.Helper()
	_, err := jobfile.Parse(path, []byte(text), opts)
	return problemsOf(t, err)
}

func problemsOf(t *testing.T, err error) jobfile.Problems {
	t.Helper()
	problems, ok := errors.AsType[jobfile.Problems](err)
	if !ok {
		t.Fatalf("the error is %v, want problems", err)
	}
	return problems
}

// wantSame compares two values by their JSON.
func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	gotJSON, gotErr := json.Marshal(got)
	wantJSON, wantErr := json.Marshal(want)
	if err := errors.Join(gotErr, wantErr); err != nil {
		t.Fatal(err)
	}
	if string(gotJSON) != string(wantJSON) {
		t.Errorf("got:\n%s\nwant:\n%s", gotJSON, wantJSON)
	}
}

// behaviour returns the definitions without their sources, and the triggers by key.
func behaviour(defs core.Definitions) core.Definitions {
	defs = core.Definitions{Jobs: slices.Clone(defs.Jobs), Triggers: slices.Clone(defs.Triggers), Calendars: slices.Clone(defs.Calendars)}
	for i := range defs.Jobs {
		defs.Jobs[i].Source = job.Source{}
	}
	for i := range defs.Triggers {
		defs.Triggers[i].Source = job.Source{}
	}
	for i := range defs.Calendars {
		defs.Calendars[i].Source = job.Source{}
	}
	slices.SortFunc(defs.Triggers, func(a, b trigger.Trigger) int { return a.Key.Compare(b.Key) })
	return defs
}

// wantFires checks a trigger's first fires after now, in UTC. "end" follows the last.
func wantFires(t *testing.T, tr trigger.Trigger, want ...string) {
	t.Helper()
	var got []string
	for _, fire := range tr.Upcoming(now, trigger.Chain{}, len(want)) {
		got = append(got, fire.UTC().Format("Jan 2 15:04:05"))
	}
	if len(got) < len(want) {
		got = append(got, "end")
	}
	if !slices.Equal(got, want) {
		t.Errorf("trigger %s fires at %q, want %q", tr.Key, got, want)
	}
}

func keysOf(f *jobfile.File) []string {
	var keys []string
	for _, j := range f.Jobs {
		keys = append(keys, string(j.Key))
	}
	return keys
}
