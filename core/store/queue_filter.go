package store

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// An index costs a little at every fire, so one that nobody uses is dropped.
	filterLife = 5 * time.Second
	maxFilters = 4
)

// A filterIndex is the part of the queue that a viewer has filtered for, kept up
// to date beside it, so that a filtered page costs no more than any other.
type filterIndex struct {
	group    string
	text     string // in lower case
	tree     *itemTree
	used     series.Instant
	builders int
	built    bool
}

func (f *filterIndex) matches(e *triggerEntry) bool {
	if f.group != "" && f.group != e.group.name {
		return false
	}
	return f.text == "" || f.matchesKey(e.key) || e.job.key != e.key && f.matchesKey(e.job.key)
}

func (f *filterIndex) matchesKey(key job.Key) bool {
	return strings.Contains(strings.ToLower(string(key)), f.text)
}

// covers reports whether f has all that other matches.
func (f *filterIndex) covers(other *filterIndex) bool {
	return f.built && (f.group == "" || f.group == other.group) && strings.Contains(other.text, f.text)
}

// build adds the candidates that match. Entries that move meanwhile add themselves.
func (f *filterIndex) build(candidates iter.Seq[*triggerEntry], yield Yield) error {
	f.builders++
	defer func() { f.builders-- }()
	pace := pacer{yield: yield}
	for e := range candidates {
		if e.section > pendingInsert && f.matches(e) {
			f.tree.Load(e.item())
		}
		if err := pace.next(); err != nil {
			return err
		}
	}
	f.built = true
	return nil
}

type filterIndexes []*filterIndex

func (all filterIndexes) insert(it item) {
	for _, f := range all {
		if f.matches(it.entry) {
			f.tree.Set(it)
		}
	}
}

func (all filterIndexes) delete(e *triggerEntry) {
	for _, f := range all {
		if f.matches(e) {
			f.tree.Delete(e.item())
		}
	}
}

// get returns the index for a group and a text, which may not be built yet.
func (all *filterIndexes) get(group, text string, now series.Instant) *filterIndex {
	text = strings.ToLower(text)
	for _, f := range *all {
		if f.group == group && f.text == text {
			f.used = now
			return f
		}
	}
	all.dropUnused(now, maxFilters-1)
	f := &filterIndex{group: group, text: text, tree: newTree(before), used: now}
	*all = append(*all, f)
	return f
}

// dropUnused forgets the indexes that are half built or out of use, and the least used past keep.
func (all *filterIndexes) dropUnused(now series.Instant, keep int) {
	slices.SortFunc(*all, func(a, b *filterIndex) int { return cmp.Compare(a.used, b.used) })
	excess := len(*all) - keep
	*all = slices.DeleteFunc(*all, func(f *filterIndex) bool {
		if f.builders > 0 || f.built && excess <= 0 && now.Sub(f.used).Abs() < filterLife {
			return false
		}
		excess--
		return true
	})
}

// filtered returns the rows of a group that match a text; either may be empty.
// members are the group's, if it exists.
func (q *Queue) filtered(name, text string, members *group, now series.Instant, yield Yield) (*itemTree, error) {
	if name == "" && text == "" {
		return q.tree, nil
	}
	f := q.filters.get(name, text, now)
	if f.built {
		return f.tree, nil
	}
	return f.tree, f.build(q.candidates(f, members), yield)
}

// candidates yields as few entries as are known to include all that f matches,
// in order if they are many. The store may change while it yields.
func (q *Queue) candidates(f *filterIndex, g *group) iter.Seq[*triggerEntry] {
	source := q.tree
	for _, wider := range q.filters {
		if wider.covers(f) && wider.tree.Len() < source.Len() {
			source = wider.tree
		}
	}
	var rows []*triggerEntry
	switch {
	case f.group == "" || g != nil && g.rows() >= source.Len()/16:
		return func(yield func(*triggerEntry) bool) {
			source.Copy().Scan(func(it item) bool { return yield(it.entry) }) // a copy on write
		}
	case g != nil:
		rows = slices.Collect(g.entries())
		for j := range g.jobs() {
			if row := j.read().placeholder; row != nil {
				rows = append(rows, row)
			}
		}
	}
	return slices.Values(rows)
}
