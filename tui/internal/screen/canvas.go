// Package screen is a grid of terminal cells to draw a frame on.
//
// Whatever is drawn stays inside its [Area], lines up by display width, and is
// shown as text: no control character reaches the terminal. A frame costs what
// the grid holds.
package screen

import (
	"image"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/internal/human"
)

// A Canvas is one frame. The zero value is ready for [Canvas.Reset].
type Canvas struct {
	// Method is how the terminal measures characters.
	Method ansi.Method

	cells    []cell
	width    int
	clusters []string // the characters that take more than one rune
	rendered []byte
}

// A cell holds no pointer, so drawing costs no more while the collector marks a
// large heap.
type cell struct {
	char  rune // a rune, covered, or ^i for the i-th of the canvas's clusters
	style Style
}

// covered is the char of a cell under the wide character to its left.
const covered = 0

// Reset blanks the canvas at a new size, and returns all of it.
func (c *Canvas) Reset(width, height int) Area {
	c.cells = slices.Grow(c.cells[:0], width*height)[:width*height]
	c.width, c.clusters = width, c.clusters[:0]
	for i := range c.cells {
		c.cells[i] = cell{char: ' '}
	}
	return Area{c, image.Rect(0, 0, width, height)}
}

// Render returns the frame as lines of styled text.
func (c *Canvas) Render(theme *Theme) string {
	out := c.rendered[:0]
	for start := 0; start < len(c.cells); start += c.width {
		if start > 0 {
			out = append(out, '\n')
		}
		pen := Plain
		for _, cell := range c.cells[start : start+c.width] {
			// The ink of a space is invisible, and changing it is not free.
			if cell.style != pen && (cell.char != ' ' || (cell.style|pen)&(Badge|Selected) != 0) {
				pen = cell.style
				out = append(out, theme[pen]...)
			}
			if cell.char > covered {
				out = utf8.AppendRune(out, cell.char)
			} else if cell.char < covered {
				out = append(out, c.clusters[^cell.char]...)
			}
		}
		if pen != Plain {
			out = append(out, theme[Plain]...)
		}
	}
	c.rendered = out
	return string(out)
}

// cellOf returns the cell that shows one character.
func (c *Canvas) cellOf(char string, style Style) cell {
	if r, size := utf8.DecodeRuneInString(char); size == len(char) {
		return cell{r, style}
	}
	c.clusters = append(c.clusters, char)
	return cell{^rune(len(c.clusters) - 1), style}
}

// put writes one character, and blanks what is left of any wide one that it overlaps.
func (c *Canvas) put(x, y, width int, char cell) {
	row := c.cells[y*c.width:][:c.width]
	for i, inside := x-1, row[x].char == covered; inside; i-- {
		inside, row[i].char = row[i].char == covered, ' '
	}
	row[x] = char
	for i := x + 1; i < x+width; i++ {
		row[i] = cell{covered, char.style}
	}
	for i := x + width; i < len(row) && row[i].char == covered; i++ {
		row[i].char = ' '
	}
}

// startOf returns the column where the character that covers a cell starts.
func (c *Canvas) startOf(x, y int) int {
	for c.cells[y*c.width+x].char == covered {
		x--
	}
	return x
}

// firstChar returns the first character of clean text, and its width.
func (c *Canvas) firstChar(text string) (string, int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return text[:1], 1
	}
	return ansi.FirstGraphemeCluster(text, c.Method)
}

// clean returns text as it is to be drawn.
func (c *Canvas) clean(text string) string {
	for i := range len(text) {
		if text[i] >= ' ' && text[i] <= '~' {
			continue
		}
		if text = human.Clean(text); c.Method == ansi.WcWidth {
			text = strings.Map(withoutEmojiMarks, text)
		}
		break
	}
	return text
}

// withoutEmojiMarks drops the joiner, the emoji selector and the skin tones.
// Terminals that do not say how they measure differ on how wide these make an emoji.
func withoutEmojiMarks(r rune) rune {
	if r == '\u200d' || r == '\ufe0f' || '\U0001f3fb' <= r && r <= '\U0001f3ff' {
		return -1
	}
	return r
}
