package screen

import (
	"image"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
)

// An Area is a rectangle of a [Canvas]. Its methods count from its top left
// corner, and ignore what falls outside it.
type Area struct {
	canvas *Canvas
	Bounds image.Rectangle // on the canvas
}

// Width returns the number of columns.
func (a Area) Width() int { return a.Bounds.Dx() }

// Height returns the number of rows.
func (a Area) Height() int { return a.Bounds.Dy() }

// At returns the part of a that lies in r, which counts from the canvas's corner.
func (a Area) At(r image.Rectangle) Area { return Area{a.canvas, r.Intersect(a.Bounds)} }

// Sub returns a part of a.
func (a Area) Sub(x, y, width, height int) Area {
	return a.At(image.Rect(x, y, x+max(width, 0), y+max(height, 0)).Add(a.Bounds.Min))
}

// Rows returns height rows of a, from y.
func (a Area) Rows(y, height int) Area { return a.Sub(0, y, a.Width(), height) }

// Below returns a without its first y rows.
func (a Area) Below(y int) Area { return a.Rows(y, a.Height()-y) }

// Padded returns a without a column on either side.
func (a Area) Padded() Area { return a.Sub(1, 0, a.Width()-2, a.Height()) }

// Centered returns an area in the middle of a, as near the given size as fits.
func (a Area) Centered(width, height int) Area {
	return a.Sub((a.Width()-width)/2, (a.Height()-height)/2, width, height)
}

// Print writes spans from x on row y, and returns the column after them. What
// does not fit ends in an ellipsis.
func (a Area) Print(x, y int, spans ...Span) int {
	if y < 0 || y >= a.Height() || x < 0 || x >= a.Width() {
		return x
	}
	left, top := a.Bounds.Min.X, a.Bounds.Min.Y
	for _, span := range spans {
		for text := a.canvas.clean(span.Text); text != ""; {
			char, width := a.canvas.firstChar(text)
			if x+width > a.Width() {
				a.canvas.put(max(left, a.canvas.startOf(left+min(x, a.Width()-1), top+y)), top+y, 1, cell{'…', span.Style})
				return a.Width()
			}
			if width > 0 {
				a.canvas.put(left+x, top+y, width, a.canvas.cellOf(char, span.Style))
			}
			x, text = x+width, text[len(char):]
		}
	}
	return x
}

// Right writes spans against the right edge, and returns the column where they start.
func (a Area) Right(y int, spans ...Span) int {
	x := max(0, a.Width()-a.Measure(spans...))
	a.Print(x, y, spans...)
	return x
}

// Middle writes lines in the middle of a, each of them centred.
func (a Area) Middle(lines ...Line) {
	for i, line := range lines {
		a.Print(max(0, a.Width()-a.Measure(line...))/2, max(0, a.Height()-len(lines))/2+i, line...)
	}
}

// Measure returns how many columns spans take.
func (a Area) Measure(spans ...Span) int {
	total := 0
	for _, span := range spans {
		for text := a.canvas.clean(span.Text); text != ""; {
			char, width := a.canvas.firstChar(text)
			total, text = total+width, text[len(char):]
		}
	}
	return total
}

// Wrap breaks text into lines of at most width columns, between words where it can.
func (a Area) Wrap(text string, width int) []string {
	var lines []string
	for paragraph := range strings.SplitSeq(text, "\n") {
		lines = append(lines, strings.Split(a.canvas.Method.Wrap(a.canvas.clean(paragraph), max(width, 2), ""), "\n")...)
	}
	return lines
}

// Fill covers a with a character that is one column wide.
func (a Area) Fill(char Span) {
	filling := a.canvas.cellOf(char.Text, char.Style)
	for y := a.Bounds.Min.Y; y < a.Bounds.Max.Y; y++ {
		for x := a.Bounds.Min.X; x < a.Bounds.Max.X; x++ {
			a.canvas.put(x, y, 1, filling)
		}
	}
}

// Restyle changes the style of all that has been drawn in a.
func (a Area) Restyle(change func(Style) Style) {
	for y := a.Bounds.Min.Y; y < a.Bounds.Max.Y; y++ {
		for x := a.Bounds.Min.X; x < a.Bounds.Max.X; x++ {
			cell := &a.canvas.cells[y*a.canvas.width+x]
			cell.style = change(cell.style)
		}
	}
}

// Select marks row y as the selected one: by a pointer in the first column and,
// if it has the focus, by a highlight.
func (a Area) Select(y int, focused bool) {
	if !focused {
		a.Print(0, y, Dim.Text("▹"))
		return
	}
	a.Print(0, y, Accent.Text("▸"))
	a.Rows(y, 1).Restyle(func(s Style) Style {
		if s == Faint {
			s = Dim // it would vanish in the highlight
		}
		return s | Selected
	})
}

// A Box is a border with text set into it.
type Box struct {
	Focused bool
	Title   string
	Caption Line // follows the title
	Note    Line // bottom left
	Count   Line // bottom right
}

// Draw draws the box along the edge of a, and returns its inside.
func (b Box) Draw(a Area) Area {
	edge, title := Faint, Bold
	if b.Focused {
		edge, title = Accent, Accent|Bold
	}
	w, h, border := a.Width(), a.Height(), lipgloss.RoundedBorder()
	a.Sub(0, 0, 1, h).Fill(edge.Text(border.Left))
	a.Sub(w-1, 0, 1, h).Fill(edge.Text(border.Right))
	a.Rows(0, 1).Fill(edge.Text(border.Top))
	a.Rows(h-1, 1).Fill(edge.Text(border.Bottom))
	a.Print(0, 0, edge.Text(border.TopLeft))
	a.Print(w-1, 0, edge.Text(border.TopRight))
	a.Print(0, h-1, edge.Text(border.BottomLeft))
	a.Print(w-1, h-1, edge.Text(border.BottomRight))

	edges := a.Padded()
	if b.Title != "" {
		afterTitle := edges.Print(0, 0, spaced(title.Text(b.Title))...)
		if afterTitle < edges.Width() {
			edges.Print(afterTitle-1, 0, spaced(b.Caption...)...)
		}
	}
	end := edges.Right(h-1, spaced(b.Count...)...)
	edges.Sub(0, 0, end, h).Print(0, h-1, spaced(b.Note...)...)
	return a.Sub(1, 1, w-2, h-2)
}

func spaced(spans ...Span) Line {
	if len(spans) == 0 {
		return nil
	}
	space := Plain.Text(" ")
	return slices.Concat(Line{space}, spans, Line{space})
}
