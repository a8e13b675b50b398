package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func rowKeys(rows []*triggerEntry) string {
	keys := make([]string, len(rows))
	for i, row := range rows {
		keys[i] = string(row.key)
	}
	return strings.Join(keys, " ")
}

func TestRows(t *testing.T) {
	r := newHarness(t)
	for i, key := range []job.Key{"p/first", "a/One", "b/two", "a/three", "b/four", "five"} {
		r.add(key, time.Duration(i+1)*time.Minute)
	}
	r.must(r.Apply(&Change{Definitions: Definitions{Jobs: []job.Job{{Key: "a/manual"}}}}, r.now))
	_, err := r.Pause(job.Target{Group: "p"}, 0, r.now)
	r.must(err)
	for want, q := range map[string]Query{
		"a/One b/two a/three b/four five p/first a/manual": {Limit: 99},
		"b/two a/three":          {Offset: 1, Limit: 2},
		"p/first a/manual":       {Offset: 99, Limit: 2},
		"a/three b/four five":    {Limit: 3, Follow: "b/four", FollowAt: 1},
		"a/One b/two":            {Limit: 2, Follow: "a/One", FollowAt: 1},
		"a/One a/three a/manual": {Group: "a", Limit: 99, Follow: "five"},
		"a/One b/two b/four":     {Filter: "O", Limit: 99},
		"a/One":                  {Group: "a", Filter: "on", Limit: 99},
		"":                       {Group: "nope", Limit: 99},
	} {
		if got := rowKeys(r.rows(q)); got != want {
			t.Errorf("%+v gives %q, want %q", q, got, want)
		}
	}
}

func TestAFilterIsBuiltRightWhileTheQueueMoves(t *testing.T) {
	r := newHarness(t)
	for i := range 20 * stride {
		r.add(job.Key(fmt.Sprintf("g%d/job%d", i%40, i)), time.Duration(1+i%7)*time.Second)
	}
	fireSome := func() error {
		r.now = r.now.Add(300 * time.Millisecond)
		for _, fire := range r.fireDue(700) {
			r.end(fire, job.OK, job.Proceed)
		}
		return nil
	}
	_, _, err := r.View(r.now, func() error { return context.Canceled }).Rows(Query{Filter: "job1", Limit: 1}, nil)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled look returned %v", err)
	}
	for _, q := range []Query{{Filter: "job1"}, {Filter: "job12"}, {Group: "g3"}} {
		_, total, err := r.View(r.now, fireSome).Rows(q, nil)
		r.must(err)
		r.check(total > 0, "nothing matches %+v", q)
	}
	r.checkInvariants()
	r.Maintain(r.now.Add(time.Minute), true)
	if len(r.Queue.filters) > 0 {
		t.Error("filter indexes outlive their viewers")
	}
}

func TestFind(t *testing.T) {
	r := newHarness(t)
	r.add("a/x", time.Hour)
	r.add("x", time.Hour)
	r.must(r.Apply(&Change{Definitions: Definitions{
		Jobs: []job.Job{{Key: "b/y"}}, Triggers: []trigger.Trigger{{Key: "c/t", Job: "b/y", Schedule: trigger.Every(time.Hour)}},
	}}, r.now))
	for typed, want := range map[string]map[job.Key]job.Key{
		"x": {"x": "x", "a/x": "a/x"}, "DEFAULT/x": {"x": "x"}, "y": {"b/y": ""}, "t": {"b/y": "c/t"}, "z": nil,
	} {
		if got := maps.Collect(r.view().Find(typed)); !maps.Equal(got, want) {
			t.Errorf("%q finds %v, want %v", typed, got, want)
		}
	}
}

func TestOneJobWithManyTriggersFiresThemInOrder(t *testing.T) {
	r := newHarness(t)
	change := Change{Definitions: Definitions{Jobs: []job.Job{{Key: "j"}}}}
	for i := range 3 * maxSetAside {
		change.Triggers = append(change.Triggers, trigger.Trigger{Key: job.Key(fmt.Sprintf("t%05d", i)), Job: "j", Schedule: trigger.Every(time.Hour)})
	}
	r.must(r.Apply(&change, r.now))
	r.now = second(3600)
	for _, def := range change.Triggers {
		fires := r.fireDue(10)
		r.check(len(fires) == 1 && fires[0].Trigger == def.Key, "%d fires in place of one of %s", len(fires), def.Key)
		r.end(fires[0], job.OK, job.Proceed)
	}
}

