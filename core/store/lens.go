package store

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const (
	// stride is how many entries a long read visits between two breaths.
	stride = 512
	// A lens costs a little at every fire, so one that nobody looks through is dropped.
	lensLife  = 5 * time.Second
	maxLenses = 4
)

// A Breathe is called at intervals during a long read, for the caller to let
// others use the store. An error ends the read.
type Breathe func() error

type pacer struct {
	breathe Breathe
	steps   int
}

func (p *pacer) step() error {
	if p.steps++; p.steps%stride != 0 {
		return nil
	}
	return p.breathe()
}

// A lens is the part of the queue that a viewer has filtered for, kept up to
// date beside it, so that a filtered page costs no more than any other.
type lens struct {
	group    string
	filter   string // in lower case
	tree     *tree
	used     trigger.Instant
	builders int
	built    bool
}

func (l *lens) matches(e *entry) bool {
	if l.group != "" && l.group != e.group.name {
		return false
	}
	return l.filter == "" || strings.Contains(strings.ToLower(string(e.key)), l.filter) ||
		e.job.key != e.key && strings.Contains(strings.ToLower(string(e.job.key)), l.filter)
}

// focus returns the rows of a group that match a filter; either may be empty.
func (s *Store) focus(group, filter string, now trigger.Instant, breathe Breathe) (*tree, error) {
	if group == "" && filter == "" {
		return s.queue.tree, nil
	}
	filter = strings.ToLower(filter)
	i := slices.IndexFunc(s.lenses, func(l *lens) bool { return l.group == group && l.filter == filter })
	if i < 0 {
		s.dropLenses(now, maxLenses-1)
		i, s.lenses = len(s.lenses), append(s.lenses, &lens{group: group, filter: filter, tree: newTree()})
	}
	l := s.lenses[i]
	if l.used = now; l.built {
		return l.tree, nil
	}
	l.builders++
	err := s.build(l, breathe)
	l.builders--
	l.built = l.built || err == nil
	return l.tree, err
}

// build adds the entries that were there before l. Those that move meanwhile add themselves.
func (s *Store) build(l *lens, breathe Breathe) error {
	add := func(e *entry) {
		if l.matches(e) {
			l.tree.Load(e.item())
		}
	}
	g := s.groups[l.group]
	switch {
	case l.group != "" && g == nil:
		return nil
	case l.group != "" && g.rows() < s.queue.tree.Len()/16:
		pace := pacer{breathe: breathe}
		for _, members := range [...]map[job.Key]*entry{g.triggers, g.byHand} {
			for _, e := range members {
				add(e)
				if err := pace.step(); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return sweep(s.source(l), add, breathe)
}

// source returns the smallest tree that is known to hold all that l matches.
func (s *Store) source(l *lens) *lens {
	source := &lens{tree: s.queue.tree}
	for _, wider := range s.lenses {
		if wider.built && (wider.group == "" || wider.group == l.group) && strings.Contains(l.filter, wider.filter) &&
			wider.tree.Len() < source.tree.Len() {
			source = wider
		}
	}
	return source
}

// sweep visits what is in source, in order and a stride at a time. An entry
// that moves meanwhile may be visited twice or not at all.
func sweep(source *lens, visit func(*entry), breathe Breathe) error {
	source.builders++
	defer func() { source.builders-- }()
	pivot := item{at: -1}
	for {
		seen := 0
		source.tree.Ascend(pivot, func(it item) bool {
			if seen++; seen <= stride {
				visit(it.entry)
				return true
			}
			// The pivot is a copy, which stays where it is whatever becomes of the entry.
			pivot = item{it.at, new(*it.entry)}
			pivot.entry.job = new(*it.entry.job)
			return false
		})
		if seen <= stride {
			return nil
		}
		if err := breathe(); err != nil {
			return err
		}
	}
}

// dropLenses forgets the lenses that are half built or out of use, and the least used past keep.
func (s *Store) dropLenses(now trigger.Instant, keep int) {
	slices.SortFunc(s.lenses, func(a, b *lens) int { return cmp.Compare(a.used, b.used) })
	excess := len(s.lenses) - keep
	s.lenses = slices.DeleteFunc(s.lenses, func(l *lens) bool {
		if l.builders > 0 || l.built && excess <= 0 && now.Sub(l.used).Abs() < lensLife {
			return false
		}
		excess--
		return true
	})
}

// tidy parks what lingers in the queue of the groups that were paused since the last look.
func (s *Store) tidy(breathe Breathe) error {
	pace := pacer{breathe: breathe}
	for _, target := range slices.Collect(maps.Keys(s.pauses.untidy)) {
		entries, err := s.picked(target)
		if err != nil {
			return err
		}
		delete(s.pauses.untidy, target)
		for e := range entries {
			if e.place == queued {
				s.refile(e)
			}
			if err := pace.step(); err != nil {
				s.pauses.untidy[target] = struct{}{}
				return err
			}
		}
	}
	return nil
}
