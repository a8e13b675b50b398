package store

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// audit records what the plan is about to do: an entry for each job that it adds,
// edits or removes, each calendar and lock, and each file that any of those is from.
func (p *plan) audit(change *Change, plans []triggerPlan) {
	s, edits := p.store, editAudit{audit: &p.store.Audit, now: p.now}
	if s.Audit.Actor.User == "" {
		return
	}
	for _, jobs := range [...]*smallSet[*jobEntry]{&p.removedJobs, &p.withdrawnJobs} {
		for j := range jobs.all() {
			edits.record(Removed, Subject{Job: j.key}, j.def.Source)
			if !p.jobs.has(j.key) {
				edits.jobs.add(j.key)
			}
		}
	}
	for i := range change.Jobs {
		def := &change.Jobs[i]
		old := s.index.job(def.Key.Canonical())
		if old == nil || p.removedJobs.has(old) {
			edits.job(Added, def.Key.Canonical(), def.Source)
		} else if !old.isDefinedAs(def) {
			edits.job(Edited, old.key, def.Source)
		}
	}
	for i := range plans {
		def, old := plans[i].definition(&change.Triggers[i]), plans[i].old
		if !plans[i].inPlace || old.read().Withdrawn != 0 || !old.isDefinedAs(def) {
			edits.job(Edited, plans[i].job, def.Source)
		}
	}
	for _, entries := range [...]*smallSet[*triggerEntry]{&p.removedTriggers, &p.withdrawnTriggers} {
		for e := range entries.all() {
			if !edits.jobs.has(e.job.key) {
				edits.record(Removed, e.subject(), e.source())
			}
		}
	}
	p.auditNamed(&edits)
	for file := range edits.files.all() {
		s.Audit.Record(Reloaded, Subject{Name: file}, p.now)
	}
}

func (p *plan) auditNamed(edits *editAudit) {
	if len(p.calendars)+len(p.locks) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.calendars)) {
		var old, next trigger.Calendar
		if def := p.store.calendars.definition(name); def != nil {
			old = *def
		}
		if c := p.calendars[name]; c != nil {
			next = *c.def
		}
		source := cmp.Or(next.Source, old.Source)
		old.Source = next.Source
		if !reflect.DeepEqual(old, next) {
			edits.record(actionOf(old.Name != "", next.Name != ""), Subject{Name: "calendar " + name}, source)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.locks)) {
		old, next := cmp.Or(p.store.locks.defined[name], &job.Lock{}), cmp.Or(p.locks[name], &job.Lock{})
		if old.Slots != next.Slots {
			edits.record(actionOf(old.Slots > 0, next.Slots > 0), Subject{Name: "lock " + name}, cmp.Or(next.Source, old.Source))
		}
	}
}

func actionOf(was, is bool) Action {
	switch {
	case !was:
		return Added
	case !is:
		return Removed
	}
	return Edited
}

// An editAudit records one change's edits.
type editAudit struct {
	audit *Audit
	now   series.Instant
	jobs  smallSet[job.Key] // that have their entry
	files smallSet[string]
}

func (a *editAudit) job(action Action, key job.Key, source job.Source) {
	_, twice := a.jobs.add(key)
	if !twice {
		a.record(action, Subject{Job: key}, source)
	}
}

func (a *editAudit) record(action Action, subject Subject, source job.Source) {
	if source.File != "" {
		subject.Detail = source.File
		a.files.add(source.File)
	}
	a.audit.Record(action, subject, a.now)
}
