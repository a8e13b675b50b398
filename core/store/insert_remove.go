package store

import (
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// insertJob makes a job known to the store's parts. It has no row until it gets a
// trigger or [Store.updatePlaceholder] is called.
func (s *Store) insertJob(j *jobEntry, now series.Instant) {
	s.index.addJob(j)
	s.Runs.secrets.add(j.def)
	s.overdue.track(j, now)
	s.attention.review(j)
	s.changes.job(j.key)
}

// extractJob undoes insertJob, and passes each of the job's entries to extract.
func (s *Store) extractJob(j *jobEntry, extract func(*triggerEntry), now series.Instant) {
	s.setPlaceholder(j, false)
	s.index.removeJob(j)
	for e := range j.entries() {
		extract(e)
	}
	s.overdue.track(j, now)
	s.attention.review(j)
	s.changes.job(j.key)
}

// insertTrigger makes an entry, whose key is free, known to the store's parts.
func (s *Store) insertTrigger(e *triggerEntry) {
	s.index.addTrigger(e)
	s.calendars.addUser(e)
	s.pauses.add(e)
	s.extraRuns.add(e)
	s.dependencies.add(e)
	s.flows.addEntry(e)
	s.fromEnd.add(e)
	s.Queue.add(e)
	s.attention.countError(e, 1)
	s.updatePlaceholder(e.job)
	s.changes.trigger(e.key)
}

// extractTrigger undoes insertTrigger.
func (s *Store) extractTrigger(e *triggerEntry) {
	s.attention.countError(e, -1)
	s.Queue.remove(e)
	s.fromEnd.remove(e)
	s.flows.removeEntry(e)
	s.dependencies.remove(e)
	s.extraRuns.remove(e)
	s.pauses.remove(e)
	s.calendars.removeUser(e)
	s.index.removeTrigger(e)
	s.updatePlaceholder(e.job)
	s.changes.trigger(e.key)
}

var placeholderDefinition trigger.Trigger

// updatePlaceholder sees to it that j has a row of its own if it has no other.
func (s *Store) updatePlaceholder(j *jobEntry) {
	s.setPlaceholder(j, j.indexed() && j.entryCount() == 0)
}

func (s *Store) setPlaceholder(j *jobEntry, wanted bool) {
	row := j.read().placeholder
	switch {
	case wanted && row == nil:
		row = &triggerEntry{key: j.key, def: &placeholderDefinition, group: j.group, job: j, status: placeholder}
		j.write().placeholder = row
		s.Queue.add(row)
		s.index.updateGroup(row.group.name, func(g *group) { g.placeholderCount++ })
	case !wanted && row != nil:
		j.extras.placeholder = nil
		s.Queue.remove(row)
		s.index.updateGroup(row.group.name, func(g *group) { g.placeholderCount-- })
	}
}

// removeJob removes j with its triggers. Its runs go on.
func (s *Store) removeJob(j *jobEntry, now series.Instant) {
	s.withdrawn.putBack(j, now)
	s.extractJob(j, func(e *triggerEntry) { s.removeTrigger(e, now) }, now)
	s.Runs.orphan(j)
	s.events.job(event.JobRemoved, j, now)
}

// removeIfUnused removes a job that has lost its last trigger, now or earlier,
// once its extra runs are over. A durable job stays, and so do a file's and one that others follow.
func (s *Store) removeIfUnused(j *jobEntry, lostTrigger bool, now series.Instant) {
	marked := j.read().RemoveWhenIdle
	if !j.indexed() || !lostTrigger && !marked {
		return
	}
	unused := s.expendable(j) && !j.hasTrigger()
	if unused && j.entryCount() == 0 {
		s.removeJob(j, now)
	} else if unused != marked {
		j.write().RemoveWhenIdle = unused
		s.changes.health(j.key)
	}
}

func (s *Store) expendable(j *jobEntry) bool {
	return !j.def.Durable && j.def.Source.File == "" && s.dependencies.followers[j.key].len() == 0
}

// removeTrigger removes e with the retries and recoveries that it has pending.
func (s *Store) removeTrigger(e *triggerEntry, now series.Instant) {
	for child := range s.extraRuns.of(e) {
		s.removeTrigger(child, now)
	}
	s.discard(e, "the trigger was removed", now)
	s.events.trigger(event.TriggerRemoved, e, now)
}

// discard ends e, and leaves its extra runs. What it owes goes on record as missed.
func (s *Store) discard(e *triggerEntry, reason string, now series.Instant) {
	s.recordOwed(e, reason, now)
	s.extraRuns.detach(e)
	s.extractTrigger(e)
	e.status = removed
	if extra := e.read().ExtraRun; extra != nil {
		s.requests.add(extra.ID, -1)
	}
	if e.backfill() != nil {
		s.changes.backfill(e.extras.ExtraRun.ID, nil)
	}
}

// retireIfSpent retires an entry that has no fire left, no run going and no retry to come.
func (s *Store) retireIfSpent(e *triggerEntry, now series.Instant) {
	if e.due != 0 || e.running > 0 || e.status != live || e.atBoot() || e.standsBy() {
		return
	}
	for child := range s.extraRuns.of(e) {
		if child.original() == e {
			return
		}
	}
	s.retire(e, now)
}

// retire removes e, or leaves it complete where its file or program would bring it back.
func (s *Store) retire(e *triggerEntry, now series.Instant) {
	j, fired := e.job, e.original()
	switch {
	case e.def.Source.File != "" || e.read().Declared:
		s.setComplete(e, now)
	case fired == e && s.expendable(j) && j.entryCount() == 1: // the commonest case needs no placeholder on the way
		s.removeJob(j, now)
	default:
		s.removeTrigger(e, now)
		s.removeIfUnused(j, fired == e, now)
		if fired != nil {
			s.retireIfSpent(fired, now)
		}
	}
}
