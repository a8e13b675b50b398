package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// maxOpenFlows is how many flows a concurrent root may have open.
const maxOpenFlows = 100

// flows holds the flows that are open or that a rerun waits to reopen, and moves
// them on. A step's turn is an extra run, which is queued once it is decided.
type flows struct {
	store    *Store
	byNumber map[job.RunID]*flow
	open     multimap[job.Key, *flow] // by root

	// What [flows.decideReady] has yet to look at. It waits for the end of an
	// operation, when the store is whole.
	ready   []turnRef
	touched set[*flow]
}

type turnRef struct {
	flow  *flow
	place int
}

func newFlows(s *Store) flows {
	return flows{store: s, byNumber: map[job.RunID]*flow{}, open: multimap[job.Key, *flow]{}}
}

// insert adds a flow in which nothing is decided.
func (fs *flows) insert(fixed *Flow, g *graph) *flow {
	f := newFlow(fixed, g)
	fs.byNumber[f.Number] = f
	fs.open.add(f.root(), f)
	fs.store.requests.add(f.ID, len(f.turns))
	fs.store.changes.flow(f.Number, fixed)
	return f
}

func (fs *flows) setTurn(f *flow, place int, next Turn) {
	s, old, wasOpen := fs.store, f.turns[place], f.isOpen()
	s.requests.add(next.ID, count(next.Stage != final))
	s.requests.add(old.ID, -count(old.Stage != final))
	f.setTurn(place, next, func(follower int) { fs.ready = append(fs.ready, turnRef{f, follower}) })
	switch {
	case f.isOpen() && !wasOpen:
		fs.open.add(f.root(), f)
	case !f.isOpen():
		fs.open.remove(f.root(), f)
	}
	fs.touched.add(f)
	s.changes.turn(f.Number, place, &next)
}

// of returns the flow in which an extra run is a turn, or will be, or nil.
func (fs *flows) of(e *triggerEntry) *flow {
	extra := e.read().ExtraRun
	if extra == nil || extra.Alone {
		return nil
	}
	return fs.byNumber[extra.Flow]
}

func (fs *flows) addEntry(e *triggerEntry) {
	if f := fs.of(e); f != nil {
		f.entries[e] = struct{}{}
	}
}

func (fs *flows) removeEntry(e *triggerEntry) {
	if f := fs.of(e); f != nil {
		delete(f.entries, e)
		fs.touched.add(f)
	}
}

// startsAfresh reports whether e's run begins something new: it is no retry, no recovery and no turn in a flow.
func (e *triggerEntry) startsAfresh() bool {
	return e.kind().newFire && (e.isTrigger() || e.extras.ExtraRun.Flow == 0 || e.extras.ExtraRun.Alone)
}

func (e *triggerEntry) runsAlone() bool { return !e.isTrigger() && e.extras.ExtraRun.Alone }

// begin opens a flow, if fire is of a root and calls for one.
func (fs *flows) begin(fire *dispatch.Fire, e *triggerEntry) {
	d := &fs.store.dependencies
	if len(d.steps) == 0 || d.steps[fire.Job].len() == 0 || !e.startsAfresh() || e.runsAlone() {
		return
	}
	fire.Flow = fire.ID
	request := Request{fire.Origin, fire.Request}
	g := d.graph(fire.Job)
	f := fs.insert(&Flow{Number: fire.Flow, Scheduled: fire.Scheduled, Data: fire.Data, Steps: g.steps, Request: request}, g)
	fs.setTurn(f, 0, Turn{Stage: underway, Request: request})
	fs.announce(f, fire.Fired.Time())
}

// record takes note of a line of history that may be a turn's result, and says
// whether that is the last. e made the line, if that is known.
func (fs *flows) record(run *job.Run, e *triggerEntry, last bool) {
	f := fs.byNumber[run.Flow]
	if f == nil {
		return
	}
	place, ok := f.placeOf(run.Job, run.Trigger)
	alone := e != nil && e.runsAlone()
	turn := f.turns[place]
	switch {
	case !ok, alone && turn.Stage != final, !alone && turn.Stage != underway:
		return
	case last:
		turn.Stage = final
	}
	if !run.IsDroppedRetry() {
		turn.Outcome, turn.Cause = run.Outcome, Cause{run.Job, run.ID, run.Outcome}
	}
	fs.moveTurn(f, place, turn, run.Finished)
}

// maxSkippedNamed is how many of the steps that a failure stops its event names.
const maxSkippedNamed = 20

