// Package human reads and writes values the way people type and read them, and
// makes users' text safe to show.
package human

import (
	"strconv"
	"strings"
	"unicode"
)

// Clean makes text safe for one line of a terminal or a log: control characters
// become spaces or U+FFFD, so that no escape sequence survives.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// Count returns a number with its noun, such as "1 job" or "3 jobs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
