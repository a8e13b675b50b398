package human

import (
	"fmt"
	"strings"
)

// DidYouMean returns a clause to end a message with, which names the known word
// that word is most likely a slip for, or "" if none is near.
func DidYouMean(word string, known []string) string {
	if meant := nearest(word, known); meant != "" {
		return fmt.Sprintf("; did you mean %q?", meant)
	}
	return ""
}

// nearest forgives letter case, and an edit in every three characters up to
// three edits. A word of one or two characters is one edit from too many others.
func nearest(word string, known []string) string {
	typed := []rune(strings.ToLower(word))
	best, least := "", min((len(typed)+1)/3, 3)+1
	if len(typed) < 3 {
		least = 1
	}
	for _, candidate := range known {
		meant := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(meant), len(meant)-len(typed)) >= least {
			continue
		}
		if n := edits(typed, meant); n < least {
			best, least = candidate, n
		}
	}
	return best
}

// edits counts the insertions, deletions, changes and swaps of neighbours that
// turn a into b.
func edits(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, above, row = above, row, older
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
