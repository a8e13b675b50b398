package store

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// TestCornersWhereQuartzMisbehaves covers the cases that the recorded traces
// avoid. Each is a trace of its own, and the states that it must leave.
func TestCornersWhereQuartzMisbehaves(t *testing.T) {
	const (
		shared    = "addJob g.j; addTrigger t g.j 10 10 -1 5; acquire 10 1 0; fire; "
		exclusive = "addJob g.j exclusive; addTrigger t g.j 10 10 -1 5; addTrigger t2 g.j 50 10 -1 5; acquire 10 1 0; fire; "
	)
	for name, c := range map[string]struct{ steps, states, queue string }{
		"an error takes a trigger out of the queue": {shared + "complete 1 SET_TRIGGER_ERROR", "g.j=+ t=E@20", ""},
		"an error keeps a freed trigger out of it":  {exclusive + "complete 1 SET_TRIGGER_ERROR", "g.j=+ t2=W@50 t=E@20", "t2"},
		"complete is final": {
			shared + "acquire 20 1 0; fire; complete 1 SET_TRIGGER_COMPLETE; complete 2 SET_ALL_JOB_TRIGGERS_ERROR; resetError t; resumeTrigger t",
			"g.j=+ t=C@30", "",
		},
		"an instruction spares a replacement": {shared + "putTrigger t g.j 70 10 -1 5; complete 1 SET_TRIGGER_ERROR", "g.j=+ t=W@70", "t"},
		"so does one to delete":               {shared + "putTrigger t g.j 70 10 -1 5; complete 1 DELETE_TRIGGER", "g.j=+ t=W@70", "t"},
		"a removed trigger's instruction spares the others": {
			exclusive + "removeTrigger t; complete 1 SET_ALL_JOB_TRIGGERS_COMPLETE", "g.j=+ t2=W@50", "t2",
		},
		"a reset respects a running job": {
			exclusive + "complete 1 SET_TRIGGER_ERROR; acquire 50 1 0; fire; resetError t", "g.j=+ t2=B@60 t=B@20", "",
		},
		"a reset respects a paused job group": {shared + "complete 1 SET_TRIGGER_ERROR; pauseJobGroup g; resetError t", "g.j=+ t=P@20", ""},
		"an error outlasts a pause and a resume": {
			shared + "complete 1 SET_TRIGGER_ERROR; pauseTrigger t; resumeTrigger t", "g.j=+ t=E@20", "",
		},
		"a reset respects a pause made in error": {shared + "complete 1 SET_TRIGGER_ERROR; pauseTrigger t; resetError t", "g.j=+ t=P@20", ""},
		"a second pause keeps the block":         {exclusive + "pauseTrigger t; pauseTrigger t; resumeTrigger t", "g.j=+ t2=B@50 t=B@20", ""},
		"a running job made exclusive blocks":    {shared + "putJob g.j exclusive", "g.j=+ t=B@20", ""},
		"and is freed when that run ends":        {shared + "putJob g.j exclusive; complete 1 NOOP", "g.j=+ t=W@20", "t"},
		"a running job made concurrent frees":    {exclusive + "putJob g.j", "g.j=+ t2=W@50 t=W@20", "t t2"},
		"an acquired job made exclusive fires once": {
			"addJob j; addTrigger t j 10 10 -1 5; addTrigger t2 j 10 10 -1 5; acquire 10 2 0; putJob j exclusive; fire; acquire 10 2 0; fire",
			"j=+ t2=B@10 t=B@20", "",
		},
		"a spent trigger is not queued again": {
			"addJob j; addTrigger t j 10 0 0 5; acquire 10 1 0; fire; pauseTrigger t; resumeTrigger t", "j=+ t=W", "",
		},
		"a group paused again holds a trigger resumed in it": {
			shared + "pauseTriggerGroup DEFAULT; resumeTrigger t; pauseTriggerGroup DEFAULT", "g.j=+ t=P@20", "",
		},
		"a failed put leaves the old trigger":     {shared + "putTrigger t nojob 70 10 -1 5", "g.j=+ t=W@20", "t"},
		"a failed replace leaves the old trigger": {exclusive + "replaceTrigger t t2 g.j 70 10 -1 5", "g.j=+ t2=B@50 t=B@20", ""},
		"a trigger moved to another job is not blocked by the first, which goes": {
			"addJob j exclusive; addJob j2; addTrigger t j 10 10 -1 5; acquire 10 1 0; fire; putTrigger t j2 70 10 -1 5", "j2=+ t=W@70", "t",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := player{harness: newHarness(t), base: second(3600)}
			for step := range strings.SplitSeq(c.steps, "; ") {
				p.play(strings.Fields(step))
				p.checkInvariants()
			}
			if states, queue := changes(map[string]string{}, p.states()), traceKeys(p.waiting()); states != c.states || queue != c.queue {
				t.Errorf("got %q, queue %q\nwant %q, queue %q", states, queue, c.states, c.queue)
			}
		})
	}
}

