package jobfile

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/jobfile/model"
	"github.com/belfry-scheduler/belfry/internal/suggest"
)

// FlowWarnings returns what a scheduler would accept in the files' after and lock
// keys, though it can never run or has no effect.
func FlowWarnings(files []*File, now time.Time) Problems {
	followers, _ := resolveFlows(files) // CheckFlows reports the problems
	warnings := lockWarnings(files)
	if len(followers) > 0 {
		warnings = append(warnings, newFlowGraph(files, followers, now).warnings()...)
	}
	warnings.Sort()
	return warnings
}

// maxLockHints bounds the searches for a similar name, each of which reads all names.
const maxLockHints = 20

func lockWarnings(files []*File) (warnings Problems) {
	users := map[string][]*job.Job{}
	for _, f := range files {
		for i := range f.Jobs {
			for _, name := range f.Jobs[i].Locks {
				users[name] = append(users[name], &f.Jobs[i])
			}
		}
	}
	names := slices.Sorted(maps.Keys(users))
	warn := func(at job.Source, name, cause string) {
		if len(warnings) < maxLockHints {
			cause += suggest.DidYouMean(name, slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name }))
		}
		warnings = append(warnings, model.Problemf(at, "lock %q has no effect: %s", name, cause))
	}
	for _, name := range names {
		if j := users[name][0]; len(users[name]) == 1 && !j.Concurrent {
			warn(j.Source, name, "only "+string(j.Key)+" uses it, and that never overlaps itself")
		}
	}
	for _, f := range files {
		for _, lock := range f.Locks {
			if users[lock.Name] == nil {
				warn(lock.Source, lock.Name, "no job uses it")
			}
		}
	}
	return warnings
}

// A flowGraph works out which jobs can ever succeed.
type flowGraph struct {
	followers []trigger.Trigger // with full keys in After
	steps     map[job.Key]*trigger.Trigger
	scheduled map[job.Key]bool // it has a fire of its own ahead

	onFailure []*trigger.Trigger // the steps with when = "failed"
	bits      map[job.Key]int    // numbers those steps and their upstreams, from 1

	implied map[*trigger.Trigger]*big.Int // remembers successesBefore
	roots   map[job.Key]job.Key           // remembers rootOf
}

func newFlowGraph(files []*File, followers []trigger.Trigger, now time.Time) *flowGraph {
	g := &flowGraph{
		followers: followers, steps: map[job.Key]*trigger.Trigger{}, scheduled: map[job.Key]bool{},
		bits: map[job.Key]int{}, implied: map[*trigger.Trigger]*big.Int{}, roots: map[job.Key]job.Key{},
	}
	for _, f := range files {
		for i := range f.Triggers {
			t := &f.Triggers[i]
			if t.Schedule == trigger.AtBoot() || !t.IsStep() && len(t.Upcoming(now, trigger.Chain{}, 1)) > 0 {
				g.scheduled[t.Job] = true
			}
		}
	}
	for i := range followers {
		t := &followers[i]
		if t.IsStep() {
			g.steps[t.Job] = t
		}
		if t.When == trigger.WhenFailed {
			g.onFailure = append(g.onFailure, t)
			for _, key := range append(upstreams(t), t.Job) {
				g.bits[key] = cmp.Or(g.bits[key], len(g.bits)+1)
			}
		}
	}
	return g
}

func upstreams(t *trigger.Trigger) (keys []job.Key) {
	for _, name := range t.After {
		keys = append(keys, job.Key(name).Canonical())
	}
	return keys
}

func (g *flowGraph) warnings() (warnings Problems) {
	for i := range g.followers {
		t := &g.followers[i]
		if t.IsStep() {
			if rival := g.impossibleFor(t); rival != nil {
				warnings = append(warnings, model.Problemf(t.Source,
					"step %s will never run: it needs %s, which runs only on a failure, and also the success of all that %[2]s follows; add when = \"done\", or follow only one of them", t.Key, rival.Job))
			}
			continue
		}
		for _, upstream := range upstreams(t) {
			if root := g.rootOf(upstream); !g.scheduled[upstream] && !g.scheduled[root] {
				warnings = append(warnings, model.Problemf(t.Source,
					"trigger %s waits for %s, which runs only by hand: %s has no fire ahead", t.Key, upstream, root))
			}
		}
	}
	return warnings
}

func (g *flowGraph) rootOf(key job.Key) job.Key {
	step := g.steps[key]
	if step == nil {
		return key
	}
	if g.roots[key] == "" {
		g.roots[key] = g.rootOf(job.Key(step.After[0]).Canonical())
	}
	return g.roots[key]
}

// impossibleFor returns a step with when = "failed" that t needs to have run,
// though t also needs all of that step's upstreams to have succeeded.
func (g *flowGraph) impossibleFor(t *trigger.Trigger) *trigger.Trigger {
	if len(t.After) < 2 || len(g.onFailure) == 0 { // one upstream brings no contradiction of its own
		return nil
	}
	needed := g.successesBefore(t)
	mayFail := func(key job.Key) bool { return needed.Bit(g.bits[key]) == 0 }
	for _, rival := range g.onFailure {
		if !mayFail(rival.Job) && !slices.ContainsFunc(upstreams(rival), mayFail) {
			return rival
		}
	}
	return nil
}

// successesBefore returns the set of the numbered jobs that have succeeded in any flow in which a step runs.
func (g *flowGraph) successesBefore(step *trigger.Trigger) *big.Int {
	set := g.implied[step]
	if set != nil {
		return set
	}
	set = new(big.Int)
	g.implied[step] = set
	if step.When == trigger.WhenDone || step.When == trigger.WhenFailed {
		return set
	}
	for _, upstream := range upstreams(step) {
		set.SetBit(set, g.bits[upstream], 1)
		if earlier := g.steps[upstream]; earlier != nil {
			set.Or(set, g.successesBefore(earlier))
		}
	}
	return set
}
