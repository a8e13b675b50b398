package store

import (
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Apply carries out all of a change, or none of it.
func (s *Store) Apply(given *Change, now series.Instant) error {
	p := plan{store: s, now: now, files: newFileSet(given.Files)}
	if err := p.planReplacement(given); err != nil {
		return err
	}
	change := *given
	change.Triggers = given.withKeys(p.replaced, make([]trigger.Trigger, 0, 1))
	s.fileEdits += min(len(change.Files), 1)
	if p.replaced != nil || len(change.Files) == 0 && change.Existing != Declare {
		return p.apply(&change)
	}
	undo := s.renumber(change.Triggers, now)
	err := p.apply(&change)
	if err != nil {
		undo()
	}
	return err
}

func (p *plan) apply(change *Change) error {
	if err := p.check(change); err != nil {
		return err
	}
	plans := make([]triggerPlan, 0, 1)
	plans = slices.Grow(plans, len(change.Triggers))
	for i := range change.Triggers {
		planned, err := p.planTrigger(&change.Triggers[i], change.Existing)
		if err != nil {
			return err
		}
		plans = append(plans, planned)
	}
	roots, err := p.planDependencies(change, plans)
	if err != nil {
		return err
	}
	p.roots = roots
	p.audit(change, plans)
	p.carryOut(change, plans)
	return nil
}

func (p *plan) carryOut(change *Change, plans []triggerPlan) {
	s, now := p.store, p.now
	for j := range p.withWithdrawn.all() {
		s.withdrawn.putBack(j, now)
	}
	p.takeAway()
	if len(p.calendars)+len(p.locks)+len(change.Notes) > 0 {
		s.putCalendars(p.calendars, now)
		s.putLocks(p.locks)
		s.setNotes(change.Notes)
	}

	jobs := make([]*jobEntry, 0, 1)
	for i := range change.Jobs {
		jobs = append(jobs, s.putJob(change.Jobs[i].Key.Canonical(), &change.Jobs[i], now))
	}
	for i := range plans {
		s.putTrigger(plans[i].definition(&change.Triggers[i]), &plans[i], change.Existing == Declare, now)
	}
	for key, root := range p.roots {
		if e := s.index.trigger(key); e.read().Root != root {
			s.dependencies.setRoot(e, root)
			s.changes.progress(key)
		}
	}
	if len(p.calendars)+p.removedTriggers.size+p.withdrawnTriggers.size > 0 || slices.ContainsFunc(plans, triggerPlan.replaces) {
		s.Queue.recheck.gates = true
	}

	// Only now is it known which jobs are left with no trigger.
	for _, j := range jobs {
		s.updatePlaceholder(j)
		s.removeIfUnused(j, false, now)
	}
	for _, planned := range plans {
		if planned.old != nil && !planned.inPlace {
			p.afterRemoval(planned.old)
		}
	}
	for e := range p.removedTriggers.all() {
		p.afterRemoval(e)
	}
	for j := range p.withWithdrawn.all() {
		s.withdrawn.takeOut(j, now)
	}
}

// takeAway carries out the removals and the withdrawals.
func (p *plan) takeAway() {
	s, now := p.store, p.now
	for e := range p.removedTriggers.all() {
		switch {
		case e.status == removed: // an extra run, along with its trigger
		case p.triggers.has(e.key):
			s.discard(e, "the trigger was replaced", now)
		default:
			s.removeTrigger(e, now)
		}
	}
	for j := range p.removedJobs.all() {
		s.removeJob(j, now)
	}
	for _, j := range p.disowned {
		def := j.definition()
		def.Source = job.Source{}
		s.putJob(j.key, &def, now)
	}
	for e := range p.withdrawnTriggers.all() {
		s.withdrawn.markTrigger(e, now)
		p.withWithdrawn.add(e.job)
	}
	for j := range p.withdrawnJobs.all() {
		s.withdrawn.markJob(j, now)
		p.withWithdrawn.add(j)
	}
}

// afterRemoval removes what was kept only for e, which is gone.
func (p *plan) afterRemoval(e *triggerEntry) {
	p.store.removeIfUnused(e.job, !p.jobs.has(e.job.key), p.now)
	if fired := e.original(); fired != nil {
		p.store.retireIfSpent(fired, p.now)
	}
}

// putJob adds a job or replaces its definition. Its triggers, health and runs stay.
func (s *Store) putJob(key job.Key, given *job.Job, now series.Instant) *jobEntry {
	j, def := s.index.job(key), s.interned.job(given)
	switch {
	case j == nil:
		j = s.Runs.newJob(key)
		j.def = def
		s.insertJob(j, now)
	case !sameJob(j.def, def):
		s.redefineJob(j, def, now)
	case j.read().Withdrawn == 0:
		return j
	}
	s.withdrawn.unmarkJob(j)
	s.events.job(event.JobAdded, j, now)
	return j
}

func (s *Store) redefineJob(j *jobEntry, def *job.Job, now series.Instant) {
	if kept := j.read().Kept; len(kept) > 0 {
		j.extras.Kept = withoutRedefined(kept, j.def, def)
	}
	s.Queue.redefine(j, def)
	s.Runs.secrets.add(def)
	s.overdue.track(j, now)
	s.changes.job(j.key)
}

// putTrigger stores a trigger as planned.
func (s *Store) putTrigger(def *trigger.Trigger, planned *triggerPlan, declared bool, now series.Instant) {
	e := planned.old
	if planned.inPlace {
		s.withdrawn.unmarkTrigger(e, now)
		s.redefineTrigger(e, def, now)
	} else {
		e = s.addTrigger(def, planned, now)
		s.removeIfUnused(e.job, false, now)
	}
	if declared && !e.read().Declared {
		e.write().Declared = true
		s.changes.progress(e.key)
	}
}

func (s *Store) addTrigger(def *trigger.Trigger, planned *triggerPlan, now series.Instant) *triggerEntry {
	e := s.index.job(planned.job).newTrigger(planned.key, s.interned.trigger(def), def.Source.Line, planned.cursor)
	if e.cursor.Slot == 0 && !def.IsStep() {
		e.status = completed
	}
	if planned.pause != nil {
		e.write().Pause = planned.pause.copyFor(e.key)
	}
	if planned.inherit {
		e.inherit(planned.old, now)
	}
	if planned.old != nil {
		s.discard(planned.old, "the trigger was replaced", now)
	}
	s.insertTrigger(e)
	s.fromEnd.noteAdded(e)
	s.followPaused(e, planned.inherit && planned.old.def.Paused, now)
	s.events.trigger(event.TriggerAdded, e, now)
	if e.status == completed && def.Source.File == "" && isOneShot(def) && e.cursor.Previous < e.cursor.Origin {
		past := series.Advance{Missed: 1, FirstMissed: e.cursor.Origin}
		s.recordMiss(e, past, miss{reason: "its time had passed when it was added", trouble: true}, now)
	}
	return e
}

// inherit gives a new entry what outlasts an edit of old's timing.
func (e *triggerEntry) inherit(old *triggerEntry, now series.Instant) {
	if marks := old.extras; marks != nil {
		e.write().Marks = Marks{Pause: marks.Pause, Exempt: marks.Exempt, Declared: marks.Declared}
	}
	if e.def.Source.File != "" && !old.def.IsStep() {
		e.write().Former = old.formerTimings(now)
	}
}

// redefineTrigger gives e a definition with the same timing.
func (s *Store) redefineTrigger(e *triggerEntry, def *trigger.Trigger, now series.Instant) {
	old, excluded := e.def, e.read().calendar.exclusions()
	if e.isDefinedAs(def) && e.source() == def.Source {
		return
	}
	s.update(e, func() {
		s.dependencies.remove(e)
		s.calendars.removeUser(e)
		e.def, e.sourceLine = s.interned.trigger(def), int32(def.Source.Line)
		s.dependencies.add(e)
		s.calendars.addUser(e)
	})
	if old.Calendar != def.Calendar || old.Roll != def.Roll || old.Workday != def.Workday {
		s.followCalendar(e, old.Series(e.key, excluded), now)
	}
	s.followPaused(e, old.Paused, now)
	s.changes.trigger(e.key)
	s.events.trigger(event.TriggerAdded, e, now)
}

// followPaused pauses or resumes e if its definition now says otherwise than it did.
func (s *Store) followPaused(e *triggerEntry, was bool, now series.Instant) {
	switch {
	case e.def.Paused && !was:
		s.pauses.setOwn(e, &Pause{Since: now.Time(), Reason: "its definition says so"})
	case !e.def.Paused && was:
		s.pauses.setOwn(e, nil)
		e.noteResumed(now)
	}
}

func (s *Store) putLocks(changed map[string]*job.Lock) {
	for name, def := range changed {
		s.locks.put(name, def)
		s.changes.lock(name, def)
	}
}

func (s *Store) setNotes(notes map[string]string) {
	for name, text := range notes {
		switch text {
		case s.notes[name]:
			continue
		case "":
			delete(s.notes, name)
		default:
			s.notes[name] = text
		}
		s.changes.note(name, text)
	}
}