func TestSummariesKeepThreeDigits(t *testing.T) {
	for d, want := range map[time.Duration]time.Duration{
		-1: 0, 1250 * time.Microsecond: 1200 * time.Microsecond, 12345 * time.Millisecond: 12300 * time.Millisecond,
		time.Hour: time.Hour, 1 << 62: 999_000 * time.Second,
	} {
		if got := summarize(job.Interrupted, d); got.Outcome() != job.Interrupted || got.Duration() != want {
			t.Errorf("%v comes back as %v %v", d, got.Outcome(), got.Duration())
		}
	}
}

func TestTiesAreBrokenByPriorityGroupAndName(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("!0Aaé")), 1, 18, -1)
	rapid.Check(t, func(t *rapid.T) {
		var pair [2]*triggerEntry
		for i := range pair {
			key := job.NewKey(rapid.OneOf(word, someGroup).Draw(t, "group"), word.Draw(t, "name"))
			def := &trigger.Trigger{Priority: new(pick(t, "priority", 5, 5, 5, -1000, -128, -127, 126, 127, 1000))}
			pair[i] = &triggerEntry{key: key, def: def, group: &group{name: key.Group()}, section: scheduled, due: epoch}
		}
		if a, b := pair[0], pair[1]; a.group.name == b.group.name {
			b.group = a.group
		}
		if got, want := before(pair[0].item(), pair[1].item()), modelOrder(pair[0], pair[1]) < 0; got != want {
			t.Fatalf("%s is before %s: %v, want %v", pair[0].key, pair[1].key, got, want)
		}
	})
}

// The numbers are those that the first release stored.
func TestSummariesKeepTheirStoredForm(t *testing.T) {
	for i, outcome := range []job.Outcome{job.OK, job.Failed, job.TimedOut, job.Killed, job.Vetoed, job.Missed, job.Interrupted} {
		if got, want := summarize(outcome, time.Second), RunSummary((i+1)<<13|2<<10|100); got != want {
			t.Errorf("%s is stored as %d, want %d", outcome, got, want)
		}
	}
	for _, outcome := range job.Outcomes() {
		if got := summarize(outcome, 0).Outcome(); got != outcome {
			t.Errorf("%s comes back as %s", outcome, got)
		}
	}
}

func TestEntriesStaySmall(t *testing.T) {
	if trigger, job := unsafe.Sizeof(triggerEntry{}), unsafe.Sizeof(jobEntry{}); trigger > 104 || job > 176 {
		t.Errorf("a trigger takes %d bytes and a job, with room for one, %d: put the new field among the extras", trigger, job)
	}
}

func TestALookAtTheHeadShowsWhatAWholeLookWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newHarness(t)
		var keys []job.Key
		for i := range 30 {
			keys = append(keys, job.Key(fmt.Sprintf("%s/j%d", someGroup.Draw(t, "group"), i)))
			r.add(keys[i], time.Duration(rapid.IntRange(1, 9).Draw(t, "every"))*time.Second)
		}
		_, err := r.Pause(job.Target{Group: someGroup.Draw(t, "paused")}, 0, r.now)
		r.must(err)
		q := Query{
			Offset: rapid.IntRange(0, 30).Draw(t, "offset"), Limit: 5, Filter: pick(t, "filter", "", "j1"),
			Follow: pick(t, "follow", append(keys, "", "", "")...), FollowAt: 2,
		}
		got := rowKeys(r.rows(q))
		r.rows(Query{Limit: stride})
		want := rowKeys(r.rows(q))
		r.check(got == want, "%+v gives %s, and then %s", q, got, want)
	})
}

func TestALookInABurstLeavesWhatHasFiredPending(t *testing.T) {
	for _, c := range []struct {
		q       Query
		pending int
	}{
		{Query{Limit: 5}, 10},
		{Query{Limit: 5, Follow: "j20", FollowAt: 2}, 10},
		{Query{Limit: 5, Offset: 18}, 0},
		{Query{Limit: 5, Follow: "j03"}, 0},
		{Query{Limit: 5, Filter: "j"}, 0},
	} {
		r := newHarness(t)
		for i := range 30 {
			r.add(job.Key(fmt.Sprintf("j%02d", i)), time.Hour)
		}
		r.now = second(3600)
		r.fireDue(10)
		got := r.rows(c.q)
		_, total, err := r.view().Rows(c.q, func(Row) {})
		r.must(err)
		r.check(total == 30 && r.Queue.pending.count == c.pending, "%+v counts %d rows, and leaves %d pending", c.q, total, r.Queue.pending.count)
		r.Queue.flushDueBy(lastTime)
		r.check(slices.Equal(got, r.rows(c.q)), "%+v shows %s, want %s", c.q, traceKeys(got), traceKeys(r.rows(c.q)))
	}
}
