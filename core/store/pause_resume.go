package store

import (
	"iter"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// longestPause keeps the end of a pause within what an Instant holds.
const longestPause = 100 * 365 * 24 * time.Hour

// An Effect says what a pause or a resume does. Package core documents its fields.
type Effect struct {
	Unchanged                          bool
	Triggers, StillPaused, Fires, Runs int
}

// Pause holds the triggers that target picks, for d or, if that is zero, until
// they are resumed. A pause of a group, or of everything, holds later triggers too.
func (s *Store) Pause(target job.Target, d time.Duration, now series.Instant) (Effect, error) {
	entries, err := s.index.selected(target)
	if err != nil {
		return Effect{}, err
	}
	pause := &Pause{Target: target, Since: now.Time(), User: s.Audit.Actor.User, Reason: s.Audit.Actor.Reason}
	if d > 0 {
		pause.Until = now.Add(min(d, longestPause)).Time()
	}
	effect := Effect{Unchanged: true}
	if isBroad(target) {
		old := s.pauses.broad(target)
		if pause.repeats(old) {
			pause = old
		}
		heldAgain := s.pauses.setBroad(pause)
		effect.Unchanged = pause.repeats(old) && !heldAgain
	} else {
		for e := range entries {
			if e.accepts(pause) {
				s.pauses.setOwn(e, pause)
				effect.Unchanged = false
			}
		}
	}
	effect.Triggers = s.countEntries(target, entries) - s.extraRuns.count(target)
	if !effect.Unchanged {
		subject := s.subjectOf(target)
		if d > 0 {
			subject.Detail = "for " + timetext.FormatDuration(d)
		}
		s.Audit.Record(Paused, subject, now)
		s.events.target(event.Paused, target, s.Audit.describe(subject.Detail), now)
	}
	return effect, nil
}

// accepts reports whether a pause of e or of its job is to become e's own. A job's
// does not hold a manual run, or cut short a pause that e has.
func (e *triggerEntry) accepts(pause *Pause) bool {
	own := e.read().Pause
	if pause.Target.Trigger != "" {
		return !pause.repeats(own)
	}
	return e.kind().pausable && (own == nil || pause.outlasts(own) || !own.outlasts(pause) && !pause.repeats(own))
}

// countEntries counts the entries that target picks, at once where they may be very many.
func (s *Store) countEntries(target job.Target, entries iter.Seq[*triggerEntry]) (n int) {
	switch {
	case target.All:
		return s.index.entryCount
	case target.Group != "":
		return s.index.groups[target.Group].entryCount
	}
	for range entries {
		n++
	}
	return n
}

// Resume lifts target's own pause and no other, except that a trigger or a job
// that is resumed by its key is also let out of its groups' pauses. If skip is
// set, the fires that the freed triggers owe are recorded as missed. A resume of
// everything also accepts a clock that was set back; see [View.ClockBehind].
func (s *Store) Resume(target job.Target, skip bool, now series.Instant) (Effect, error) {
	rewind := target == (job.Target{All: true}) && s.clockBehind(now) > 0
	if rewind {
		s.rewind(now)
	}
	subject := s.subjectOf(target)
	effect, err := s.resume(target, skip, now)
	effect.Unchanged = effect.Unchanged && !rewind
	skipped := skip && effect.Fires > 0
	if skipped {
		subject.Detail = "skipping what was missed"
	}
	if err == nil && (!effect.Unchanged || skipped) {
		s.Audit.Record(Resumed, subject, now)
	}
	return effect, err
}

func (s *Store) resume(target job.Target, skip bool, now series.Instant) (Effect, error) {
	entries, err := s.index.selected(target)
	if err != nil {
		return Effect{}, err
	}
	effect := Effect{Unchanged: s.pauses.broad(target) == nil}
	visit := func(e *triggerEntry, wasPaused bool) {
		stillPaused := e.paused()
		effect.count(e, wasPaused, stillPaused, now)
		if wasPaused && !stillPaused {
			e.noteResumed(now)
		}
		if skip && !stillPaused && e.hasMissed(wasPaused, now) {
			s.skip(e, e.drop(now), s.whyLate(e).reason+"; "+skippedOnRequest, now)
		}
	}
	if isBroad(target) {
		s.pauses.liftBroad(target, entries, visit)
	} else {
		for e := range entries {
			was := e.pause()
			s.pauses.setOwn(e, nil)
			s.pauses.setExempt(e, e.status == live && (e.group.pause != nil || e.job.group.jobPause != nil))
			effect.Unchanged = effect.Unchanged && e.pause() == was
			visit(e, was != nil)
		}
	}
	if skip {
		effect.Runs = 0
	}
	s.events.target(event.Resumed, target, s.Audit.describe(""), now)
	return effect, nil
}

// noteResumed has history blame the pause for the fires that e owes.
func (e *triggerEntry) noteResumed(now series.Instant) {
	if e.owes(now) {
		e.delay = max(e.delay, delayedByPause)
	}
}

// hasMissed reports whether e has fires that a pause has held back, that are too
// late, or that would run one after another. Extra runs and fires at boot are never missed, only late.
func (e *triggerEntry) hasMissed(wasPaused bool, now series.Instant) bool {
	if !e.owes(now) || e.status != live || !e.kind().misfires || e.atBoot() {
		return false
	}
	return wasPaused || now.Sub(e.due) > e.def.EffectiveMisfireThreshold() || e.catchesUp(now)
}

// catchesUp reports whether e owes several fires, and its policy drops none.
func (e *triggerEntry) catchesUp(now series.Instant) bool {
	advance := e.fireAt(now)
	return advance.Slot == e.cursor.Slot && advance.Missed == 0 && advance.Next.Slot != 0 && advance.Next.Slot <= now
}

// count adds e to the effect of a resume.
func (effect *Effect) count(e *triggerEntry, wasPaused, stillPaused bool, now series.Instant) {
	if !e.isTrigger() {
		return
	}
	effect.Triggers++
	if stillPaused {
		effect.StillPaused++
		return
	}
	if !e.hasMissed(wasPaused, now) {
		return
	}
	fires := e.drop(now).Missed
	effect.Fires += fires
	switch {
	case e.catchesUp(now):
		effect.Runs += fires
	case e.fireAt(now).Slot != 0:
		effect.Runs++
	}
}

// Owed returns what [Store.Resume] would do, and does nothing.
func (v *View) Owed(target job.Target) (effect Effect, err error) {
	pauses := &v.store.pauses
	entries, err := v.store.index.selected(target)
	if err != nil {
		return effect, err
	}
	pace := pacer{yield: v.yield}
	for e := range entries {
		stillPaused := pauses.all != nil
		if isBroad(target) {
			stillPaused = e.pauseBesides(pauses.broad(target)) != nil
		}
		effect.count(e, e.paused(), stillPaused, v.now)
		if err := pace.next(); err != nil {
			return Effect{}, err
		}
	}
	return effect, nil
}

// endPauses resumes what was paused for a time that is now up. It returns when
// to call it next, or 0.
func (s *Store) endPauses(now series.Instant) (next series.Instant) {
	for {
		end, ok := s.pauses.byEnd.Min()
		switch {
		case !ok:
			return 0
		case end.at > now:
			return end.at
		case isBroad(end.target):
			_, _ = s.resume(end.target, false, now) // it was valid when it was paused
		default: // unlike a resume by key, this leaves the groups' pauses in force
			e := s.index.trigger(end.target.Trigger)
			s.pauses.setOwn(e, nil)
			e.noteResumed(now)
			s.events.target(event.Resumed, end.target, "", now)
		}
	}
}
