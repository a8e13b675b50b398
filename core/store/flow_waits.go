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

// A flowRoom is what a root waits for while it has as many flows open as it may.
type flowRoom struct {
	flows *flows
	root  job.Key
	// waitsForStalled is set for a backfill or a rerun, which does not displace a flow
	// that only pauses keep open.
	waitsForStalled bool
}

func (r flowRoom) free() int {
	open := r.flows.open[r.root].len()
	room := 1 - open
	if j := r.flows.store.index.job(r.root); j != nil && j.def.Concurrent {
		room = maxOpenFlows - open
	}
	if room <= 0 && !r.waitsForStalled && r.stalled() != nil {
		return 1
	}
	return room
}

// stalled returns the oldest of the root's flows that only pauses keep open, or nil.
func (r flowRoom) stalled() *flow { return r.flows.oldestOpen(r.root, (*flow).isStalled) }

func (r flowRoom) describe(runs *Runs) trigger.Wait {
	f := r.flows.oldestOpen(r.root, (*flow).isOpen)
	if f == nil {
		return trigger.Wait{Kind: trigger.ForFlow, What: "another fire of its root"}
	}
	return flowProgress{f}.describe(runs)
}

func (flowRoom) delay() delay { return delayedByFlow }

func (r flowRoom) String() string { return r.root.String() }

// oldestOpen returns the oldest of a root's open flows that passes a test, or nil.
func (fs *flows) oldestOpen(root job.Key, test func(*flow) bool) (first *flow) {
	for f := range fs.open[root].all {
		if (first == nil || f.Number < first.Number) && test(f) {
			first = f
		}
	}
	return first
}

// flowProgress is the resource of waiting for any change in a flow. At each,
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
	room := flowRoom{fs, e.job.key, e.isBackground()}
	if room.free() > 0 {
		return nil
	}
	return room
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
	strict := flowRoom{fs, e.job.key, true}
	for fs.blocking(e) == nil && e.startsAfresh() && !e.runsAlone() && strict.free() <= 0 {
		fs.abandon(strict.stalled(), now)
	}
	return fs.blocking(e)
}

// abandon records as missed all that waits in a stalled flow.
func (fs *flows) abandon(f *flow, now series.Instant) {
	s := fs.store
	for _, e := range slices.SortedFunc(maps.Keys(f.entries), byKey) {
		if !e.extras.ExtraRun.Reopens {
			advance := e.drop(now)
			s.recordMiss(e, advance, miss{reason: "paused until the next flow was due", trouble: true}, now)
			s.moveCursor(e, advance.Next, now)
		}
	}
	fs.decideReady(now)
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
