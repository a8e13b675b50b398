package store

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.steps": "80", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func (r *harness) check(ok bool, format string, args ...any) {
	r.t.Helper()
	if !ok {
		r.t.Fatalf(format, args...)
	}
}

func (r *harness) checkInvariants() {
	r.t.Helper()
	r.Queue.flushDueBy(lastTime)
	r.check(r.Queue.pending.count == 0, "%d inserts are counted as pending", r.Queue.pending.count)
	var want []*triggerEntry
	rows, hidden := 0, 0
	for e := range r.index.entries() {
		rows++
		hidden += count(e.section == unlisted)
		r.checkEntry(e)
		if e.due != 0 && e.state() == trigger.Waiting {
			want = append(want, e)
		}
	}
	r.check(rows == r.index.entryCount, "%d triggers are counted as %d", rows, r.index.entryCount)
	slices.SortFunc(want, modelOrder)
	r.check(slices.Equal(r.waiting(), want), "the queue is %s, want %s", traceKeys(r.waiting()), traceKeys(want))

	running := map[job.Key]int32{}
	for fire := range r.Runs.All() {
		running[fire.Job]++
	}
	for j := range r.index.jobs() {
		hasError := slices.ContainsFunc(slices.Collect(j.entries()), func(e *triggerEntry) bool { return e.status == inError })
		needs := hasError || j.health != nil && (j.health.Failing || j.health.Overdue)
		r.check(needs == (r.attention.places[j] != nil), "job %s needs attention: %v", j.key, needs)
		for run := j.newest; run != nil; run = run.older {
			running[j.key]--
		}
		r.check(running[j.key] == 0, "job %s has %d runs more than it lists", j.key, running[j.key])
		r.check((j.entryCount() == 0) == (j.read().placeholder != nil), "job %s has the wrong placeholder", j.key)
		if j.entryCount() == 0 {
			rows++
		}
	}
	r.check(rows-hidden == r.Queue.tree.Len(), "%d rows make a tree of %d", rows-hidden, r.Queue.tree.Len())
	for _, l := range r.Queue.filters {
		want := slices.DeleteFunc(r.Queue.tree.Items(), func(it item) bool { return !l.matches(it.entry) })
		r.check(slices.Equal(l.tree.Items(), want), "the index of %q, %q is out of date", l.group, l.text)
	}
	r.checkLines()
	r.checkFromEnd()
	for _, g := range r.index.groups {
		hidden -= g.unlistedCount
		_, listed := r.index.listed.Get(g)
		r.check(listed == (g.rows() > 0 || g.pause != nil), "group %s: listed is %v", g.name, listed)
		r.check(listed || len(g.members) > 0 || g.jobPause != nil, "empty group %s is kept", g.name)
	}
	r.check(hidden == 0, "the groups' count of unlisted entries is out by %d", hidden)
}

func (r *harness) checkEntry(e *triggerEntry) {
	r.t.Helper()
	state := e.state()
	_, linked := r.Queue.tree.Get(e.item())
	r.check((e.section == unlisted) == (e.home() == unlisted), "trigger %s is in section %d", e.key, e.section)
	r.check(linked != (e.section == unlisted) && r.index.job(e.job.key) == e.job, "trigger %s is astray", e.key)
	blocked := state == trigger.Blocked || state == trigger.PausedBlocked
	r.check(!blocked || e.job.isRunning(), "trigger %s is blocked by no run", e.key)
	r.check(!e.acquired || state == trigger.Acquired, "trigger %s is acquired and %s", e.key, state)
	r.check(e.section != standingBy || e.standsBy(), "trigger %s stands by", e.key)
	r.check(e.section != held || e.home() == held, "trigger %s is held by nothing", e.key)
	r.check(e.section != inLine || len(e.extras.lines) > 0, "trigger %s waits for nothing", e.key)
	r.check(e.home() != scheduled || e.section == scheduled || e.section == inLine, "trigger %s can fire and is in section %d", e.key, e.section)
	for _, l := range e.read().lines {
		_, inLine := l.waiters.Get(e.scheduledItem())
		r.check(inLine && r.Queue.lineOf(l.resource) == l, "trigger %s is not in its line", e.key)
	}
}

// checkLines checks that nothing is stuck: as many are awake as there is room for.
func (r *harness) checkLines() {
	r.t.Helper()
	for l := range r.Queue.allLines() {
		resource := l.resource
		r.check(l.waiters.Len() > 0, "an empty line is kept")
		starved := 0
		for i, it := range l.waiters.Items() {
			e := it.entry
			r.check(slices.Contains(e.extras.lines, l), "trigger %s has left its line, and is still in it", e.key)
			needsMore := len(e.extras.lines) > 1
			r.check(i >= resource.free() || needsMore || e.section == scheduled, "trigger %s could go and is not woken", e.key)
			if e.extras.starved == l {
				starved++
			}
		}
		r.check(starved == l.starved, "%d starving fires are counted as %d", starved, l.starved)
	}
}

