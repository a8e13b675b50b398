// Package screen is a grid of terminal cells to draw a frame on.
//
// Whatever is drawn stays inside its [Area], lines up by display width, and is
// shown as text: no control character reaches the terminal. A frame costs what
// the grid holds.
package screen

import (
	"image"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/internal/human"
)

// A Canvas is one frame. The zero value is ready for [Canvas.Reset].
type Canvas struct {
	// Method is how the terminal measures characters.
	Method ansi.Method

	cells []cell
	width int
	size  int // of the last frame, in bytes
}

// A cell with no text is covered by the wide character to its left.
type cell = Span

var blank = cell{Text: " "}

// Reset blanks the canvas at a new size, and returns all of it.
func (c *Canvas) Reset(width, height int) Area {
	c.cells, c.width = c.cells[:0], width
	for range width * height {
		c.cells = append(c.cells, blank)
	}
	return Area{c, image.Rect(0, 0, width, height)}
}

// Render returns the frame as lines of styled text.
func (c *Canvas) Render(theme *Theme) string {
	var out strings.Builder
	out.Grow(c.size + c.size/8)
	for start := 0; start < len(c.cells); start += c.width {
		if start > 0 {
			out.WriteByte('\n')
		}
		pen := Plain
		for _, cell := range c.cells[start : start+c.width] {
			// The ink of a space is invisible, and changing it is not free.
			if cell.Style != pen && (cell.Text != " " || (cell.Style|pen)&(Badge|Selected) != 0) {
				pen = cell.Style
				out.WriteString(theme[pen])
			}
			out.WriteString(cell.Text)
		}
		if pen != Plain {
			out.WriteString(theme[Plain])
		}
	}
	c.size = out.Len()
	return out.String()
}

// put writes one character, and blanks what is left of any wide one that it overlaps.
func (c *Canvas) put(x, y, width int, char cell) {
	row := c.cells[y*c.width:][:c.width]
	for i, covered := x-1, row[x].Text == ""; covered; i-- {
		covered, row[i].Text = row[i].Text == "", " "
	}
	row[x] = char
	for i := x + 1; i < x+width; i++ {
		row[i] = cell{Style: char.Style}
	}
	for i := x + width; i < len(row) && row[i].Text == ""; i++ {
		row[i].Text = " "
	}
}

// firstChar returns the first character of clean text, and its width.
func (c *Canvas) firstChar(text string) (string, int) {
	if text[0] < utf8.RuneSelf && (len(text) == 1 || text[1] < utf8.RuneSelf) {
		return text[:1], 1
	}
	return ansi.FirstGraphemeCluster(text, c.Method)
}

func clean(text string) string {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return human.Clean(text)
		}
	}
	return text
}
