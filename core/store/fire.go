package store

import (
	"cmp"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// An Assign picks the node that is to run a job, and reserves a worker there.
type Assign func(*job.Job) (node string, ok bool)

// Fire fires what is still acquired, and appends the runs to start to fires. A
// trigger that is late follows its misfire policy, and one that lacks something
// waits for it. Each fire must be ended by [Store.Complete]. It is Quartz's
// triggersFired.
func (s *Store) Fire(now series.Instant, assign Assign, fires []*dispatch.Fire) []*dispatch.Fire {
	s.counters.Latest = max(s.counters.Latest, now)
	for _, e := range s.Queue.batch.entries {
		if !e.acquired {
			continue
		}
		fire := s.fire(e, assign, now)
		if fire != nil {
			fires = append(fires, fire)
		}
	}
	s.Queue.batch.reset()
	s.queueReady(now)
	return fires
}

// fire returns nil if e starts no run.
func (s *Store) fire(e *triggerEntry, assign Assign, now series.Instant) *dispatch.Fire {
	advance, ok := s.advanceOf(e, now)
	if !ok {
		return nil
	}
	if advance.Slot == 0 {
		s.recordMisfire(e, advance, now)
		s.moveCursor(e, advance.Next, now)
		return nil
	}
	lacking := s.lacks(e, now)
	if lacking != nil {
		s.Queue.wait(e, lacking...)
		return nil
	}
	if !s.Runs.capacity.admits(e.job.def) {
		s.Queue.wait(e, &s.Runs.capacity)
		return nil
	}
	node, assigned := assign(e.job.def)
	if !assigned {
		s.Queue.wait(e, nodeKindOf(e.job.def))
		return nil
	}
	s.recordMisfire(e, advance, now)
	fire := s.beginRun(e, advance, node, now)
	s.moveCursor(e, advance.Next, now)
	s.fromEnd.noteStart(e, fire, now)
	s.changes.run(fire.Run())
	return fire
}

// advanceOf returns what firing e comes to, or false if e has been put off.
func (s *Store) advanceOf(e *triggerEntry, now series.Instant) (advance series.Advance, ok bool) {
	if e.def.IsGated() {
		return s.gates.pass(e, now)
	}
	if e.isBackground() && e.due < now && s.Queue.holdsUpOthers(e, now) {
		s.update(e, func() { e.cursor.Slot = now }) // behind all that is due
		return advance, false
	}
	return e.fireAt(now), true
}

// lacks returns what e has to wait for before it looks for a node, or nil.
func (s *Store) lacks(e *triggerEntry, now series.Instant) []resource {
	flow := s.flows.admit(e, now)
	if flow != nil {
		return []resource{flow}
	}
	return s.locks.lacks(e)
}

// beginRun begins a run of e, which has not advanced yet.
func (s *Store) beginRun(e *triggerEntry, advance series.Advance, node string, now series.Instant) *dispatch.Fire {
	j, extra := e.job, e.read().ExtraRun
	fire := dispatch.Fire{
		Job: j.key, Trigger: e.key, Attempt: 1, Definition: j.def, Data: s.dataFor(e), Locks: j.def.Locks, Node: node,
		Scheduled: advance.Slot, Due: max(e.due, advance.Slot, e.read().GateOpened), Fired: now,
		Previous: e.cursor.Previous, Next: advance.Next.Slot,
	}
	if extra == nil {
		fire.ID = s.nextRunID()
	} else {
		if extra.Run == 0 {
			s.extraRuns.setID(e, s.nextRunID())
		}
		fire.ID, fire.Origin, fire.Attempt = extra.Run, extra.Origin, extra.Attempt
		fire.Trigger, fire.Scheduled = extra.Trigger, extra.Scheduled
		fire.Flow, fire.Request = extra.Flow, extra.ID
	}
	s.flows.begin(&fire, e)
	return &s.Runs.begin(&fire, j, e).Fire
}

// dataFor returns the data of e's next run.
func (s *Store) dataFor(e *triggerEntry) job.Data {
	var inherited job.Data
	if f := s.flows.of(e); f != nil && f.root() != e.job.key {
		inherited = f.Data
	}
	return job.Merge(inherited, e.job.def.Data, e.job.read().Kept, e.ownData())
}

// ownData returns the data that e adds to its job's.
func (e *triggerEntry) ownData() job.Data {
	if p := e.backfill(); p != nil {
		return p.slots.Source(p.Begun - 1).Data
	}
	return e.def.Data
}

// moveCursor moves e on to a later cursor, and retires it if that is the end.
func (s *Store) moveCursor(e *triggerEntry, next series.Cursor, now series.Instant) {
	s.update(e, func() { e.cursor, e.delay = next, notDelayed })
	s.retireIfSpent(e, now)
}

// Dispatch is to be called when fires are committed, before they go to the
// workers. It returns how many start: see [Store.CheckMisfire].
func (s *Store) Dispatch(fires []*dispatch.Fire, now series.Instant) (started int) {
	for _, fire := range fires {
		s.CheckMisfire(fire, now)
		if fire.Misfired {
			continue
		}
		run := s.Runs.of(fire)
		run.started = true
		started++
		s.events.Publish(func() event.Event { return runEvent(event.RunStarted, fire.Run(), run.entry, fire.Fired) })
		s.Outbox.pingStart(fire, run.job, run.entry)
	}
	return started
}

// CheckMisfire marks a fire that was held up on its way to a worker, if by now
// its trigger's misfire policy would drop it.
func (s *Store) CheckMisfire(fire *dispatch.Fire, now series.Instant) {
	e := s.Runs.of(fire).entry
	if fire.Misfired || e == nil || !e.kind().misfires {
		return
	}
	heldUp := now.Sub(fire.Fired) > e.def.EffectiveMisfireThreshold() || s.Outages.LastEnd() > fire.Fired
	if heldUp {
		unfired := series.Cursor{Origin: min(e.cursor.Origin, fire.Scheduled), Slot: fire.Scheduled, Previous: fire.Previous}
		fire.Misfired = e.series().Fire(unfired, now).Slot == 0
	}
}

// Adopt takes over a run that an earlier scheduler started and did not see end.
// Its job is blocked, as by any run, until [Store.Complete].
func (s *Store) Adopt(run *job.Run, now series.Instant) *dispatch.Fire {
	j := cmp.Or(s.anyJob(run.Job), s.Runs.removedJobs[run.Job])
	if j == nil {
		j = &jobEntry{key: run.Job, def: &job.Job{}}
		s.Runs.removedJobs[run.Job] = j
	}
	wasOut := s.withdrawn.putBack(j, now)
	if wasOut {
		defer s.withdrawn.takeOut(j, now)
	}
	started := series.InstantOf(run.Started)
	fire := dispatch.Fire{
		ID: run.ID, Job: run.Job, Trigger: run.Trigger, Origin: run.Origin, Attempt: run.Attempt, Definition: j.def,
		Scheduled: series.InstantOf(run.Scheduled), Due: started.Add(-run.Late), Fired: started,
		Data: run.Data, Locks: run.Locks, Flow: run.Flow, Request: run.Request, Node: run.Node,
	}
	active := s.Runs.begin(&fire, j, s.entryOf(run, j))
	active.started = true
	active.killed = s.Audit.has(Killed, runSubject(run.Job, run.ID))
	return &active.Fire
}

// entryOf returns the entry of j that set off run, or nil if that is gone.
func (s *Store) entryOf(run *job.Run, j *jobEntry) *triggerEntry {
	e := s.extraRuns.byID[run.ID]
	if e == nil && run.Origin == job.Scheduled {
		e = s.index.trigger(run.Trigger)
	}
	if e == nil || e.job != j || e.def.IsStep() {
		return nil
	}
	return e
}
