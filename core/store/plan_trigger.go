package store

import (
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A triggerPlan is how to store one of a change's triggers.
type triggerPlan struct {
	key, job job.Key
	old      *triggerEntry    // the entry that has its key and is not removed first
	inPlace  bool             // old goes on, with the new definition
	inherit  bool             // the new entry takes over old's marks
	resolved *trigger.Trigger // if it follows other jobs, a copy with their full keys

	// For a new entry to start with.
	cursor series.Cursor
	pause  *Pause
}

// definition returns what to store for the given trigger.
func (planned *triggerPlan) definition(given *trigger.Trigger) *trigger.Trigger {
	if planned.resolved != nil {
		return planned.resolved
	}
	return given
}

func (p *plan) planTrigger(def *trigger.Trigger, existing Existing) (planned triggerPlan, err error) {
	planned.key, planned.job = def.Key.Canonical(), def.Job.Canonical()
	if !p.hasJob(planned.job) {
		return planned, at(def.Source, fmt.Errorf("trigger %s: job %q %w", planned.key, def.Job, ErrNotFound))
	}
	var exclusions trigger.Chain
	if def.Calendar != "" {
		c := p.calendar(def.Calendar)
		if c == nil {
			return planned, at(def.Source, fmt.Errorf("trigger %s: calendar %q %w", planned.key, def.Calendar, ErrNotFound))
		}
		exclusions = c.chain
	}
	holder := p.store.anyTrigger(planned.key)
	if holder != nil && !p.takesAway(holder) {
		planned.old = holder
		planned.inherit, err = p.planSuccession(holder, def, existing)
		planned.inPlace = planned.inherit && holder.job.key == planned.job && holder.def.SameTiming(def)
	}
	if err != nil || planned.inPlace {
		return planned, err
	}

	switch {
	case p.replaced != nil:
		planned.pause = p.replaced.read().Pause
	case planned.old == nil && (existing == Update || existing == Declare || def.Source.File != ""):
		planned.pause = p.pauseOfJob(p.store.index.job(planned.job))
	}
	if def.IsStep() {
		return planned, nil
	}
	planned.cursor = p.firstCursor(def, def.Series(planned.key, exclusions), holder, planned.inherit)
	if planned.cursor.Slot == 0 && def.Source.File == "" && existing != Declare {
		return planned, fmt.Errorf("trigger %s (%s) %w: none of its times lies ahead", planned.key, def.Schedule, ErrNeverFires)
	}
	return planned, nil
}

// planSuccession checks that def may take old's key, and reports whether it inherits from old.
func (p *plan) planSuccession(old *triggerEntry, def *trigger.Trigger, existing Existing) (inherit bool, err error) {
	switch {
	case !old.isTrigger():
		return false, fmt.Errorf("trigger %s %w, as a pending run", old.key, ErrExists)
	case old.read().Withdrawn != 0:
		p.withWithdrawn.add(old.job)
		return def.Source.File != "", nil
	}
	return existing != Replace, p.files.mayReplace("trigger", old.key, old.source(), def.Source, existing)
}

// firstCursor returns where a new trigger begins. old had its key, and may be nil.
func (p *plan) firstCursor(def *trigger.Trigger, slots series.Series, old *triggerEntry, inherit bool) series.Cursor {
	cursor := slots.Begin(p.now)
	if cursor.Slot == 0 && def.Source.File == "" && runsHoweverLate(def) {
		cursor = slots.Seek(cursor, cursor.Origin)
	}
	if old == nil {
		return cursor
	}
	former := old.formerTiming(def, p.now)
	switch {
	case former == nil || !inherit || def.Source.File == "":
	case former.Complete:
		cursor.Slot = 0
	default:
		cursor = slots.Seek(former.Cursor, max(former.Cursor.Slot, p.now))
	}
	// A slot that was fired under the old definition must not fire again.
	if old.cursor.Previous != 0 {
		cursor.Previous = min(old.cursor.Previous, max(p.now, p.store.counters.Latest)) // a skipped slot lies beyond
		if cursor.Slot != 0 && cursor.Slot <= cursor.Previous {
			cursor = slots.Seek(cursor, cursor.Slot)
		}
	}
	return cursor
}

// pauseOfJob returns a pause if all of j's triggers were paused by hand, so that
// an edit which renames or adds a trigger does not set a paused job going.
func (p *plan) pauseOfJob(j *jobEntry) *Pause {
	pause, known := p.jobPauses[j]
	if known || j == nil {
		return pause
	}
	for e := range j.entries() {
		own := e.read().Pause
		if !e.isTrigger() {
			continue
		}
		if own == nil || e.def.Paused {
			pause = nil
			break
		}
		if pause == nil || own.outlasts(pause) {
			pause = own
		}
	}
	if p.jobPauses == nil {
		p.jobPauses = map[*jobEntry]*Pause{}
	}
	p.jobPauses[j] = pause
	return pause
}

func (planned triggerPlan) replaces() bool { return planned.old != nil }

// runsHoweverLate reports whether def is a single fire that says itself that it is to run after a misfire.
func runsHoweverLate(def *trigger.Trigger) bool {
	policies := []trigger.Misfire{trigger.FireOnce, trigger.CatchUp, trigger.Ignore, trigger.FireNow}
	return isOneShot(def) && slices.Contains(policies, def.Misfire)
}

func isOneShot(def *trigger.Trigger) bool { return trigger.SpecOf(def.Schedule).At != "" }
