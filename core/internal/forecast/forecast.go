// Package forecast runs a store ahead under a simulated clock, so that what it
// foretells follows from the same rules as what happens.
package forecast

import (
	"cmp"
	"context"
	"iter"
	"math"
	"time"

	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A Run is a simulated run, or fires that are dropped.
type Run struct {
	Job, Trigger    job.Key
	Due, Start, End series.Instant
	Flow            job.RunID // 0 outside a flow
	Root            job.Key
	MovedBy         string // the calendar that has rolled its slot, if any
	MovedFrom       series.Instant
	Dropped         bool
	Wait            time.Duration // for a worker or a lock
	Busy            int           // workers in use once it has started
}

// A Simulation is the scheduler's loop, one fire at a time, with the sleeps left out.
type Simulation struct {
	// Workers is the size of the pool. The default is no limit.
	Workers int
	// Duration says how long a job's runs take. The default is no time.
	Duration func(job.Key) time.Duration

	store      *store.Store
	now, until series.Instant
	running    *btree.BTreeG[ending]
	// The pool was full throughout these times, and no later.
	fullFrom, fullUntil series.Instant
	freed               map[job.Key]series.Instant // when each job last stopped blocking its triggers
	history             []job.Run
}

type ending struct {
	at   series.Instant
	fire *dispatch.Fire
}

func (a ending) before(b ending) bool { return a.at < b.at || a.at == b.at && a.fire.ID < b.fire.ID }

// New returns a simulation from from, or now if that is later, to before until. It uses s up.
func New(s *store.Store, now, from, until series.Instant) *Simulation {
	if from > now {
		s.FastForward(from)
	}
	return &Simulation{
		Workers: math.MaxInt, Duration: func(job.Key) time.Duration { return 0 },
		store: s, now: max(now, from), until: until, freed: map[job.Key]series.Instant{},
		running: btree.NewBTreeGOptions(ending.before, btree.Options{NoLocks: true}),
	}
}

// Adopt adds a run that is going already. It is expected to end no sooner than now.
func (sim *Simulation) Adopt(run *job.Run, now series.Instant) Run {
	fire := sim.store.Adopt(run, now)
	end := max(fire.Fired.Add(sim.Duration(fire.Job)), now)
	sim.running.Set(ending{end, fire})
	root, _ := sim.store.View(now, nil).OpenFlow(fire.Flow)
	return Run{Job: fire.Job, Trigger: fire.Trigger, Due: fire.Due, Start: sim.now, End: end, Flow: fire.Flow, Root: root, Busy: sim.store.Runs.Count()}
}

// Ends reports whether a flow was over by the end of the simulation.
func (sim *Simulation) Ends(flow job.RunID) bool {
	_, open := sim.store.View(sim.now, nil).OpenFlow(flow)
	return !open
}

// Runs yields what happens, in order, until the end or until ctx is done.
func (sim *Simulation) Runs(ctx context.Context) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		for sim.now < sim.until && ctx.Err() == nil {
			slept := sim.sleep()
			if slept {
				continue
			}
			run, happened := sim.fire()
			if happened && !yield(run) {
				return
			}
		}
	}
}

// sleep moves the clock to when there is next something to do, and reports whether that is later.
func (sim *Simulation) sleep() bool {
	s := sim.store
	next := min(sim.endRuns(), cmp.Or(s.Settle(sim.now), sim.until))
	full := s.Runs.Count() >= sim.Workers
	if !full {
		next = min(next, cmp.Or(s.Queue.Head(sim.now, next), next))
	}
	if next <= sim.now {
		return false
	}
	if full {
		if sim.fullUntil != sim.now {
			sim.fullFrom = sim.now
		}
		sim.fullUntil = next
	}
	sim.now = next
	return true
}

// endRuns completes the runs whose time is up, and returns when the next one's is.
func (sim *Simulation) endRuns() series.Instant {
	for {
		first, ok := sim.running.Min()
		if !ok {
			return sim.until
		}
		if first.at > sim.now {
			return min(first.at, sim.until)
		}
		sim.running.PopMin()
		fire := first.fire
		if first.at > fire.Fired && !fire.Definition.Concurrent {
			sim.freed[fire.Job] = first.at
		}
		sim.store.Complete(&dispatch.Result{Fire: fire, Outcome: job.OK, Started: fire.Fired, Finished: first.at}, sim.now)
	}
}

func anyNode(*job.Job) (string, bool) { return "", true }

// fire fires the head of the queue, and reports whether that starts or drops anything.
func (sim *Simulation) fire() (run Run, happened bool) {
	s := sim.store
	s.Queue.Acquire(sim.now, sim.now, 1)
	_, due := s.Queue.Acquired()
	fires := s.Fire(sim.now, anyNode, make([]*dispatch.Fire, 0, 1))
	sim.history, _ = s.Drain(sim.history)

	run = Run{Due: due, Start: sim.now, Busy: s.Runs.Count()}
	last := len(sim.history) - 1
	switch {
	case len(fires) > 0:
		run.Job, run.Trigger = fires[0].Job, fires[0].Trigger
		run.Flow = fires[0].Flow
		run.MovedBy, run.MovedFrom = s.Moved(run.Trigger, fires[0].Scheduled)
		run.Root, _ = s.View(sim.now, nil).OpenFlow(run.Flow)
		run.End = sim.now.Add(sim.Duration(run.Job))
		sim.running.Set(ending{run.End, fires[0]})
	case last >= 0 && sim.history[last].Outcome == job.Missed:
		run.Job, run.Trigger, run.Dropped = sim.history[last].Job, sim.history[last].Trigger, true
	default:
		return run, false
	}
	run.Wait = sim.fullUntil.Sub(max(due, sim.fullFrom, sim.freed[run.Job]))
	if len(fires) > 0 && len(fires[0].Locks) > 0 {
		run.Wait = sim.now.Sub(max(fires[0].Due, sim.freed[run.Job]))
	}
	return run, true
}
