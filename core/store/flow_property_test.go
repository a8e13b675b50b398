package store

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A flowMachine applies random operations to a root with its steps, a gated job
// and two jobs that only compete for the locks, all defined by one file.
type flowMachine struct {
	flowModel
	locks map[job.Key][]string
	fires []*dispatch.Fire
}

var (
	stepKeys  = []job.Key{"s1", "s2", "s3", "s4", "s5"}
	otherKeys = []job.Key{modelRoot, "gated", "rival1", "rival2"}
	lockSlots = map[string]int{"a": 1, "b": 1, "c": 2}
)

const rootInterval = 10 * time.Second

func (m *flowMachine) edit(t *rapid.T) {
	source := job.Source{File: "f"}
	change := Change{Files: []string{source.File}}
	change.Locks = []job.Lock{{Name: "c", Slots: lockSlots["c"], Source: source}}
	add := func(key job.Key, def trigger.Trigger) {
		m.locks[key] = pick(t, "locks", nil, nil, []string{"a"}, []string{"b"}, []string{"a", "b"}, []string{"c"}, []string{"c", "a"})
		def.Key, def.Job, def.Source = key, key, source
		change.Jobs = append(change.Jobs, job.Job{Key: key, Source: source, Locks: m.locks[key], Retries: 1, Backoff: time.Second, Recover: key == "s2"})
		change.Triggers = append(change.Triggers, def)
	}
	add(modelRoot, trigger.Trigger{Schedule: trigger.Every(rootInterval), Data: job.Data{"from": "root"}})
	add("gated", trigger.Trigger{Schedule: trigger.Every(7 * time.Second), After: []string{string(modelRoot)}})
	add("rival1", trigger.Trigger{Schedule: trigger.Every(3 * time.Second)})
	add("rival2", trigger.Trigger{Schedule: trigger.Every(4 * time.Second)})

	steps, earlier := map[job.Key]modelStep{}, []job.Key{modelRoot}
	for _, key := range stepKeys {
		if pick(t, "left out", false, false, false, true) {
			continue
		}
		step := modelStep{
			after: rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Clone(earlier)), 1, 2, rapid.ID).Draw(t, "after"),
			when:  pick(t, "when", "", "", "", trigger.WhenFailed, trigger.WhenDone),
		}
		def := trigger.Trigger{When: step.when}
		for _, upstream := range step.after {
			def.After = append(def.After, string(upstream))
		}
		add(key, def)
		steps[key], earlier = step, append(earlier, key)
	}
	m.must(m.Apply(&change, m.now))
	m.steps = steps
}

// settle does what the loop does after each operation, and has the model read what happened.
func (m *flowMachine) settle() {
	m.Settle(m.now)
	lines := slices.Clone(m.changes.runs)
	m.save()
	for _, run := range lines {
		m.read(run)
	}
	for request := range m.reruns {
		if e := m.extraRuns.byID[request]; e != nil && !e.extras.ExtraRun.Reopens {
			m.reopen(request)
		}
	}
	m.checkInvariants()
	m.now++ // so that history can be put in order
}

// fire starts what it can on three workers.
func (m *flowMachine) fire() {
	for len(m.fires) < 3 {
		m.Queue.Release(m.now)
		if m.Queue.Head(m.now, m.now) == 0 {
			return
		}
		for _, fire := range m.fireDue(1) {
			m.checkLocks(fire)
			m.checkGate(fire)
			m.fires = append(m.fires, fire)
		}
		m.settle()
	}
}

// checkLocks checks that a fire had a slot in each lock, and left one for each waiter ahead of it.
func (m *flowMachine) checkLocks(fire *dispatch.Fire) {
	m.check(slices.Equal(fire.Locks, m.locks[fire.Job]), "run %d of %s took %v", fire.ID, fire.Job, fire.Locks)
	for _, name := range fire.Locks {
		claims := 0
		for _, other := range m.fires {
			claims += count(slices.Contains(other.Locks, name))
		}
		for e := range m.index.entries() {
			waits := e.section == inLine && e.extras.lines[0].resource.delay() == delayedByLock && !e.paused()
			claims += count(waits && e.due < fire.Due && fire.Job != "gated" && slices.Contains(m.locks[e.job.key], name) && fire.Next <= fire.Scheduled)
		}
		m.check(claims < lockSlots[name], "run %d of %s took %s from %d others", fire.ID, fire.Job, name, claims)
	}
}

func (m *flowMachine) checkGate(fire *dispatch.Fire) {
	if fire.Job == "gated" && fire.Origin == job.Scheduled {
		latest := epoch.Add(fire.Scheduled.Sub(epoch).Truncate(rootInterval)).Time()
		m.check(!m.success[modelRoot].Before(latest), "the gate let through the slot %v, and the root has succeeded for %v", fire.Scheduled.Time(), m.success[modelRoot])
	}
}

func (m *flowMachine) finish(i int, outcome job.Outcome) {
	fire := m.fires[i]
	m.fires = slices.Delete(m.fires, i, i+1)
	m.Complete(&dispatch.Result{Fire: fire, Outcome: outcome, Reason: "x", Started: fire.Fired, Finished: m.now}, m.now)
}

