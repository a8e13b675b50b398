package ui

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/internal/printable"
)

// clusterBreak, a zero-width space, makes Lip Gloss measure the characters on
// either side of it apart. [Renderer.Finish] takes it out again.
const clusterBreak = "\u200b"

func isPrintableASCII(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

// clean returns text without control characters, in a form that is as wide for
// Lip Gloss as for the terminal. Lip Gloss measures by grapheme cluster; a
// terminal that does not say so adds up the widths of the code points.
func (r *Renderer) clean(text string) string {
	text = printable.Line(text)
	first, _ := utf8.DecodeRuneInString(text)
	if unicode.Is(unicode.M, first) {
		text = "◌" + text // or the mark would combine with whatever is drawn before it
	}
	if r.Method == ansi.GraphemeWidth {
		return text
	}
	text = strings.Map(withoutEmojiMarks, text)
	if ansi.StringWidth(text) == ansi.StringWidthWc(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(cluster):]
		if width != ansi.StringWidthWc(cluster) {
			cluster = breakCluster(cluster)
		}
		out.WriteString(cluster)
	}
	return out.String()
}

// withoutEmojiMarks drops the joiner, the emoji selector and the skin tones.
// Terminals that do not say how they measure differ on how wide these make an emoji.
func withoutEmojiMarks(r rune) rune {
	if r == '\u200d' || r == '\ufe0f' || '\U0001f3fb' <= r && r <= '\U0001f3ff' {
		return -1
	}
	return r
}

// breakCluster separates the code points of a cluster that take room, such as a
// Devanagari consonant and its vowel sign.
func breakCluster(cluster string) string {
	var out strings.Builder
	for i, r := range cluster {
		if i > 0 && ansi.StringWidthWc(string(r)) > 0 {
			out.WriteString(clusterBreak)
		}
		out.WriteRune(r)
	}
	broken := out.String()
	if ansi.StringWidth(broken) != ansi.StringWidthWc(broken) {
		return string(utf8.RuneError) // half a flag, say, which has no agreed width
	}
	return broken
}

// Finish returns a whole screen as it is to be sent to the terminal.
func (r *Renderer) Finish(screen string) string {
	if r.Method == ansi.GraphemeWidth {
		return screen
	}
	return strings.ReplaceAll(screen, clusterBreak, "")
}
