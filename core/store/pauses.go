package store

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A Pause is one reason why triggers do not fire. It is replaced, never changed.
type Pause struct {
	Target job.Target `json:"target"`
	Since  time.Time  `json:"since"`
	Until  time.Time  `json:"until,omitzero"` // zero if it lasts until resumed
	User   string     `json:"user,omitzero"`
	Reason string     `json:"reason,omitzero"`
}

func (p *Pause) outlasts(other *Pause) bool {
	return !other.Until.IsZero() && (p.Until.IsZero() || p.Until.After(other.Until))
}

// repeats reports whether setting p in place of old, which may be nil, changes nothing.
func (p *Pause) repeats(old *Pause) bool {
	return old != nil && old.Until.Equal(p.Until) && (p.Reason == "" || p.Reason == old.Reason)
}

// copyFor returns p, which may be nil, as the own pause of the trigger with that key.
func (p *Pause) copyFor(key job.Key) *Pause {
	if p == nil {
		return nil
	}
	own := *p
	own.Target = job.Target{Trigger: key}
	return &own
}

// isBroad reports whether target is a group or everything. Its pause is then stored once, and not on each trigger.
func isBroad(target job.Target) bool { return target.Trigger == "" && target.Job == "" }

func (e *triggerEntry) paused() bool { return e.pauseBesides(nil) != nil }

// pause returns the narrowest pause that holds e, or nil.
func (e *triggerEntry) pause() *Pause { return e.pauseBesides(nil) }

// pauseBesides is pause as if one broad pause were not there.
func (e *triggerEntry) pauseBesides(lifted *Pause) *Pause {
	marks := e.read()
	if marks.ExtraRun != nil && marks.Pause == nil {
		if !e.kind().pausable {
			return nil
		}
		if marks.parent != nil && !marks.Exempt {
			marks = marks.parent.read()
		}
	}
	g, jobs := e.group, e.job.group
	holds := func(p *Pause) bool { return p != nil && p != lifted && !e.overrides(p) }
	switch {
	case marks.Pause != nil:
		return marks.Pause
	case !marks.Exempt && holds(g.pause):
		return g.pause
	case !marks.Exempt && jobs != nil && holds(jobs.jobPause):
		return jobs.jobPause
	case holds(g.pauses.all):
		return g.pauses.all
	}
	return nil
}

// overrides reports whether e is a backfill that was asked for in spite of the pause.
func (e *triggerEntry) overrides(p *Pause) bool {
	b := e.backfill()
	return b != nil && series.InstantOf(p.Since) <= b.slots.Requested
}

// pauses sets and lifts the pauses, and keeps the queue in step with them.
type pauses struct {
	all *Pause
	// ends holds the end of each pause that has one, and byEnd orders those.
	ends  map[job.Target]*pauseEnd
	byEnd *btree.BTreeG[*pauseEnd]
	// exempt are the entries that were resumed inside a paused group.
	exempt map[*triggerEntry]struct{}
	// lingering are the paused groups whose entries may not have left the queue's first section yet.
	lingering map[job.Target]struct{}

	index     *index
	queue     *Queue
	extraRuns *extraRuns
	changes   *changeLog
}

type pauseEnd struct {
	at     series.Instant
	target job.Target
}

func (a *pauseEnd) before(b *pauseEnd) bool {
	return a.at < b.at || a.at == b.at && a.target.String() < b.target.String()
}

func newPauses(x *index, q *Queue, extras *extraRuns, changes *changeLog) pauses {
	return pauses{
		ends: map[job.Target]*pauseEnd{}, byEnd: newTree((*pauseEnd).before),
		exempt: map[*triggerEntry]struct{}{}, lingering: map[job.Target]struct{}{},
		index: x, queue: q, extraRuns: extras, changes: changes,
	}
}

// add takes note of the marks that a new entry comes with.
func (p *pauses) add(e *triggerEntry) {
	if e.extras == nil {
		return
	}
	p.setEnd(job.Target{Trigger: e.key}, e.extras.Pause)
	if e.extras.Exempt {
		p.exempt[e] = struct{}{}
	}
}

