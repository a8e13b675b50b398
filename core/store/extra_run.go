package store

import (
	"iter"
	"math"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// An ExtraRun marks an entry of the queue as one run that no schedule calls for,
// such as a manual run, a retry or a step's turn. It holds what history is to say of that run.
type ExtraRun struct {
	Request
	Trigger   job.Key        `json:"trigger"`
	Scheduled series.Instant `json:"scheduled"`
	Attempts
	Run job.RunID `json:"run,omitzero"` // known from the start for a manual run
	// Detached is set if Trigger is not, or no longer, the one that fired.
	Detached bool `json:"detached,omitzero"`

	Flow job.RunID `json:"flow,omitzero"`
	Step bool      `json:"step,omitzero"` // it is the first attempt at a step's turn
	// Alone is set if it opens no flow, and decides nothing in the one that it is part of.
	Alone bool `json:"alone,omitzero"`
	// Reopens is set on a rerun until it has become its job's turn in Flow.
	Reopens  bool              `json:"reopens,omitzero"`
	Backfill *BackfillProgress `json:"backfill,omitzero"`
}

// A runKind is how the runs of one origin differ from the others.
type runKind struct {
	pausable  bool // pauses hold it
	hasParent bool // so does the pause of the trigger that it stands for
	misfires  bool // it follows a misfire policy if it is late
	newFire   bool // its fire is not in history yet, so dropping it counts as a miss
}

var (
	scheduledRun = runKind{pausable: true, misfires: true, newFire: true}
	stepRun      = runKind{pausable: true, hasParent: true, newFire: true}
	extraKinds   = map[job.Origin]runKind{
		job.Manual:   {newFire: true},
		job.Rerun:    {newFire: true},
		job.Backfill: {pausable: true, newFire: true},
		job.Retry:    {pausable: true, hasParent: true},
		job.Recovery: {pausable: true, hasParent: true},
	}
)

func (e *triggerEntry) isTrigger() bool { return e.extras == nil || e.extras.ExtraRun == nil }

func (e *triggerEntry) kind() runKind {
	switch {
	case e.isTrigger():
		return scheduledRun
	case e.extras.ExtraRun.Step:
		return stepRun
	}
	return extraKinds[e.extras.ExtraRun.Origin]
}

// original returns e itself if it is a trigger, or else the trigger whose fire it
// repeats, or nil if there is none any more.
func (e *triggerEntry) original() *triggerEntry {
	switch {
	case e.isTrigger():
		return e
	case e.extras.ExtraRun.Detached:
		return nil
	}
	return e.extras.parent
}

// extraRuns indexes the extra runs, and keeps each that has a parent linked to
// it: the trigger of its job that has the key of the one that fired.
type extraRuns struct {
	all       map[*triggerEntry]struct{}
	backfills map[*triggerEntry]struct{}
	byID      map[job.RunID]*triggerEntry
	byTrigger multimap[job.Key, *triggerEntry]

	index   *index
	queue   *Queue
	changes *changeLog
}

func newExtraRuns(x *index, q *Queue, changes *changeLog) extraRuns {
	return extraRuns{
		all: map[*triggerEntry]struct{}{}, byID: map[job.RunID]*triggerEntry{}, byTrigger: multimap[job.Key, *triggerEntry]{},
		backfills: map[*triggerEntry]struct{}{}, index: x, queue: q, changes: changes,
	}
}

// add takes note of any new entry: an extra run, or a trigger that may have some.
func (x *extraRuns) add(e *triggerEntry) {
	if e.isTrigger() {
		x.setParent(e, e)
		return
	}
	extra := e.extras.ExtraRun
	x.all[e] = struct{}{}
	x.setID(e, extra.Run)
	if extra.Backfill != nil {
		x.backfills[e] = struct{}{}
	}
	if !e.kind().hasParent {
		return
	}
	x.byTrigger.add(extra.Trigger, e)
	e.extras.parent = nil
	if parent := x.index.trigger(extra.Trigger); parent != nil && parent.job == e.job && parent.isTrigger() {
		e.extras.parent = parent
	}
}

// remove undoes add.
func (x *extraRuns) remove(e *triggerEntry) {
	if e.isTrigger() {
		x.setParent(e, nil)
		return
	}
	delete(x.all, e)
	delete(x.backfills, e)
	delete(x.byID, e.extras.ExtraRun.Run)
	x.byTrigger.remove(e.extras.ExtraRun.Trigger, e)
}

func (x *extraRuns) setID(e *triggerEntry, id job.RunID) {
	delete(x.byID, e.extras.ExtraRun.Run)
	e.extras.ExtraRun.Run = id
	if id != 0 {
		x.byID[id] = e
	}
}

// setParent links the extra runs of e to parent, which is e or nil.
func (x *extraRuns) setParent(e, parent *triggerEntry) {
	for child := range x.of(e) {
		child.extras.parent = parent
		x.queue.refile(child)
	}
}

// of yields the extra runs whose parent e is, or would be.
func (x *extraRuns) of(e *triggerEntry) iter.Seq[*triggerEntry] {
	return func(yield func(*triggerEntry) bool) {
		for child := range x.byTrigger[e.key].all {
			if child.job == e.job && !yield(child) {
				return
			}
		}
	}
}

// detach takes note that e's extra runs no longer stand for a fire of the trigger with its key.
func (x *extraRuns) detach(e *triggerEntry) {
	for child := range x.of(e) {
		child.extras.ExtraRun.Detached = true
		x.changes.progress(child.key)
	}
}

// count returns how many of them target picks.
func (x *extraRuns) count(target job.Target) (n int) {
	for e := range x.all {
		if target.Matches(e.job.key, e.key) {
			n++
		}
	}
	return n
}

// oneShot is the schedule of every extra run, so that they can share a definition.
// Their cursors say when they are due.
var oneShot = trigger.At(time.Unix(1, 0))

// addExtraRun queues a run of j, with the data and the priority of def. Its key is its
// trigger's, with the number of the run that gave rise to it.
func (s *Store) addExtraRun(j *jobEntry, extra *ExtraRun, number job.RunID, def trigger.Trigger, due, now series.Instant) *triggerEntry {
	key := extra.Trigger + "#" + job.Key(idKey(number))
	for s.anyTrigger(key) != nil {
		key += "'"
	}
	if extra.Origin == job.Backfill {
		def.Priority = new(math.MinInt32)
	}
	def.Schedule = oneShot
	e := &triggerEntry{key: key, def: s.interned.trigger(&def), job: j, cursor: series.Cursor{Slot: due}}
	e.write().ExtraRun = extra
	s.insertTrigger(e)
	s.requests.add(extra.ID, 1)
	s.events.trigger(event.TriggerAdded, e, now)
	return e
}