// A machine applies random operations to a harness.
type machine struct {
	*harness
	fires []*dispatch.Fire
	full  bool // no node takes the jobs that name a queue
}

var (
	someJob     = rapid.SampledFrom([]job.Key{"j1", "j2", "a/j1", "b/j3"})
	someTrigger = rapid.SampledFrom([]job.Key{"t1", "t2", "DEFAULT/t3", "a/t1", "a/T2", "b/t1"})
	someGroup   = rapid.SampledFrom([]string{job.DefaultGroup, "a", "b"})
	someFile    = rapid.SampledFrom([]string{"", "", "", "jobs.toml"})
	someTarget  = rapid.OneOf(
		rapid.Map(someTrigger, func(key job.Key) job.Target { return job.Target{Trigger: key} }),
		rapid.Map(someJob, func(key job.Key) job.Target { return job.Target{Job: key} }),
		rapid.Map(someGroup, func(name string) job.Target { return job.Target{Group: name} }),
		rapid.Map(someGroup, func(name string) job.Target { return job.Target{JobGroup: name} }),
		rapid.Just(job.Target{All: true}),
	)
)

func pick[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func (m *machine) drawChange(t *rapid.T) *Change {
	source := job.Source{File: someFile.Draw(t, "file")}
	change := &Change{Existing: pick(t, "existing", Update, Replace, Refuse)}
	if source.File != "" {
		change.Files = []string{source.File}
	}
	for _, key := range rapid.SliceOfN(someJob, 0, 2).Draw(t, "jobs") {
		change.Jobs = append(change.Jobs, job.Job{
			Key: key, Source: source, Concurrent: pick(t, "concurrent", false, false, true), Durable: rapid.Bool().Draw(t, "durable"),
			Retries: pick(t, "retries", 0, 1), Backoff: 3 * time.Second, Recover: rapid.Bool().Draw(t, "recover"), Queue: pick(t, "queue", "", "q"),
		})
	}
	for _, key := range rapid.SliceOfN(someTrigger, 0, 3).Draw(t, "triggers") {
		owner := someJob.Draw(t, "job")
		if len(change.Jobs) > 0 {
			owner = change.Jobs[0].Key
		}
		change.Triggers = append(change.Triggers, trigger.Trigger{
			Key: key, Job: owner, Source: source, Schedule: trigger.Every(pick(t, "every", time.Second, 4*time.Second)),
			Times: pick(t, "times", 0, 0, 1, 3), Priority: pick(t, "priority", nil, new(7)), Paused: pick(t, "paused", false, false, false, true),
			Misfire: pick(t, "misfire", trigger.FireOnce, trigger.Skip, trigger.CatchUp), Calendar: pick(t, "calendar", "", "", "", "c"),
			FromEnd: pick(t, "from end", false, false, true),
		})
	}
	switch pick(t, "also", "", "", "calendar", "remove calendar", "remove job", "remove trigger") {
	case "calendar":
		c, err := trigger.CalendarSpec{Cron: pick(t, "excluded", "0/2 * * * * ?", "0/3 * * * * ?"), TZ: "UTC"}.Parse()
		m.must(err)
		c.Name, c.Source = "c", source
		change.Calendars = []trigger.Calendar{c}
	case "remove calendar":
		change.RemoveCalendars = []string{"c"}
	case "remove job":
		change.RemoveJobs = []job.Key{someJob.Draw(t, "removed")}
	case "remove trigger":
		change.RemoveTriggers = []job.Key{someTrigger.Draw(t, "removed")}
	}
	return change
}

// describe returns all that a restart must keep.
func (m *machine) describe() string {
	progress := map[job.Key]*Progress{}
	paused := map[job.Key]*Pause{}
	triggers := map[job.Key]trigger.Trigger{}
	for e := range m.index.entries() {
		progress[e.key], paused[e.key], triggers[e.key] = e.progress(), e.pause(), e.definition()
	}
	jobs := map[job.Key]job.Job{}
	recent := map[job.Key][]RunSummary{}
	for j := range m.index.jobs() {
		jobs[j.key], recent[j.key] = j.definition(), append([]RunSummary{}, j.health.recent()...)
	}
	var groups []any
	m.view().Groups(0, 100, func(name string, rows int, pause *Pause) { groups = append(groups, name, rows, pause) })
	text, err := json.Marshal([]any{progress, paused, triggers, jobs, recent, groups, m.view().Totals().Calendars, m.counters})
	m.must(err)
	return string(text)
}

// attempt runs an operation, and checks that it changes nothing if it fails.
func (m *machine) attempt(operation func() error) {
	m.save()
	before := m.describe()
	if err := operation(); err != nil {
		m.check(m.describe() == before && !m.Unsaved(), "this failure changed the store: %v", err)
	}
}

func (m *machine) assign(def *job.Job) (string, bool) { return "", def.Queue == "" || !m.full }

func (m *machine) fire(t *rapid.T) {
	m.Queue.WakeForNodes(func(def *job.Job) int {
		if _, ok := m.assign(def); ok {
			return 2
		}
		return 0
	})
	if _, due := m.Queue.Acquired(); m.Queue.Stale() || due > m.now {
		m.Queue.Release(m.now)
	}
	m.Queue.Acquire(m.now, m.now, rapid.IntRange(1, 3).Draw(t, "batch"))
	for _, fire := range m.Fire(m.now, m.assign, nil) {
		m.check(fire.Due <= m.now, "run %d is early", fire.ID)
		for _, other := range m.fires {
			m.check(other.Job != fire.Job || fire.Definition.Concurrent, "run %d overlaps run %d", fire.ID, other.ID)
		}
		m.checkNotDoubled(fire)
		m.fires = append(m.fires, fire)
	}
}

func (m *machine) complete(t *rapid.T) {
	if len(m.fires) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(m.fires)-1).Draw(t, "run")
	fire := m.fires[i]
	m.fires = slices.Delete(m.fires, i, i+1)
	then := job.Instruction(max(0, rapid.IntRange(-8, int(job.FailAllTriggers)).Draw(t, "then")))
	fired, replacement := m.Runs.of(fire).entry, m.index.trigger(fire.Trigger)
	replaced := fired != nil && fired.status == removed && replacement != nil && fire.Origin == job.Scheduled
	var was status
	if replaced {
		was = replacement.status
	}
	m.end(fire, pick(t, "outcome", job.OK, job.Failed, job.Interrupted), then)
	m.check(!replaced || replacement.status == was, "instruction %d touched a replacement", then)
}

