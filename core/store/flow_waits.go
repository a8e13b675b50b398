package store

import (
	"fmt"
	"maps"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A rootTurn is the right to open a flow, or to run its root, without overlapping
// one that is open.
type rootTurn struct {
	flows *flows
	root  job.Key
	// patient is set for those who also wait for a flow that only pauses keep open.
	patient bool
}

func (t rootTurn) free() int {
	open := t.flows.open[t.root].len()
	room := 1 - open
	if j := t.flows.store.index.job(t.root); j != nil && j.def.Concurrent {
		room = maxOpenFlows - open
	}
	if room <= 0 && !t.patient && t.stalled() != nil {
		return 1
	}
	return room
}

// stalled returns the oldest of the root's flows that only pauses keep open, or nil.
func (t rootTurn) stalled() (first *flow) {
	for f := range t.flows.open[t.root].all {
		if (first == nil || f.Number < first.Number) && f.isStalled() {
			first = f
		}
	}
	return first
}

func (t rootTurn) describe(runs *Runs) trigger.Wait {
	f := t.flows.oldestOpen(t.root)
	if f == nil {
		return trigger.Wait{Kind: trigger.ForFlow, What: "another fire of its root"}
	}
	return flowProgress{f}.describe(runs)
}

func (rootTurn) delay() delay { return delayedByFlow }

func (t rootTurn) String() string { return t.root.String() }

func (fs *flows) oldestOpen(root job.Key) (first *flow) {
	for f := range fs.open[root].all {
		if first == nil || f.Number < first.Number {
			first = f
		}
	}
	return first
}

// flowProgress is the resource of waiting for a flow to move on. Whenever it does,
// all waiters are woken to see for themselves.
type flowProgress struct{ flow *flow }

func (flowProgress) free() int { return 0 }

func (p flowProgress) describe(runs *Runs) trigger.Wait {
	wait := heldBy(trigger.ForFlow, fmt.Sprintf("flow %d to end", p.flow.Number), func(yield func(*dispatch.Fire) bool) {
		for fire := range runs.All() {
			if fire.Flow == p.flow.Number && !yield(fire) {
				return
			}
		}
	})
	place := slices.IndexFunc(p.flow.turns, func(turn Turn) bool { return turn.Stage == underway })
	if len(wait.Holders) == 0 && place >= 0 {
		wait.What += ", where " + p.flow.Steps[place].Job.String() + " has yet to run"
	}
	return wait
}

func (flowProgress) delay() delay { return delayedByFlow }

// blocking returns what of a flow keeps e from starting, or nil.
func (fs *flows) blocking(e *triggerEntry) resource {
	if len(fs.open) == 0 || !e.startsAfresh() {
		return nil
	}
	turn := rootTurn{fs, e.job.key, e.isBackground()}
	if turn.free() > 0 {
		return nil
	}
	return turn
}

// admit is blocking for an entry that is firing. It reopens a rerun's flow, and
// makes room for a new flow by giving up one that only pauses keep open.
func (fs *flows) admit(e *triggerEntry, now series.Instant) resource {
	if len(fs.byNumber) == 0 {
		return nil
	}
	if extra := e.read().ExtraRun; extra != nil && extra.Reopens {
		return fs.reopen(e, now)
	}
	patient := rootTurn{fs, e.job.key, true}
	for fs.blocking(e) == nil && e.startsAfresh() && !e.runsAlone() && patient.free() <= 0 {
		fs.giveUp(patient.stalled(), now)
	}
	return fs.blocking(e)
}

// giveUp records as missed all that waits in a stalled flow.
func (fs *flows) giveUp(f *flow, now series.Instant) {
	s := fs.store
	for _, e := range slices.SortedFunc(maps.Keys(f.entries), byKey) {
		if !e.extras.ExtraRun.Reopens {
			step := e.drop(now)
			s.recordMiss(e, step, miss{reason: "paused until the next flow was due", trouble: true}, now)
			s.advance(e, step.Next, now)
		}
	}
	fs.advance(now)
}

// awaitedBy returns the oldest open flow that has yet to decide a step, or nil, and the step's place in it.
func (fs *flows) awaitedBy(e *triggerEntry) (f *flow, place int) {
	if !e.def.IsStep() || e.status != live {
		return nil, 0
	}
	for open := range fs.open[e.extras.Root].all {
		at, ok := open.placeOf(e.job.key, e.key)
		if ok && open.turns[at].Stage == undecided && (f == nil || open.Number < f.Number) {
			f, place = open, at
		}
	}
	return f, place
}

// stepWait says what a step waits for in the flow that it awaits, or is nil.
func (fs *flows) stepWait(e *triggerEntry) *trigger.Wait {
	f, place := fs.awaitedBy(e)
	if f == nil {
		return nil
	}
	for _, upstream := range f.Steps[place].After {
		if f.turns[upstream].Stage == final {
			continue
		}
		what := f.Steps[upstream].Job.String()
		if others := f.blockers[place] - 1; others > 0 {
			what += fmt.Sprintf(" and %d more", others)
		}
		return &trigger.Wait{Kind: trigger.ForFlow, What: fmt.Sprintf("%s in flow %d", what, f.Number)}
	}
	return nil
}
