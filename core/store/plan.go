package store

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A plan is a [Change] that is being checked, with all that carrying it out
// needs, so that nothing can fail once the store is touched.
type plan struct {
	store *Store
	now   series.Instant
	files fileSet

	jobs, triggers smallSet[job.Key]    // the keys that the change defines
	calendars      map[string]*calendar // those that change; nil for one that goes
	locks          map[string]*job.Lock // likewise
	roots          map[job.Key]job.Key  // of the steps whose root may change

	removedJobs       smallSet[*jobEntry]
	removedTriggers   smallSet[*triggerEntry]
	replaced          *triggerEntry // that InPlaceOf names
	withdrawnJobs     smallSet[*jobEntry]
	withdrawnTriggers smallSet[*triggerEntry]
	disowned          []*jobEntry // no longer a file's, but in use
	// withWithdrawn are the jobs that the change touches, and that are withdrawn or have withdrawn triggers.
	withWithdrawn smallSet[*jobEntry]

	jobPauses map[*jobEntry]*Pause // caches pauseOfJob
}

// check makes the plan, apart from the [triggerPlan] of each trigger.
func (p *plan) check(change *Change) error {
	if !slices.Contains([]Existing{Refuse, Update, Declare, Replace}, change.Existing) {
		return fmt.Errorf("%w change: Existing must be empty, %q, %q or %q", job.ErrInvalid, Update, Declare, Replace)
	}
	if err := p.planCalendars(change); err != nil {
		return err
	}
	if err := p.planLocks(change); err != nil {
		return err
	}
	if err := p.checkDefinitions(change); err != nil {
		return err
	}
	if err := p.planRemovals(change); err != nil {
		return err
	}
	p.planWithdrawals(change)
	if err := p.planJobs(change); err != nil {
		return err
	}
	return p.checkCalendarsInUse()
}

func (p *plan) planReplacement(change *Change) (err error) {
	if change.InPlaceOf == "" {
		return nil
	}
	if len(change.Triggers) != 1 {
		return fmt.Errorf("%w change: InPlaceOf needs exactly one trigger", job.ErrInvalid)
	}
	key := job.Key(strings.Clone(string(change.InPlaceOf))) // sharing it would move every change to the heap
	p.replaced, err = p.store.index.findTrigger(key)
	if err != nil {
		return err
	}
	p.removedTriggers.add(p.replaced)
	return p.files.mayChange("trigger", p.replaced.key, p.replaced.source())
}

// withKeys returns the change's triggers with the keys that they leave out, in buffer if
// they leave out any. replaced is the trigger that InPlaceOf names, or nil.
func (c *Change) withKeys(replaced *triggerEntry, buffer []trigger.Trigger) []trigger.Trigger {
	complete := true
	for i := range c.Triggers {
		complete = complete && c.Triggers[i].Key != "" && c.Triggers[i].Job != ""
	}
	if complete {
		return c.Triggers
	}
	buffer = append(buffer, c.Triggers...)
	for i := range buffer {
		def := &buffer[i]
		switch {
		case replaced != nil:
			def.Key, def.Job = cmp.Or(def.Key, replaced.key), cmp.Or(def.Job, replaced.job.key)
		case len(c.Jobs) == 1:
			def.Key, def.Job = cmp.Or(def.Key, numberedKey(c.Jobs[0].Key, i)), cmp.Or(def.Job, c.Jobs[0].Key)
		}
	}
	return buffer
}

// checkDefinitions checks each job and trigger by itself, and collects the keys.
func (p *plan) checkDefinitions(change *Change) error {
	for i := range change.Jobs {
		def := &change.Jobs[i]
		if err := def.Validate(); err != nil {
			return at(def.Source, err)
		}
		first, twice := p.jobs.add(def.Key.Canonical())
		if twice {
			return definedTwice("job", def.Key, change.Jobs[first].Source, def.Source)
		}
	}
	for i := range change.Triggers {
		def := &change.Triggers[i]
		if err := cmp.Or(def.Validate(), def.Data.Validate()); err != nil {
			return at(def.Source, err)
		}
		first, twice := p.triggers.add(def.Key.Canonical())
		if twice {
			return definedTwice("trigger", def.Key, change.Triggers[first].Source, def.Source)
		}
	}
	return nil
}

func (p *plan) planRemovals(change *Change) error {
	for _, key := range change.RemoveTriggers {
		e, err := p.store.index.findTrigger(key)
		if err != nil {
			return err
		}
		if err := p.files.mayChange("trigger", e.key, e.source()); err != nil {
			return err
		}
		p.removedTriggers.add(e)
	}
	for _, key := range change.RemoveJobs {
		j, err := p.store.index.findJob(key)
		if err != nil {
			return err
		}
		if err := p.files.mayChange("job", j.key, j.def.Source); err != nil {
			return err
		}
		for e := range j.entries() {
			if err := p.files.mayChange("trigger", e.key, e.source()); err != nil {
				return err
			}
		}
		p.removedJobs.add(j)
	}
	return nil
}

// planWithdrawals finds what the listed files no longer define.
func (p *plan) planWithdrawals(change *Change) {
	switch {
	case change.only != nil:
		for j := range change.only {
			p.planWithdrawal(j)
		}
	case len(p.files) > 0:
		for j := range p.store.index.jobs() {
			p.planWithdrawal(j)
		}
	}
}

// planWithdrawal lets a job stay, as if added by hand, while a trigger from elsewhere uses it.
func (p *plan) planWithdrawal(j *jobEntry) {
	used := false
	for e := range j.entries() {
		switch {
		case p.takesAway(e):
		case !p.files[e.def.Source.File]:
			used = used || e.isTrigger()
		case !p.triggers.has(e.key):
			p.withdrawnTriggers.add(e)
		}
	}
	switch {
	case !p.files[j.def.Source.File] || p.jobs.has(j.key) || p.removedJobs.has(j):
	case used:
		p.disowned = append(p.disowned, j)
	default:
		p.withdrawnJobs.add(j)
	}
}

func (p *plan) planJobs(change *Change) error {
	for i := range change.Jobs {
		def := &change.Jobs[i]
		if j := p.store.withdrawn.jobs[def.Key.Canonical()]; j != nil {
			p.withWithdrawn.add(j)
		}
		old := p.store.index.job(def.Key.Canonical())
		if old == nil || p.removedJobs.has(old) {
			continue
		}
		if err := p.files.mayReplace("job", old.key, old.def.Source, def.Source, change.Existing); err != nil {
			return err
		}
		if change.Existing != Declare {
			continue
		}
		for e := range old.entries() {
			if e.read().Declared && !p.triggers.has(e.key) {
				p.removedTriggers.add(e)
			}
		}
	}
	return nil
}

// takesAway reports whether the change removes or withdraws e.
func (p *plan) takesAway(e *triggerEntry) bool {
	return p.removedTriggers.has(e) || p.removedJobs.has(e.job) || p.withdrawnTriggers.has(e)
}

// hasJob reports whether there will be a job of that key.
func (p *plan) hasJob(key job.Key) bool {
	if p.jobs.has(key) {
		return true
	}
	j := p.store.index.job(key)
	return j != nil && !p.removedJobs.has(j) && !p.withdrawnJobs.has(j)
}
