package store

import (
	"cmp"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A triggerEntry is a stored trigger, or an extra run. There may be millions, so
// it is kept small. Change what orders the queue only through [Queue.update].
type triggerEntry struct {
	key    job.Key
	def    *trigger.Trigger // immutable and maybe shared: it lacks its keys and its line
	group  *group
	job    *jobEntry
	cursor series.Cursor
	due    series.Instant // the cursor's slot plus jitter; 0 if there is none
	extras *triggerExtras // nil for most

	sourceLine int32
	running    int32
	status     status
	section    section
	delay      delay
	acquired   bool
}

// triggerExtras holds what few triggers have.
type triggerExtras struct {
	Marks
	calendar *calendar
	parent   *triggerEntry // of an extra run: the trigger whose pause holds it
	lines    []*line       // that it waits in
	gateAt   int           // see [gates.closedBy]
	starved  *line         // that it has waited in for too long
}

// Marks are what is saved of a trigger besides its definition and its cursor.
type Marks struct {
	Failure    string         `json:"failure,omitzero"`     // set while it is in error
	Pause      *Pause         `json:"pause,omitzero"`       // its own
	Exempt     bool           `json:"exempt,omitzero"`      // it was resumed inside a paused group
	Declared   bool           `json:"declared,omitzero"`    // see [Declare]
	Withdrawn  series.Instant `json:"withdrawn,omitzero"`   // when its file stopped defining it
	Root       job.Key        `json:"root,omitzero"`        // of a step
	GateOpened series.Instant `json:"gate_opened,omitzero"` // when a success last let a due fire on
	MovedDone  series.Instant `json:"moved_done,omitzero"`  // the later slot to which an edit moved a fire that had run
	AwaitsEnd  bool           `json:"awaits_end,omitzero"`  // see [fromEndTimer]
	Former     []FormerTiming `json:"former,omitempty"`
	ExtraRun   *ExtraRun      `json:"repeat,omitzero"` // set if it is no trigger, but one run
}

var noTriggerExtras triggerExtras

// read returns e's extras, which must not be changed.
func (e *triggerEntry) read() *triggerExtras {
	if e.extras == nil {
		return &noTriggerExtras
	}
	return e.extras
}

// write returns e's extras, to change.
func (e *triggerEntry) write() *triggerExtras {
	if e.extras == nil {
		e.extras = new(triggerExtras)
	}
	return e.extras
}

// A status is the part of a trigger's state that is not derived.
type status uint8

const (
	live status = iota
	completed
	inError
	placeholder // not a trigger: the row of a job that has none
	removed
)

// state never returns [trigger.Executing], which only viewers tell from the rest.
func (e *triggerEntry) state() trigger.State {
	paused, blocked := e.paused(), e.job.blocked()
	switch {
	case e.status == inError:
		return trigger.Error
	case e.status == completed || e.status == removed:
		return trigger.Complete
	case paused && blocked:
		return trigger.PausedBlocked
	case paused:
		return trigger.Paused
	case blocked:
		return trigger.Blocked
	case e.acquired:
		return trigger.Acquired
	}
	return trigger.Waiting
}

// definition returns a copy of the trigger as it was given.
func (e *triggerEntry) definition() trigger.Trigger {
	def := cloneTrigger(*e.def)
	def.Key, def.Job, def.Source = e.key, e.job.key, e.source()
	if !e.isTrigger() {
		def.Schedule = trigger.At(cmp.Or(e.due, e.extras.ExtraRun.Scheduled).Time())
	}
	return def
}

// isDefinedAs reports whether e has that definition, on whatever line of its file.
func (e *triggerEntry) isDefinedAs(def *trigger.Trigger) bool { return sameTrigger(e.def, def) }

func (e *triggerEntry) source() job.Source {
	return job.Source{File: e.def.Source.File, Line: int(e.sourceLine)}
}

// canFire reports whether e has a fire ahead of it, paused or not.
func (e *triggerEntry) canFire() bool { return e.status == live && e.due != 0 }

// owes reports whether a fire of e has come due.
func (e *triggerEntry) owes(now series.Instant) bool {
	return (e.status == live || e.status == inError) && e.due != 0 && e.due <= now
}

// standsBy reports whether e has no time of its own, and is set off by other runs.
func (e *triggerEntry) standsBy() bool {
	return e.status == live && e.due == 0 && (e.def.IsStep() || e.backfill() != nil || e.read().AwaitsEnd)
}

// nextDue returns when the cursor's slot is due, or 0 if there is none.
func (e *triggerEntry) nextDue() series.Instant {
	if e.def.Jitter == 0 {
		return e.cursor.Slot
	}
	return e.series().Due(e.cursor)
}

func (e *triggerEntry) atBoot() bool { return e.def.Schedule == trigger.AtBoot() }

func (e *triggerEntry) series() series.Series {
	return e.def.Series(e.key, e.read().calendar.exclusions())
}

// fireAt returns what firing e now would come to.
func (e *triggerEntry) fireAt(now series.Instant) series.Advance {
	if !e.kind().misfires {
		return series.Advance{Slot: e.cursor.Slot}
	}
	return e.series().Fire(e.cursor, now)
}

// drop returns what dropping all that e owes comes to.
func (e *triggerEntry) drop(now series.Instant) series.Advance {
	if !e.isTrigger() {
		return series.Advance{Missed: 1, FirstMissed: e.cursor.Slot}
	}
	return e.series().Drop(e.cursor, now)
}

// dropOne is drop for at least one slot, due or not.
func (e *triggerEntry) dropOne(now series.Instant) series.Advance {
	advance := e.drop(now)
	if advance.Missed == 0 {
		return e.series().SkipNext(e.cursor)
	}
	return advance
}

func byKey(a, b *triggerEntry) int { return a.key.Compare(b.key) }