func (m *machine) actions() map[string]func(*rapid.T) {
	apply := func(t *rapid.T) { m.attempt(func() error { return m.Apply(m.drawChange(t), m.now) }) }
	return map[string]func(*rapid.T){
		"apply": apply, "apply again": apply, "fire": m.fire, "fire again": m.fire, "complete": m.complete,
		"tick": func(t *rapid.T) {
			m.now = m.now.Add(pick(t, "step", time.Second, time.Second, 9*time.Second, 9*time.Second, 40*time.Minute))
			m.Queue.NoteFullPool(m.now)
			m.Settle(m.now)
			m.Maintain(m.now, true)
			m.checkNoneAwaitsInVain()
		},
		"acquire ahead": func(t *rapid.T) {
			m.Queue.Release(m.now)
			if head := m.Queue.Head(m.now, m.now.Add(5*time.Second)); head != 0 {
				m.Queue.Acquire(m.now, max(head, m.now), rapid.IntRange(1, 3).Draw(t, "batch"))
			}
		},
		"pause": func(t *rapid.T) {
			m.attempt(func() error {
				_, err := m.Pause(someTarget.Draw(t, "target"), pick(t, "for", 0, 2*time.Second), m.now)
				return err
			})
		},
		"resume": func(t *rapid.T) {
			m.attempt(func() error {
				target := someTarget.Draw(t, "target")
				foretold, _ := m.view().Owed(target)
				effect, err := m.Resume(target, rapid.Bool().Draw(t, "skip"), m.now)
				m.check(effect.Fires == foretold.Fires, "resuming %s did %+v, and was to do %+v", target, effect, foretold)
				return err
			})
		},
		"run now": func(t *rapid.T) {
			m.attempt(func() error { _, err := m.RunNow(someJob.Draw(t, "job"), nil, false, m.now); return err })
		},
		"skip": func(t *rapid.T) { m.attempt(func() error { return m.SkipNext(someTrigger.Draw(t, "trigger"), m.now) }) },
		"reset": func(t *rapid.T) {
			m.attempt(func() error { return m.ResetError(someTrigger.Draw(t, "trigger"), m.now) })
		},
		"nodes": func(*rapid.T) { m.full = !m.full },
		"look": func(t *rapid.T) {
			m.rows(Query{Group: pick(t, "group", "", "a"), Filter: pick(t, "filter", "", "T", "t1", "j"), Limit: 50})
		},
		"restart": func(*rapid.T) {
			before := m.describe()
			m.fires = m.restart()
			m.check(m.describe() == before, "a restart turned\n%s\ninto\n%s", before, m.describe())
		},
	}
}

func TestInvariantsHoldUnderRandomOperations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{harness: newHarness(t)}
		complete := map[*triggerEntry]bool{}
		actions := m.actions()
		actions[""] = func(t *rapid.T) {
			if len(m.Queue.pending.entries) == 0 || rapid.Bool().Draw(t, "file") { // checking empties the pending inserts
				m.checkInvariants()
			}
			for e := range m.index.entries() {
				m.check(!complete[e] || e.status == completed, "trigger %s was complete and is %s", e.key, e.state())
				complete[e] = e.status == completed
			}
		}
		t.Repeat(actions)
		for run := range maps.Values(m.history) {
			m.check(run.ID <= m.counters.LastRun, "run %d is past the counter", run.ID)
		}
	})
}
