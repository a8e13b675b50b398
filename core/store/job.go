package store

import (
	"iter"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A jobEntry is a stored job. Like a [triggerEntry], it is kept small.
type jobEntry struct {
	key    job.Key
	def    *job.Job      // immutable and maybe shared: its key is empty
	group  *group        // nil while the job is not in the index
	first  *triggerEntry // most jobs have one trigger, and so need no map
	extras *jobExtras    // nil for most
	health *health       // nil until there is something to say
	newest *activeRun    // of its runs that are going; nil if there is none

	acquired bool // a trigger of it is
	// room is the memory of its first trigger. One allocation for both is quicker
	// to make, to collect and to bring into the cache.
	room triggerEntry
}

// jobExtras holds what few jobs have.
type jobExtras struct {
	JobMarks
	more        set[*triggerEntry] // its triggers besides the first
	errors      int                // how many of its triggers are in error
	placeholder *triggerEntry      // its row, while it has no trigger
}

// JobMarks are what is saved of a job besides its definition and its [Health].
type JobMarks struct {
	// RemoveWhenIdle is set once it has lost its last trigger, and only extra runs keep it.
	RemoveWhenIdle bool           `json:"doomed,omitzero"`
	Withdrawn      series.Instant `json:"withdrawn,omitzero"` // when its file stopped defining it
	Kept           job.Data       `json:"kept,omitempty"`     // replaced, never changed
	Crashes        Crashes        `json:"crashes,omitzero"`
}

var noJobExtras jobExtras

// read returns j's extras, which must not be changed.
func (j *jobEntry) read() *jobExtras {
	if j.extras == nil {
		return &noJobExtras
	}
	return j.extras
}

// write returns j's extras, to change.
func (j *jobEntry) write() *jobExtras {
	if j.extras == nil {
		j.extras = new(jobExtras)
	}
	return j.extras
}

// isDefinedAs reports whether j has that definition, on whatever line of its file.
func (j *jobEntry) isDefinedAs(def *job.Job) bool {
	moved := bareJob(def)
	moved.Source.Line = j.def.Source.Line
	return sameJob(j.def, &moved)
}

// definition returns a copy of the job as it was given.
func (j *jobEntry) definition() job.Job {
	def := j.def.Clone()
	def.Key = j.key
	return def
}

func (j *jobEntry) indexed() bool { return j.group != nil }

func (j *jobEntry) isRunning() bool { return j.newest != nil }

// blocked reports whether a run of j keeps another from starting.
func (j *jobEntry) blocked() bool { return j.isRunning() && !j.def.Concurrent }

// taken reports whether j is blocked, or will be once the acquired triggers fire.
func (j *jobEntry) taken() bool { return (j.isRunning() || j.acquired) && !j.def.Concurrent }

// entryCount counts j's triggers and extra runs.
func (j *jobEntry) entryCount() int {
	return count(j.first != nil) + j.read().more.len()
}

// hasTrigger reports whether j has an entry that is not an extra run.
func (j *jobEntry) hasTrigger() bool {
	for e := range j.entries() {
		if e.isTrigger() {
			return true
		}
	}
	return false
}

// entries yields j's triggers and extra runs. The one that it yields may be detached.
func (j *jobEntry) entries() iter.Seq[*triggerEntry] {
	return func(yield func(*triggerEntry) bool) {
		if j.first == nil || yield(j.first) {
			j.read().more.all(yield)
		}
	}
}

// newTrigger returns an entry for a trigger of j, which is not in the store yet.
func (j *jobEntry) newTrigger(key job.Key, def *trigger.Trigger, line int, cursor series.Cursor) *triggerEntry {
	e := &j.room
	if e.job != nil {
		e = new(triggerEntry)
	}
	if key == j.key {
		key = j.key // one copy of the text
	}
	e.key, e.def, e.sourceLine, e.job, e.cursor = key, def, int32(line), j, cursor
	return e
}

func (j *jobEntry) attach(e *triggerEntry) {
	if j.first == nil {
		j.first = e
	} else {
		j.write().more.add(e)
	}
}

func (j *jobEntry) detach(e *triggerEntry) {
	if j.first == e {
		j.first = nil
	} else {
		j.extras.more.remove(e)
	}
}
