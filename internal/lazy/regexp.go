// Package lazy puts off work that most of belfry's processes never need.
package lazy

import (
	"regexp"
	"sync"
	"testing"
)

// Regexp returns a function that compiles expression at its first call. To compile
// all of ours at the start would cost every process a millisecond and most of a megabyte.
//
// A test compiles it at once, so that a bad one panics there and not for a user.
func Regexp(expression string) func() *regexp.Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	if testing.Testing() {
		compiled()
	}
	return compiled
}
