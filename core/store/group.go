package store

import (
	"fmt"
	"iter"
	"maps"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A group indexes the jobs and the triggers whose keys start with its name.
type group struct {
	name     string
	members  map[job.Key]member
	triggers int
	byHand   map[job.Key]*entry // stand-in rows for the jobs with no trigger

	pause    *Pause // of its triggers
	jobPause *Pause // of its jobs' triggers
	listed   bool
}

// A member is the job and the trigger that have one key. Most keys have both.
type member struct {
	job     *jobEntry
	trigger *entry
}

func (g *group) rows() int { return g.triggers + len(g.byHand) }

// jobs and entries range over a map, so the store may change between two steps:
// whatever is there throughout is yielded once.
func (g *group) jobs() iter.Seq[*jobEntry] {
	return func(yield func(*jobEntry) bool) {
		for _, m := range g.members {
			if m.job != nil && !yield(m.job) {
				return
			}
		}
	}
}

func (g *group) entries() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, m := range g.members {
			if m.trigger != nil && !yield(m.trigger) {
				return
			}
		}
	}
}

// flatten yields, for each of outer, all that inner does.
func flatten[A, B any](outer iter.Seq[A], inner func(A) iter.Seq[B]) iter.Seq[B] {
	return func(yield func(B) bool) {
		for a := range outer {
			for b := range inner(a) {
				if !yield(b) {
					return
				}
			}
		}
	}
}

func (s *Store) jobs() iter.Seq[*jobEntry] { return flatten(maps.Values(s.groups), (*group).jobs) }

func (s *Store) entries() iter.Seq[*entry] { return flatten(maps.Values(s.groups), (*group).entries) }

// group returns the group of that name, new if need be. The caller must put
// something in it and call reviewGroup.
func (s *Store) group(name string) *group {
	g := s.groups[name]
	if g == nil {
		g = &group{name: name, members: map[job.Key]member{}, byHand: map[job.Key]*entry{}}
		s.groups[name] = g
	}
	return g
}

// reviewGroup lists, unlists or forgets g after a change to what it holds.
func (s *Store) reviewGroup(g *group) {
	if visible := g.rows() > 0 || g.pause != nil; visible != g.listed {
		if g.listed = visible; visible {
			s.listed.Set(g)
		} else {
			s.listed.Delete(g)
		}
	}
	if !g.listed && len(g.members) == 0 && g.jobPause == nil {
		delete(s.groups, g.name)
		s.last = lookup{}
	}
}

// A lookup is what a key stands for. The store remembers the last, as one
// operation mostly asks about one key many times.
type lookup struct {
	key   job.Key
	group *group // nil if there was none
	member
}

func (s *Store) member(key job.Key) member {
	if s.last.key != key {
		s.last = lookup{key: key, group: s.groups[key.Group()]}
		if s.last.group != nil {
			s.last.member = s.last.group.members[key]
		}
	}
	return s.last.member
}

// setMember makes key stand for m, and returns its group for the caller to review.
func (s *Store) setMember(key job.Key, m member) *group {
	if s.last.key != key || s.last.group == nil {
		s.last = lookup{key: key, group: s.group(key.Group())}
	}
	if s.last.member = m; m == (member{}) {
		delete(s.last.group.members, key)
	} else {
		s.last.group.members[key] = m
	}
	return s.last.group
}

func (s *Store) job(key job.Key) *jobEntry { return s.member(key).job }

func (s *Store) trigger(key job.Key) *entry { return s.member(key).trigger }

func (s *Store) findJob(key job.Key) (*jobEntry, error) {
	if j := s.job(key.Canonical()); j != nil {
		return j, nil
	}
	return nil, fmt.Errorf("job %q %w", key, ErrNotFound)
}

func (s *Store) findTrigger(key job.Key) (*entry, error) {
	if e := s.trigger(key.Canonical()); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("trigger %q %w", key, ErrNotFound)
}