func (m *flowMachine) rerun(t *rapid.T) {
	var history []job.Run
	for _, run := range slices.Backward(m.runs()) {
		if run.Flow != 0 {
			history = append(history, run)
		}
	}
	if len(history) == 0 {
		t.Skip()
	}
	run := rapid.SampledFrom(history).Draw(t, "run")
	history = slices.DeleteFunc(history, func(other job.Run) bool { return other.Flow != run.Flow })
	slices.SortFunc(history, job.ByEnd)
	request, err := m.Rerun(&run, false, history, m.now)
	if err != nil {
		m.check(run.Outcome == job.Running || errors.Is(err, ErrNotFound), "rerun of %+v: %v", run, err)
		return
	}
	m.askRerun(request, run)
}

func (m *flowMachine) actions() map[string]func(*rapid.T) {
	anyJob := rapid.SampledFrom(slices.Concat(stepKeys, otherKeys))
	complete := func(t *rapid.T) {
		if len(m.fires) == 0 {
			t.Skip()
		}
		m.finish(rapid.IntRange(0, len(m.fires)-1).Draw(t, "run"), pick(t, "outcome", job.OK, job.OK, job.OK, job.Failed, job.Failed, job.Killed))
	}
	tick := func(t *rapid.T) {
		m.now = m.now.Add(pick(t, "step", time.Second, 2*time.Second, 5*time.Second))
		m.Maintain(m.now, true)
	}
	return map[string]func(*rapid.T){
		"complete": complete, "complete too": complete, "complete again": complete, "tick": tick, "tick again": tick,
		"edit": m.edit, "rerun": m.rerun,
		"pause or resume": func(t *rapid.T) {
			key := anyJob.Draw(t, "job")
			if m.index.job(key) == nil {
				t.Skip()
			}
			m.setPaused(key, !m.paused[key])
		},
		"by hand": func(t *rapid.T) {
			var err error
			switch pick(t, "what", "run", "backfill", "cancel") {
			case "run":
				_, err = m.RunNow(modelRoot, job.Data{"from": "root"}, false, m.now)
			case "backfill":
				sources := []BackfillSource{{modelRoot, job.Data{"from": "root"}}}
				_, err = m.AddBackfill(modelRoot, &Backfill{Slots: []series.Instant{second(-20), second(-10)}, Sources: sources}, m.now)
			default:
				_, err = m.CancelAll(modelRoot, m.now)
			}
			m.must(err)
		},
		"crash": func(*rapid.T) {
			m.fires = m.restart()
			for len(m.fires) > 0 {
				m.finish(0, job.Interrupted)
			}
		},
		"": func(*rapid.T) {
			m.settle()
			m.fire()
		},
	}
}

func (m *flowMachine) setPaused(key job.Key, paused bool) {
	var err error
	if paused {
		_, err = m.Pause(job.Target{Job: key}, 0, m.now)
	} else {
		_, err = m.Resume(job.Target{Job: key}, false, m.now)
	}
	m.must(err)
	m.paused[key] = paused
}

// drain lets all that is going or waiting end, while the schedule starts nothing new.
func (m *flowMachine) drain() {
	for j := range m.index.jobs() {
		m.setPaused(j.key, false)
		if e := m.index.trigger(j.key); e.status == inError {
			m.must(m.ResetError(j.key, m.now))
		}
	}
	for range 500 {
		if len(m.fires)+len(m.extraRuns.all) == 0 {
			return
		}
		m.now = m.now.Add(time.Second)
		for _, key := range otherKeys {
			if e := m.index.trigger(key); e.owes(m.now) && len(e.read().lines) == 0 || e.owes(m.now) && key == "gated" {
				m.must(m.SkipNext(key, m.now))
			}
		}
		m.settle()
		m.fire()
		for len(m.fires) > 0 {
			m.finish(0, job.OK)
		}
		m.settle()
	}
	m.t.Fatalf("these never ran: %s", traceKeys(slices.Collect(maps.Keys(m.extraRuns.all))))
}

func TestFlowsAgreeWithAPlainModel(t *testing.T) {
	seen := map[job.Outcome]int{}
	rapid.Check(t, func(t *rapid.T) {
		m := &flowMachine{locks: map[job.Key][]string{}, flowModel: flowModel{
			harness: newHarness(t), paused: map[job.Key]bool{}, flows: map[job.RunID]*modelFlow{},
			alone: map[job.RunID]bool{}, reruns: map[job.RunID]job.Run{}, lines: map[job.RunID]job.Run{}, success: map[job.Key]time.Time{},
		}}
		m.edit(t)
		m.now = second(10)
		t.Repeat(m.actions())
		m.drain()
		m.Maintain(m.now.Add(withdrawalTime), false)
		m.check(m.openFlows() == 0 && len(m.reruns) == 0, "%d flows hang, and %d reruns", m.openFlows(), len(m.reruns))
		left := len(m.Store.flows.byNumber) + len(m.saved.Flows) + len(m.saved.Turns) + len(m.saved.Backfills) + len(m.requests) + len(m.Store.locks.holders)
		m.check(left == 0, "flows %v %v, turns %v, backfills %v, requests %v and locks %v are left", m.Store.flows.byNumber, m.saved.Flows, m.saved.Turns, m.saved.Backfills, m.requests, m.Store.locks.holders)
		for _, run := range m.lines {
			seen[run.Outcome] += count(run.Flow != 0 && run.Job != modelRoot)
		}
	})
	for _, outcome := range []job.Outcome{job.OK, job.Failed, job.Skipped, job.Missed, job.Interrupted} {
		if seen[outcome] == 0 {
			t.Errorf("no step was ever %s", outcome)
		}
	}
}