// skippedBecauseOf returns the steps that are or will be skipped because a run has finally
// ended badly, and whether there are more than that.
func (fs *flows) skippedBecauseOf(run *job.Run) (steps []job.Key, more bool) {
	f := fs.byNumber[run.Flow]
	if f == nil {
		return nil, false
	}
	from, ok := f.placeOf(run.Job, run.Trigger)
	needsSuccess := func(step *FlowStep) bool { return step.When != trigger.WhenDone && step.When != trigger.WhenFailed }
	for place := range f.reach(from, needsSuccess) {
		switch {
		case !ok || place == from || f.turns[place].Stage != undecided:
		case len(steps) == maxSkippedNamed:
			return steps, true
		default:
			steps = append(steps, f.Steps[place].Job)
		}
	}
	return steps, false
}

// decideReady decides the turns whose upstreams are final, wakes what waits for the
// flows that have moved, and forgets those that are over.
func (fs *flows) decideReady(now series.Instant) {
	if fs.touched.len() == 0 {
		return
	}
	for i := 0; i < len(fs.ready); i++ { //nolint:intrange // deciding a turn may make more ready
		f, place := fs.ready[i].flow, fs.ready[i].place
		if f.turns[place].Stage == undecided && f.blockers[place] == 0 {
			fs.decide(f, place, now)
		}
	}
	clear(fs.ready)
	fs.ready = fs.ready[:0]
	s := fs.store
	for f := range fs.touched.all {
		fs.wakeWaiters(f)
		s.fromEnd.noteEnd(s.index.job(f.root()), now, now)
		if !f.isOpen() && len(f.entries) == 0 {
			delete(fs.byNumber, f.Number)
			s.changes.forgetFlow(f.Number, len(f.turns))
		}
	}
	fs.touched = set[*flow]{}
}

func (fs *flows) wakeWaiters(f *flow) {
	q := &fs.store.Queue
	if len(q.lines[delayedByFlow]) == 0 {
		return
	}
	q.wakeAll(flowProgress{f})
	q.wake(flowRoom{fs, f.root(), false})
	q.wake(flowRoom{fs, f.root(), true})
}

// decide queues a step's turn, or records why it gets none.
func (fs *flows) decide(f *flow, place int, now series.Instant) {
	s, step, turn := fs.store, &f.Steps[place], f.turns[place]
	e := s.index.trigger(step.Trigger)
	if e != nil && (e.job.key != step.Job || !e.def.IsStep()) {
		e = nil
	}
	runs, cause := f.decide(place)
	if runs && e != nil && e.status == live {
		turn.Stage = underway
		fs.setTurn(f, place, turn)
		extra := &ExtraRun{
			Request: turn.Request, Trigger: e.key, Scheduled: f.Scheduled, Attempts: Attempts{Attempt: 1}, Flow: f.Number, Step: true,
		}
		s.addExtraRun(e.job, extra, f.Number, trigger.Trigger{Data: e.def.Data, Priority: e.def.Priority}, now, now)
		return
	}

	run := job.Run{
		Job: step.Job, Trigger: step.Trigger, Origin: turn.Origin, Outcome: job.Skipped,
		Scheduled: f.Scheduled.Time(), Flow: f.Number, Request: turn.ID, Data: f.Data,
	}
	switch {
	case !runs && step.When == trigger.WhenFailed:
		run.Reason, run.Cause = "nothing before it failed: "+cause.String(), cause.Run
	case !runs:
		run.Reason, run.Cause = cause.String(), cause.Run
	case e == nil:
		run.Reason = "it was removed"
	case e.status == inError:
		run.Outcome, run.Missed, run.Reason = job.Missed, 1, delayReasons[delayedByError]
	default:
		run.Reason = "its trigger is complete"
	}
	if e != nil {
		run.Data = job.Merge(f.Data, e.job.def.Data, e.job.read().Kept, e.def.Data)
	}
	s.recordNonRun(&run, s.index.job(step.Job), e, miss{trouble: run.Outcome == job.Missed}, now)
	if runs || cause.Run == 0 {
		cause = Cause{run.Job, run.ID, run.Outcome}
	}
	fs.moveTurn(f, place, Turn{Stage: final, Outcome: run.Outcome, Cause: cause, Request: turn.Request}, now.Time())
}

// OpenFlow returns the root of a flow, and whether that is open.
func (v *View) OpenFlow(number job.RunID) (root job.Key, open bool) {
	f := v.store.flows.byNumber[number]
	if f == nil || !f.isOpen() {
		return "", false
	}
	return f.root(), true
}

// OpenFlows returns up to limit of the flows that are open, oldest first.
func (v *View) OpenFlows(limit int) (open []*Flow) {
	members := func(flows set[*flow]) iter.Seq[*flow] { return flows.all }
	for f := range firstN(flatten(maps.Values(v.store.flows.open), members), limit) {
		open = append(open, f.Flow)
	}
	slices.SortFunc(open, func(a, b *Flow) int { return cmp.Compare(a.Number, b.Number) })
	return open
}
