package store

import (
	"iter"
	"sort"

	"github.com/tidwall/btree"
)

// A smallSet numbers its members in the order that they came. Most changes are
// about one job, so its first member costs no allocation.
type smallSet[T comparable] struct {
	size  int
	first T
	rest  []T
	index map[T]int // of rest
}

// add returns the member's number, and whether it was there before.
func (s *smallSet[T]) add(member T) (number int, present bool) {
	number, present = s.find(member)
	if present {
		return number, true
	}
	if s.size == 0 {
		s.first = member
	} else {
		if s.index == nil {
			s.index = map[T]int{}
		}
		s.rest = append(s.rest, member)
		s.index[member] = s.size
	}
	s.size++
	return s.size - 1, false
}

func (s *smallSet[T]) find(member T) (number int, present bool) {
	if s.size == 0 || member == s.first {
		return 0, s.size > 0
	}
	number, present = s.index[member]
	return number, present
}

func (s *smallSet[T]) has(member T) bool {
	_, present := s.find(member)
	return present
}

func (s *smallSet[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		if s.size == 0 || !yield(s.first) {
			return
		}
		for _, member := range s.rest {
			if !yield(member) {
				return
			}
		}
	}
}

// A set holds values that are not zero, in no order. Most have one member, which
// costs no map. The zero set is empty.
type set[T comparable] struct {
	one  T
	more map[T]struct{}
}

func (s *set[T]) add(member T) {
	var none T
	_, inMore := s.more[member]
	switch {
	case inMore || member == s.one:
	case s.one == none:
		s.one = member
	case s.more == nil:
		s.more = map[T]struct{}{member: {}}
	default:
		s.more[member] = struct{}{}
	}
}

func (s *set[T]) remove(member T) {
	var none T
	if member == s.one {
		s.one = none
	} else {
		delete(s.more, member)
	}
}

func (s set[T]) len() int {
	var none T
	return count(s.one != none) + len(s.more)
}

// all yields the members, which may be removed on the way.
func (s set[T]) all(yield func(T) bool) {
	var none T
	if s.one != none && !yield(s.one) || len(s.more) == 0 {
		return
	}
	for member := range s.more {
		if !yield(member) {
			return
		}
	}
}

// A multimap maps a key to a set that is not empty.
type multimap[K, V comparable] map[K]set[V]

func (m multimap[K, V]) add(key K, value V) {
	values := m[key]
	values.add(value)
	m[key] = values
}

func (m multimap[K, V]) remove(key K, value V) {
	values := m[key]
	values.remove(value)
	if values.len() == 0 {
		delete(m, key)
	} else {
		m[key] = values
	}
}

// count returns 1 for true and 0 for false.
func count(is bool) int {
	if is {
		return 1
	}
	return 0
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

func newTree[T any](less func(a, b T) bool) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
}

// rank returns how many items of t are ahead, given that those come first.
func rank[T any](t *btree.BTreeG[T], ahead func(T) bool) int {
	return sort.Search(t.Len(), func(i int) bool {
		item, _ := t.GetAt(i)
		return !ahead(item)
	})
}

// window returns up to limit items of t from offset, slid back where that reaches past the end.
func window[T any](t *btree.BTreeG[T], offset, limit int) (items []T, first int) {
	limit = min(max(limit, 0), t.Len())
	first = max(0, min(offset, t.Len()-limit))
	if limit == 0 {
		return nil, first
	}
	items = make([]T, 0, limit)
	pivot, _ := t.GetAt(first)
	t.Ascend(pivot, func(item T) bool {
		items = append(items, item)
		return len(items) < limit
	})
	return items, first
}

// firstN yields the first n of seq.
func firstN[T any](seq iter.Seq[T], n int) iter.Seq[T] {
	return func(yield func(T) bool) {
		left := n
		for value := range seq {
			if left <= 0 || !yield(value) {
				return
			}
			left--
		}
	}
}
