package cron

import "math/bits"

// A set holds the values of a field, from 0 to 63.
type set uint64

// span returns the set of first to last.
func span(first, last int) set { return 1<<(last+1) - 1<<first }

func (s set) has(v int) bool { return s>>v&1 != 0 }
func (s set) len() int       { return bits.OnesCount64(uint64(s)) }
func (s set) first() int     { return bits.TrailingZeros64(uint64(s)) }
func (s set) last() int      { return bits.Len64(uint64(s)) - 1 }

// from returns the values that are at least v.
func (s set) from(v int) set { return s >> v << v }

// below counts the values under v.
func (s set) below(v int) int { return (s &^ s.from(v)).len() }

func (s set) values() []int {
	values := make([]int, 0, s.len())
	for ; s != 0; s &= s - 1 {
		values = append(values, s.first())
	}
	return values
}

// The years that an expression can match.
const (
	firstYear = 1970
	lastYear  = 2099
)

// A yearSet tells which years match, from firstYear on. Nil matches them all.
type yearSet [lastYear - firstYear + 1]bool

func (s *yearSet) has(year int) bool {
	return firstYear <= year && year <= lastYear && (s == nil || s[year-firstYear])
}
