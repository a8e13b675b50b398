package store

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/tidwall/btree"

	"github.com/belfry-scheduler/belfry/core/job"
)

// The index finds jobs and triggers by key and by group. A group exists for as
// long as it has a member or a pause.
type index struct {
	groups map[string]*group
	listed *btree.BTreeG[*group] // the groups that viewers see, in order
	last   lastLookup
	pauses *pauses

	jobCount, entryCount int
}

// A group holds the jobs and the triggers whose keys start with its name.
type group struct {
	name    string
	members map[job.Key]member
	listed  bool

	entryCount, placeholderCount, unlistedCount int

	pause    *Pause  // of its triggers
	jobPause *Pause  // of its jobs' triggers
	pauses   *pauses // for the pause of everything
}

func (g *group) rows() int { return g.entryCount + g.placeholderCount }

// A member is the job and the trigger that have one key. Most keys have both.
type member struct {
	job     *jobEntry
	trigger *triggerEntry
}

func newIndex(p *pauses) index {
	byName := func(a, b *group) bool { return job.CompareGroups(a.name, b.name) < 0 }
	return index{groups: map[string]*group{}, listed: newTree(byName), pauses: p}
}

func (x *index) job(key job.Key) *jobEntry { return x.last.find(x, key).job }

func (x *index) trigger(key job.Key) *triggerEntry { return x.last.find(x, key).trigger }

// findJob is job for a key as a user gives it.
func (x *index) findJob(key job.Key) (*jobEntry, error) {
	j := x.job(key.Canonical())
	if j == nil {
		return nil, fmt.Errorf("job %q %w", key, ErrNotFound)
	}
	return j, nil
}

// findTrigger is trigger for a key as a user gives it.
func (x *index) findTrigger(key job.Key) (*triggerEntry, error) {
	e := x.trigger(key.Canonical())
	if e == nil {
		return nil, fmt.Errorf("trigger %q %w", key, ErrNotFound)
	}
	return e, nil
}

func (x *index) addJob(j *jobEntry) {
	j.group = x.last.store(x, j.key, member{j, x.trigger(j.key)})
	x.jobCount++
}

func (x *index) removeJob(j *jobEntry) {
	x.review(x.last.store(x, j.key, member{trigger: x.trigger(j.key)}))
	j.group = nil
	x.jobCount--
}

func (x *index) addTrigger(e *triggerEntry) {
	e.group = x.last.store(x, e.key, member{x.job(e.key), e})
	e.job.attach(e)
	x.entryCount++
	e.group.entryCount++
	x.review(e.group)
}

func (x *index) removeTrigger(e *triggerEntry) {
	x.last.store(x, e.key, member{job: x.job(e.key)})
	e.job.detach(e)
	x.entryCount--
	e.group.entryCount--
	x.review(e.group)
}

// updateGroup applies a change to a group, which need not exist.
func (x *index) updateGroup(name string, change func(*group)) {
	g := x.group(name)
	change(g)
	x.review(g)
}

// group returns the group of that name, new if need be.
func (x *index) group(name string) *group {
	g := x.groups[name]
	if g == nil {
		g = &group{name: name, members: map[job.Key]member{}, pauses: x.pauses}
		x.groups[name] = g
	}
	return g
}

// review lists, unlists or forgets g after a change to what it holds.
func (x *index) review(g *group) {
	visible := g.rows() > 0 || g.pause != nil
	if visible && !g.listed {
		x.listed.Set(g)
	} else if !visible && g.listed {
		x.listed.Delete(g)
	}
	g.listed = visible
	if !visible && len(g.members) == 0 && g.jobPause == nil {
		delete(x.groups, g.name)
		x.last = lastLookup{}
	}
}

// selected returns the triggers and extra runs that target picks.
func (x *index) selected(target job.Target) (iter.Seq[*triggerEntry], error) {
	if err := target.Validate(); err != nil {
		return nil, err
	}
	g := cmp.Or(x.groups[target.Group+target.JobGroup], &group{})
	switch {
	case target.Trigger != "":
		e, err := x.findTrigger(target.Trigger)
		return slices.Values([]*triggerEntry{e}), err
	case target.Job != "":
		j, err := x.findJob(target.Job)
		if err != nil {
			return nil, err
		}
		return j.entries(), nil
	case target.Group != "":
		return g.entries(), nil
	case target.JobGroup != "":
		return flatten(g.jobs(), (*jobEntry).entries), nil
	}
	return x.entries(), nil
}

// The store may change while these iterators yield:
// whatever is there throughout is yielded once.

func (x *index) jobs() iter.Seq[*jobEntry] { return flatten(maps.Values(x.groups), (*group).jobs) }

func (x *index) entries() iter.Seq[*triggerEntry] {
	return flatten(maps.Values(x.groups), (*group).entries)
}

func (g *group) jobs() iter.Seq[*jobEntry] {
	return func(yield func(*jobEntry) bool) {
		for _, m := range g.members {
			if m.job != nil && !yield(m.job) {
				return
			}
		}
	}
}

func (g *group) entries() iter.Seq[*triggerEntry] {
	return func(yield func(*triggerEntry) bool) {
		for _, m := range g.members {
			if m.trigger != nil && !yield(m.trigger) {
				return
			}
		}
	}
}

// A lastLookup caches what the index last found, as one operation mostly asks
// about one key many times. That saves a sixth of the time of adding a job.
type lastLookup struct {
	key    job.Key
	group  *group // nil if there was none
	member member
}

func (l *lastLookup) find(x *index, key job.Key) member {
	if l.key != key {
		*l = lastLookup{key: key, group: x.groups[key.Group()]}
		if l.group != nil {
			l.member = l.group.members[key]
		}
	}
	return l.member
}

// store makes key stand for m, and returns its group.
func (l *lastLookup) store(x *index, key job.Key, m member) *group {
	if l.key != key || l.group == nil {
		*l = lastLookup{key: key, group: x.group(key.Group())}
	}
	l.member = m
	if m == (member{}) {
		delete(l.group.members, key)
	} else {
		l.group.members[key] = m
	}
	return l.group
}