// remove undoes add.
func (p *pauses) remove(e *triggerEntry) {
	if e.extras != nil {
		p.setEnd(job.Target{Trigger: e.key}, nil)
		delete(p.exempt, e)
	}
}

// setOwn sets e's own pause to a copy of pause, or lifts it if that is nil.
func (p *pauses) setOwn(e *triggerEntry, pause *Pause) {
	if pause == nil && e.read().Pause == nil {
		return
	}
	e.write().Pause = pause.copyFor(e.key)
	p.setEnd(job.Target{Trigger: e.key}, pause)
	p.changed(e)
}

func (p *pauses) setExempt(e *triggerEntry, exempt bool) {
	if e.read().Exempt == exempt {
		return
	}
	e.write().Exempt = exempt
	if exempt {
		p.exempt[e] = struct{}{}
	} else {
		delete(p.exempt, e)
	}
	p.changed(e)
}

func (p *pauses) changed(e *triggerEntry) {
	p.changes.progress(e.key)
	p.queue.recheck.pauses = true
	p.refile(e)
}

// refile moves e, and the extra runs that its pause holds, to where they now belong.
func (p *pauses) refile(e *triggerEntry) {
	p.queue.refile(e)
	for child := range p.extraRuns.of(e) {
		p.queue.refile(child)
	}
}

// broad returns the pause of a group or of everything, or nil.
func (p *pauses) broad(target job.Target) *Pause {
	g := p.index.groups[target.Group+target.JobGroup]
	switch {
	case target.All:
		return p.all
	case g == nil:
		return nil
	case target.Group != "":
		return g.pause
	}
	return g.jobPause
}

// setBroad pauses a group or everything. Its entries move when they are in the
// way, or when someone looks. It reports whether that holds any exempt entry again.
func (p *pauses) setBroad(pause *Pause) (heldAgain bool) {
	target := pause.Target
	p.putBroad(target, pause)
	if !target.All {
		p.lingering[target] = struct{}{}
		for e := range p.exempt {
			if target.Matches(e.job.key, e.key) {
				p.setExempt(e, false)
				heldAgain = true
			}
		}
	}
	p.queue.releasePaused()
	p.queue.recheck.pauses = true
	return heldAgain
}

// liftBroad undoes setBroad. It calls visit on each entry that target picks, and
// says whether that was paused.
func (p *pauses) liftBroad(target job.Target, entries iter.Seq[*triggerEntry], visit func(e *triggerEntry, wasPaused bool)) {
	lifted := p.broad(target) != nil
	if lifted {
		p.putBroad(target, nil)
		delete(p.lingering, target)
	}
	for e := range entries {
		if e.section == held {
			p.queue.refile(e)
		}
		visit(e, lifted && (target.All || !e.read().Exempt))
	}
}

func (p *pauses) putBroad(target job.Target, pause *Pause) {
	p.setEnd(target, pause)
	p.changes.pause(target, pause)
	switch {
	case target.All:
		p.all = pause
	case target.Group != "":
		p.index.updateGroup(target.Group, func(g *group) { g.pause = pause })
	default:
		p.index.updateGroup(target.JobGroup, func(g *group) { g.jobPause = pause })
	}
}

func (p *pauses) setEnd(target job.Target, pause *Pause) {
	if old := p.ends[target]; old != nil {
		delete(p.ends, target)
		p.byEnd.Delete(old)
	}
	if pause != nil && !pause.Until.IsZero() {
		end := &pauseEnd{series.InstantOf(pause.Until), target}
		p.ends[target] = end
		p.byEnd.Set(end)
	}
}

// refileLingering moves the entries of the groups that were paused since the last look.
func (p *pauses) refileLingering(yield Yield) error {
	pace := pacer{yield: yield}
	for _, target := range slices.Collect(maps.Keys(p.lingering)) {
		entries, err := p.index.selected(target)
		if err != nil {
			return err
		}
		delete(p.lingering, target)
		for e := range entries {
			p.queue.refile(e)
			if err := pace.next(); err != nil {
				p.lingering[target] = struct{}{}
				return err
			}
		}
	}
	return nil
}
