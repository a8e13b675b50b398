package store

import (
	"maps"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A Fork is a copy of a store, to run ahead in time.
type Fork struct {
	*Store
	Now     series.Instant
	Reach   series.Instant // the time up to which it lacks no trigger
	Running []job.Run      // for it to adopt
}

// Fork copies the store. Of the triggers that are yet to come due it takes those
// before until, or the first most if that is fewer.
func (v *View) Fork(until series.Instant, most int) (_ *Fork, err error) {
	s := v.store
	if err := s.Queue.flushAll(v.yield); err != nil {
		return nil, err
	}
	fork, reach := &Fork{Store: New(new(event.Bus)), Now: v.now}, until
	s.pauses.copyBroadTo(&fork.pauses)
	maps.Copy(fork.locks.defined, s.locks.defined)
	fork.copyFlows(s)
	for fire := range s.Runs.All() {
		fork.Running = append(fork.Running, fire.Run())
	}

	pace := pacer{yield: v.yield}
	take := func(it item) bool {
		if it.entry.canFire() && it.entry.isTrigger() || it.entry.read().AwaitsEnd {
			fork.copyEntry(it.entry)
		}
		err = pace.next()
		return err == nil
	}
	tree := s.Queue.tree.Copy() // on write, so that it stays as it is while the view yields
	tree.Scan(func(it item) bool {
		if it.at > v.now && !it.entry.paused() {
			most--
		}
		if most < 0 {
			reach = min(reach, it.at)
		}
		return it.at < min(reach, lastTime) && most >= 0 && take(it)
	})
	if err == nil {
		tree.Ascend(item{at: lastTime}, take)
	}
	fork.counters, fork.Reach = s.counters, reach
	return fork, err
}

func (p *pauses) copyBroadTo(fork *pauses) {
	pauses := []*Pause{p.all}
	for _, g := range p.index.groups {
		pauses = append(pauses, g.pause, g.jobPause)
	}
	for _, pause := range pauses {
		if pause != nil {
			fork.setBroad(pause)
		}
	}
}

// copyFlows copies what must be of one moment: the flows, the extra runs, and the
// jobs that follow or are followed.
func (f *Fork) copyFlows(from *Store) {
	for _, open := range from.flows.byNumber {
		f.restoreFlow(open.Flow, open.graph, func(place int) *Turn { return &open.turns[place] })
	}
	for key, followers := range from.dependencies.followers {
		j := from.index.job(key)
		f.copyJob(j)
		for e := range j.entries() {
			f.copyEntry(e)
		}
		for e := range followers.all {
			f.copyEntry(e)
		}
	}
	for e := range from.extraRuns.all {
		f.copyEntry(e)
	}
}

func (f *Fork) copyJob(j *jobEntry) *jobEntry {
	if own := f.index.job(j.key); own != nil {
		return own
	}
	return f.restoreJob(j.key, j.def, j.progress(), f.Now)
}

func (f *Fork) copyEntry(e *triggerEntry) {
	if e.section == unlinked || f.index.trigger(e.key) != nil {
		return
	}
	progress := e.progress()
	if pause := e.pause(); pause != nil && !isBroad(pause.Target) {
		progress.Pause = pause // an extra run's may be that of a trigger which is left out
	}
	if c := e.read().calendar; c != nil {
		f.calendars.byName[e.def.Calendar] = c
	}
	f.restoreTrigger(e.key, e.def, int(e.sourceLine), f.copyJob(e.job), progress)
}

// FastForward moves a fork on to a later time, as if every fire before it had succeeded.
func (s *Store) FastForward(to series.Instant) {
	s.Settle(to)
	for e := range s.extraRuns.all {
		if e.backfill() != nil || s.flows.of(e) != nil {
			s.removeTrigger(e, to)
		}
	}
	s.flows = newFlows(s)
	s.fromEnd.giveSlots(to)
	for e := range s.index.entries() {
		for e.canFire() && e.due < to && !e.paused() {
			// Only by firing does a trigger use up its times.
			advance := e.fireAt(e.due)
			if e.def.Times == 0 {
				advance = e.drop(to - 1)
			}
			s.assumeSuccess(e.job, advance.Next.Previous)
			s.moveCursor(e, advance.Next, to)
		}
	}
}

// assumeSuccess has a job and its steps count as having succeeded for a slot, for the gates after them.
func (s *Store) assumeSuccess(j *jobEntry, slot series.Instant) {
	if len(s.dependencies.gated) == 0 {
		return
	}
	h := j.ensureHealth()
	h.SuccessSlot = max(h.SuccessSlot, slot)
	for step := range s.dependencies.steps[j.key].all {
		step.job.ensureHealth().SuccessSlot = h.SuccessSlot
	}
}
