package store

import (
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// Apply carries out all of a change, or none of it. It keeps the commands,
// requests, alerts and calendars that the definitions point to, which must not
// change afterwards.
func (s *Store) Apply(change *Change, now trigger.Instant) error {
	p := plan{store: s, now: now, steps: s.spareSteps[:0]}
	if err := p.check(change); err != nil {
		return err
	}

	// Jobs that lose a trigger go at the end, as the change may give them another.
	var bereft set[*jobEntry]
	for e := range p.goneTriggers.all() {
		s.removeTrigger(e, now)
		bereft.add(e.job)
	}
	for j := range p.goneJobs.all() {
		s.removeJob(j, now)
	}
	for _, j := range p.disowned {
		def := j.definition()
		def.Source.File, def.Source.Line = "", 0
		s.putJob(j.key, &def, now)
	}
	var changedCalendars map[string]bool
	if p.calendarsChanged {
		changedCalendars = s.setCalendars(p.calendars)
	}
	s.putDefinitions(change, p.steps, &bereft, now)
	for j := range bereft.all() {
		s.reviewJob(j, !p.jobs.has(j.key), now)
	}
	if len(changedCalendars) > 0 {
		for e := range s.entries() {
			if changedCalendars[e.def.Calendar] {
				s.reschedule(e, now)
				s.announce(event.TriggerChanged, e, now)
			}
		}
	}
	for name, text := range change.Notes {
		s.setNote(name, text)
	}
	clear(s.spareSteps[:])
	return nil
}

func (s *Store) putDefinitions(change *Change, steps []triggerStep, bereft *set[*jobEntry], now trigger.Instant) {
	put := make([]*jobEntry, 0, 1)
	for i := range change.Jobs {
		def := &change.Jobs[i]
		put = append(put, s.putJob(def.Key.Canonical(), def, now))
	}
	for i, step := range steps {
		def := &change.Triggers[i]
		if step.inPlace {
			s.updateTrigger(step.old, def, now)
			continue
		}
		j := s.job(def.Job.Canonical())
		s.addTrigger(def.Key.Canonical(), def, j, step.cursor, step.old, step.inherit, now)
		s.reviewJob(j, false, now)
		if step.old != nil {
			bereft.add(step.old.job)
		}
	}
	for _, j := range put {
		s.reviewJob(j, false, now)
	}
}

func (s *Store) setNote(name, text string) {
	if s.notes[name] == text {
		return
	}
	if s.notes[name] = text; text == "" {
		delete(s.notes, name)
	}
	s.outbox.noteChanged(name, text)
}
