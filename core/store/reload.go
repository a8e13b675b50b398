package store

import (
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// movesPerCommit is how many new line numbers are saved together.
const movesPerCommit = 512

// A Reload says which part of a change to files is not stored already. Finding that
// lets fires through, so an edit holds them up for as long as its own size calls
// for, and not its file's: for one job among 100,000, 0.6 s less.
type Reload struct {
	changed        map[*jobEntry]bool // nil if all of the change is to be applied
	jobs, triggers []int              // the places in the change of those that are changed or new
	moves          []move
	fileEdits      int // of the store, for as long as the comparison holds
}

// A move is a definition that is only on another line of its file.
type move struct {
	job     *jobEntry
	trigger *triggerEntry // nil if it is the job that has moved
	line    int
}

// Compare works out the reload that comes to the same as change.
func (v *View) Compare(change *Change) (*Reload, error) {
	if !change.onlyUpdates() {
		return new(Reload), nil
	}
	r, pace := &Reload{fileEdits: v.store.fileEdits}, pacer{yield: v.yield}
	c := comparison{
		store: v.store, files: newFileSet(change.Files),
		givenJobs: make(map[*jobEntry]bool, len(change.Jobs)), givenTriggers: make(map[*triggerEntry]bool, len(change.Triggers)),
		changed: map[*jobEntry]bool{},
	}
	jobs, owners := make([]*jobEntry, len(change.Jobs)), make([]*jobEntry, len(change.Triggers))
	for i := range max(len(jobs), len(owners)) { // side by side, as a job and its trigger mostly share a look-up
		if i < len(jobs) {
			jobs[i] = c.compareJob(&change.Jobs[i])
		}
		if i < len(owners) {
			owners[i] = c.compareTrigger(&change.Triggers[i])
		}
		if err := pace.next(); err != nil {
			return nil, err
		}
	}
	for j := range v.store.index.jobs() {
		c.markIfLeftOut(j)
		if err := pace.next(); err != nil {
			return nil, err
		}
	}
	delete(c.changed, nil)
	r.changed, r.jobs, r.triggers = c.changed, c.placesOfChanged(jobs), c.placesOfChanged(owners)
	r.moves = slices.DeleteFunc(c.moves, func(m move) bool { return c.changed[m.job] })
	return r, nil
}

// onlyUpdates reports whether a definition that is given as it is stored has no effect.
func (c *Change) onlyUpdates() bool {
	for i := range c.Triggers {
		if c.Triggers[i].Key == "" || c.Triggers[i].Job == "" { // it depends on the others
			return false
		}
	}
	return (c.Existing == Refuse || c.Existing == Update) && c.InPlaceOf == "" && len(c.RemoveJobs)+len(c.RemoveTriggers) == 0
}

// ApplyReload is [Store.Apply] for the change that r was made of, but for its moves.
func (s *Store) ApplyReload(r *Reload, change Change, now series.Instant) error {
	if r.changed != nil && r.fileEdits == s.fileEdits {
		change.Jobs, change.Triggers, change.only = atPlaces(change.Jobs, r.jobs), atPlaces(change.Triggers, r.triggers), r.changed
	} else {
		r.moves = nil
	}
	err := s.Apply(&change, now)
	r.fileEdits = s.fileEdits
	return err
}

// atPlaces returns the definitions at the given places, which are in order.
func atPlaces[T any](defs []T, places []int) []T {
	if len(places) == len(defs) {
		return defs
	}
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = defs[place]
	}
	return picked
}

// HasMoves reports whether [Store.MoveSome] has more to do.
func (r *Reload) HasMoves() bool { return len(r.moves) > 0 }

// MoveSome gives some definitions of an applied reload their new lines. A line that is
// added at the top of a file moves them all, and one commit of that would hold up fires.
func (s *Store) MoveSome(r *Reload) {
	if r.fileEdits != s.fileEdits { // a later change has had its say
		r.moves = nil
	}
	n := min(len(r.moves), movesPerCommit)
	for _, m := range r.moves[:n] {
		if m.trigger != nil {
			m.trigger.sourceLine = int32(m.line)
			s.changes.trigger(m.trigger.key)
			continue
		}
		def := *m.job.def
		def.Source.Line = m.line
		m.job.def = &def
		s.changes.job(m.job.key)
	}
	r.moves = r.moves[n:]
}

// A comparison finds the stored jobs that a change to files has an effect on. A job
// counts together with its triggers.
type comparison struct {
	store *Store
	files fileSet

	givenJobs     map[*jobEntry]bool
	givenTriggers map[*triggerEntry]bool
	changed       map[*jobEntry]bool
	moves         []move
}

// placesOfChanged takes the stored job of each definition, which is nil for a new one.
func (c *comparison) placesOfChanged(owners []*jobEntry) (places []int) {
	for i, j := range owners {
		if j == nil || c.changed[j] {
			places = append(places, i)
		}
	}
	return places
}

func (c *comparison) compareJob(def *job.Job) *jobEntry {
	j := c.store.index.job(def.Key.Canonical())
	switch {
	case j == nil || c.givenJobs[j] || !c.files[def.Source.File] || !j.isDefinedAs(def):
		c.changed[j] = true
	case j.def.Source.Line != def.Source.Line:
		c.moves = append(c.moves, move{job: j, line: def.Source.Line})
	}
	c.givenJobs[j] = true
	return j
}

func (c *comparison) compareTrigger(def *trigger.Trigger) *jobEntry {
	j, e := c.store.index.job(def.Job.Canonical()), c.store.index.trigger(def.Key.Canonical())
	switch {
	case e == nil:
		c.changed[j] = true
	case e.job != j || c.givenTriggers[e] || !c.files[def.Source.File] || !e.isDefinedAs(withFullKeys(def)):
		c.changed[j], c.changed[e.job] = true, true
	case e.source() != def.Source:
		c.moves = append(c.moves, move{j, e, def.Source.Line})
	}
	c.givenTriggers[e] = true
	return j
}

// withFullKeys returns def as it is stored if each bare name in After is of a job in its own group.
func withFullKeys(def *trigger.Trigger) *trigger.Trigger {
	if len(def.After) == 0 {
		return def
	}
	full := *def
	full.After = slices.Clone(def.After)
	for i, name := range full.After {
		if !strings.Contains(name, "/") {
			full.After[i] = job.NewKey(def.Job.Group(), name).String()
		}
	}
	return &full
}

// markIfLeftOut marks j if the files have defined more of it than the change gives.
func (c *comparison) markIfLeftOut(j *jobEntry) {
	for e := range j.entries() {
		if c.files[e.def.Source.File] && !c.givenTriggers[e] {
			c.changed[j] = true
		}
	}
	if !c.files[j.def.Source.File] || c.givenJobs[j] {
		return
	}
	c.changed[j] = true
	for follower := range c.store.dependencies.followers[j.key].all { // its name may now mean another job to them
		c.changed[follower.job] = true
	}
}
