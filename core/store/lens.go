package store

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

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
	pace := pacer{breathe: breathe}
	for e := range s.candidates(l) {
		if e.place > inTray && l.matches(e) {
			l.tree.Load(e.item())
		}
		if err := pace.step(); err != nil {
			return err
		}
	}
	return nil
}

// candidates yields as few entries as are known to include all that l matches,
// in order if they are many. The store may change between two steps.
func (s *Store) candidates(l *lens) iter.Seq[*entry] {
	source := s.queue.tree
	for _, wider := range s.lenses {
		covers := (wider.group == "" || wider.group == l.group) && strings.Contains(l.filter, wider.filter)
		if wider.built && covers && wider.tree.Len() < source.Len() {
			source = wider.tree
		}
	}
	if g := cmp.Or(s.groups[l.group], &group{}); l.group != "" && g.rows() < source.Len()/16 {
		return slices.Values(slices.AppendSeq(slices.Collect(g.entries()), maps.Values(g.byHand)))
	}
	return func(yield func(*entry) bool) {
		source.Copy().Scan(func(it item) bool { return yield(it.entry) }) // a copy on write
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