func (r *harness) add(key job.Key, every time.Duration) {
	r.t.Helper()
	r.must(r.Apply(&Change{Definitions: Definitions{
		Jobs: []job.Job{{Key: key}}, Triggers: []trigger.Trigger{{Key: key, Job: key, Schedule: trigger.Every(every)}},
	}}, r.now))
}

func TestPausesAreIndependent(t *testing.T) {
	targets := []job.Target{{Group: "a"}, {JobGroup: "a"}, {All: true}, {Trigger: "a/x"}}
	for _, lifted := range targets[:3] {
		for _, other := range targets {
			r := newHarness(t)
			r.add("a/x", time.Second)
			for _, target := range []job.Target{other, lifted} {
				_, err := r.Pause(target, 0, r.now)
				r.must(err)
			}
			effect, err := r.Resume(lifted, false, r.now)
			r.must(err)
			paused := r.index.trigger("a/x").state() == trigger.Paused
			if want := other != lifted; paused != want || (effect.StillPaused == 1) != want {
				t.Errorf("paused %s and %s, resumed the latter: paused is %v, and the effect %+v", other, lifted, paused, effect)
			}
		}
	}
}

func TestPauseOfEverythingHoldsLaterGroups(t *testing.T) {
	r := newHarness(t)
	_, err := r.Pause(job.Target{All: true}, 0, r.now)
	r.must(err)
	r.add("new/x", time.Second)
	_, err = r.Resume(job.Target{Trigger: "new/x"}, false, r.now)
	r.must(err)
	if r.now = second(5); len(r.fireDue(1)) > 0 {
		t.Error("a trigger fired while everything was paused")
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	file := job.Source{File: "jobs.toml", Line: 7}
	hourly := trigger.Every(time.Hour)
	for _, c := range []struct {
		change Change
		is     error
		says   string
	}{
		{Change{Definitions: Definitions{Jobs: []job.Job{{Key: "DEFAULT/hand"}}}}, ErrExists, "job DEFAULT/hand already exists"},
		{Change{Definitions: Definitions{Jobs: []job.Job{{Key: "x"}, {Key: "x"}}}}, ErrExists, "given twice"},
		{Change{Definitions: Definitions{Jobs: []job.Job{{Key: "a/b/c"}}}}, job.ErrInvalid, "one slash"},
		{Change{Definitions: Definitions{Jobs: []job.Job{{Key: "filed"}}}, Existing: Update}, ErrOwned, "jobs.toml:7"},
		{Change{RemoveJobs: []job.Key{"filed"}}, ErrOwned, "jobs.toml:7"},
		{Change{RemoveTriggers: []job.Key{"filed"}}, ErrOwned, "jobs.toml:7"},
		{Change{RemoveJobs: []job.Key{"nope"}}, ErrNotFound, `job "DEFAULT/nope"`},
		{Change{RemoveCalendars: []string{"off"}}, ErrInUse, "by trigger DEFAULT/filed"},
		{Change{Definitions: Definitions{Jobs: []job.Job{{Key: "hand", Source: job.Source{File: "b.toml", Line: 1}}}}, Files: []string{"b.toml"}},
			ErrExists, "b.toml:1: job DEFAULT/hand already exists: it was added by hand"},
		{Change{Definitions: Definitions{Jobs: []job.Job{{Key: "filed", Source: job.Source{File: "b.toml", Line: 1}}}}, Files: []string{"b.toml"}},
			ErrExists, "b.toml:1: job DEFAULT/filed already exists, at jobs.toml:7"},
		{Change{Definitions: Definitions{Triggers: []trigger.Trigger{{Key: "t", Job: "hand", Schedule: hourly, Calendar: "nope"}}}}, ErrNotFound, `calendar "nope"`},
		{Change{Definitions: Definitions{Triggers: []trigger.Trigger{{Key: "t", Job: "hand", Schedule: trigger.At(second(-60).Time())}}}}, ErrNeverFires, "DEFAULT/t"},
	} {
		r := newHarness(t)
		r.add("hand", time.Hour)
		off, err := trigger.CalendarSpec{Weekdays: []string{"sun"}}.Parse()
		r.must(err)
		off.Name = "off"
		r.must(r.Apply(&Change{Files: []string{file.File}, Definitions: Definitions{
			Jobs: []job.Job{{Key: "filed", Source: file}}, Calendars: []trigger.Calendar{off},
			Triggers: []trigger.Trigger{{Key: "filed", Job: "filed", Schedule: hourly, Calendar: "off", Source: file}},
		}}, r.now))
		if err := r.Apply(&c.change, r.now); !errors.Is(err, c.is) || !strings.Contains(fmt.Sprint(err), c.says) {
			t.Errorf("got %v, want %v saying %q", err, c.is, c.says)
		}
	}
}

func TestAFileOwnsOnlyWhatItDefines(t *testing.T) {
	r := newHarness(t)
	load := func(every time.Duration, keys ...job.Key) {
		change, source := Change{Files: []string{"f"}}, job.Source{File: "f"}
		for _, key := range keys {
			source.Line++
			change.Jobs = append(change.Jobs, job.Job{Key: key, Source: source})
			change.Triggers = append(change.Triggers, trigger.Trigger{Key: key, Job: key, Schedule: trigger.Every(every), Source: source})
		}
		r.must(r.Apply(&change, r.now))
	}
	summary := func() (s string) {
		for _, e := range r.rows(Query{Limit: 10}) {
			s += fmt.Sprintf("%s %s %v; ", string(e.key), e.shownState(), e.due.Sub(epoch))
		}
		return s
	}
	load(time.Minute, "gone", "used", "kept")
	r.must(r.Apply(&Change{Definitions: Definitions{Triggers: []trigger.Trigger{{Key: "hand", Job: "used", Schedule: trigger.Every(time.Hour)}}}}, r.now))
	_, err := r.Pause(job.Target{Trigger: "kept"}, 0, r.now)
	r.must(err)

	r.now = second(30)
	load(time.Minute, "kept")
	if want := "hand waiting 1h0m0s; kept paused 1m0s; "; summary() != want || r.index.job("gone") != nil || r.index.job("used").def.Source.File != "" {
		t.Errorf("after a reload: %s, want %s", summary(), want)
	}
	r.save()
	if load(time.Minute, "kept"); r.Unsaved() {
		t.Error("an unchanged file left something to save")
	}
	r.now = second(150)
	load(time.Hour, "kept")
	runs := r.runs()
	if want := "hand waiting 1h0m0s; kept paused 1h2m30s; "; summary() != want || len(runs) != 1 || runs[0].Missed != 2 {
		t.Errorf("after an edit: %s, want %s and 2 fires missed in %+v", summary(), want, runs)
	}
}

func TestEveryFieldTellsDefinitionsApart(t *testing.T) {
	checkFields(t, sameJob, "Key")
	checkFields(t, func(a, b *trigger.Trigger) bool {
		a.Schedule, b.Schedule = trigger.Every(time.Second), cmp.Or(b.Schedule, trigger.Every(time.Second))
		return sameTrigger(a, b)
	}, "Key", "Job")
}

func checkFields[T any](t *testing.T, same func(a, b *T) bool, ignored ...string) {
	for field := range reflect.TypeFor[T]().Fields() {
		var a, b T
		setNonZero(reflect.ValueOf(&b).Elem().FieldByIndex(field.Index))
		if same(&a, &b) != slices.Contains(ignored, field.Name) {
			t.Errorf("%T: the comparison is wrong about %s", a, field.Name)
		}
	}
}

func setNonZero(v reflect.Value) {
	for _, value := range []any{
		true, 1, "x", time.Unix(1, 0), new(1), new(time.Second), job.Data{"k": "v"}, job.Source{File: "x"}, job.Secret{Env: "X"},
		&job.Command{}, &job.Request{}, []job.Alert{{}}, []string{"x"}, trigger.Every(time.Hour),
	} {
		if value := reflect.ValueOf(value); value.CanConvert(v.Type()) {
			v.Set(value.Convert(v.Type()))
			return
		}
	}
}

func TestASlotStoredUnderAnotherZoneIsFoundAgain(t *testing.T) {
	r := newHarness(t)
	noon := trigger.Trigger{Schedule: trigger.MustCron("0 12 * * *", time.UTC)}
	r.must(r.Apply(&Change{Definitions: Definitions{Jobs: []job.Job{{Key: "j"}}, Triggers: []trigger.Trigger{noon}}}, r.now))
	r.save()
	tokyo, err := trigger.LoadZone("Asia/Tokyo")
	r.must(err)
	r.saved.Triggers["j"].Schedule = trigger.MustCron("0 12 * * *", tokyo)
	r.restart()
	if got := r.index.trigger("j").due.Sub(epoch); got != 3*time.Hour {
		t.Errorf("it is due at %v UTC, want noon in Tokyo", got)
	}
}
