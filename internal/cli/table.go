package cli

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

var toneStyles = map[wording.Tone]ansi.Style{
	wording.Quiet:   ansi.Style{}.Faint(),
	wording.Good:    ansi.Style{}.ForegroundColor(lipgloss.Green),
	wording.Busy:    ansi.Style{}.ForegroundColor(lipgloss.Cyan),
	wording.Warning: ansi.Style{}.ForegroundColor(lipgloss.Yellow),
	wording.Bad:     ansi.Style{}.ForegroundColor(lipgloss.Red),
}

type cell = wording.Phrase

func plain(text string) cell { return cell{Text: text} }

func quiet(text string) cell { return cell{Text: text, Tone: wording.Quiet} }

// rowsAtOnce is how many rows of a long list are aligned and printed together.
const rowsAtOnce = 2000

// A table aligns rows in columns. A long one is printed in parts, and a later
// part may widen a column.
type table struct {
	out    *printer
	titles []string // printed only if there is a row to go under them
	rows   [][]cell
	widths []int
}

// table starts a table, with a row of titles if there are any.
func (p *printer) table(titles ...string) *table { return &table{out: p, titles: titles} }

const (
	// widestColumn keeps one long name from pushing every other row off the screen.
	widestColumn = 60
	columnGap    = 2
)

func (t *table) add(row ...cell) {
	if len(t.titles) > 0 {
		header := make([]cell, len(t.titles))
		for i, title := range t.titles {
			header[i] = quiet(title)
		}
		t.titles = nil
		t.add(header...)
	}
	for len(row) > 0 && row[len(row)-1].Text == "" {
		row = row[:len(row)-1]
	}
	for i := range row {
		row[i].Text = printable.Line(row[i].Text)
		if i == len(t.widths) {
			t.widths = append(t.widths, 0)
		}
		if t.widths[i] < widestColumn {
			t.widths[i] = max(t.widths[i], min(ansi.StringWidth(row[i].Text), widestColumn))
		}
	}
	t.rows = append(t.rows, row)
}

// print writes the rows added since it was last called.
func (t *table) print() {
	for _, row := range t.rows {
		for i, c := range row {
			style, isStyled := toneStyles[c.Tone]
			if isStyled && t.out.colour {
				t.out.raw(style.Styled(c.Text))
			} else {
				t.out.raw(c.Text)
			}
			if i < len(row)-1 {
				padding := max(0, t.widths[i]-ansi.StringWidth(c.Text))
				t.out.raw(strings.Repeat(" ", padding+columnGap))
			}
		}
		t.out.raw("\n")
	}
	t.rows = t.rows[:0]
}
