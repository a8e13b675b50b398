// Package printable keeps users' text from acting on a terminal or forging a line of a log.
package printable

import (
	"strings"
	"unicode"
)

// Line returns text as one harmless line. Tabs and line breaks become spaces, and
// other control characters U+FFFD, so that no escape sequence survives.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case ' ' <= r && r <= '~': // most text, which the tables would take far longer to pass
		case r == '\t' || r == '\n' || r == '\r':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
