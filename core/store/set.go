package store

import (
	"iter"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A set numbers its members in the order that they came. Most changes are about
// one job, so its first member costs no allocation.
type set[T comparable] struct {
	size  int
	first T
	rest  []T
	index map[T]int // of rest
}

type keySet = set[job.Key]

// add returns the member's number, and whether it was there before.
func (s *set[T]) add(member T) (number int, present bool) {
	if number, present = s.find(member); present {
		return number, true
	}
	if s.size == 0 {
		s.first = member
	} else {
		if s.index == nil {
			s.index = map[T]int{}
		}
		s.rest, s.index[member] = append(s.rest, member), s.size
	}
	s.size++
	return s.size - 1, false
}

func (s *set[T]) find(member T) (number int, present bool) {
	if s.size == 0 || member == s.first {
		return 0, s.size > 0
	}
	number, present = s.index[member]
	return number, present
}

func (s *set[T]) has(member T) bool {
	_, present := s.find(member)
	return present
}

func (s *set[T]) all() iter.Seq[T] {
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
