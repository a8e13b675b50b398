package tui

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/tui/internal/grid"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// What the bars are drawn with. A run's has the colour of its outcome.
const (
	pathBar = "▆" // of a job that decided the end
	sideBar = "▂"
)

var (
	waitBar     = ui.Warn.Glyph("┄")
	expectedBar = ui.Dim.Glyph("░")
	foldBar     = ui.Faint.Glyph("┊")
)

// axis spans the selected column's flow, and whatever else the rows in view have in that column.
func (g *gridPage) axis(lines []gridLine, width int, now time.Time) grid.Axis {
	flow := g.selectedColumn().Flow()
	busy := slices.Clone(g.flowSummary.answer(flow).Busy)
	for i := range lines {
		line := &lines[i]
		for j := range line.cell.Runs {
			busy = append(busy, grid.Extent(&line.cell.Runs[j], now))
		}
		if waiting, ok := line.waiting(now); ok {
			busy = append(busy, waiting)
		}
		if !line.expected.Until.IsZero() {
			busy = append(busy, line.expected)
		}
	}
	end := g.expected.answer(flow).End
	if end.After(now) && g.isGoing(flow) {
		busy = append(busy, grid.Interval{From: now, Until: end})
	}
	return grid.NewAxis(busy, width)
}

// waiting returns how long the cell's next run has been due.
func (l *gridLine) waiting(now time.Time) (grid.Interval, bool) {
	if l.pending == nil || l.pending.Next.IsZero() || l.pending.Next.After(now) {
		return grid.Interval{}, false
	}
	return grid.Interval{From: l.pending.Next, Until: now}, true
}

func (l *gridLine) took(f *frame) ui.Line {
	result := l.cell.Result()
	switch {
	case result != nil && result.Outcome == job.Running:
		return ui.Busy.Line(took(f, result))
	case result != nil && l.pending == nil && result.Outcome.Started():
		return ui.Plain.Line(took(f, result))
	}
	return nil
}

// bar draws the cell's runs: their waits, then what is expected, and over those the runs themselves.
func (g *gridPage) bar(l *gridLine, axis grid.Axis, width int, now time.Time) ui.Line {
	if len(axis.Pieces) == 0 {
		return nil
	}
	line := g.foldLine(axis, width)
	paint := func(from, until time.Time, glyph ui.Span) {
		first := axis.X(from)
		for x := first; x < max(axis.X(until), first+1); x++ {
			line[x] = glyph
		}
	}
	for _, run := range l.cell.Runs {
		if run.Late >= axis.Column/2 {
			paint(run.Started.Add(-run.Late), run.Started, waitBar)
		}
	}
	if waiting, ok := l.waiting(now); ok {
		paint(waiting.From, waiting.Until, waitBar)
	}
	if l.expected.Until.After(now) {
		paint(later(l.expected.From, now), l.expected.Until, expectedBar)
	}
	thickness := sideBar
	if l.onPath || !l.InFlow {
		thickness = pathBar
	}
	for i := range l.cell.Runs {
		run := &l.cell.Runs[i]
		mark, end := markOf(run.Outcome), grid.Extent(run, now).Until
		if run.Outcome.Started() {
			paint(run.Started, end, mark.Style.Glyph(thickness))
		}
		if run.Outcome != job.OK && run.Outcome != job.Running {
			paint(end, end, mark)
		}
	}
	return line.Joined()
}

// foldLine returns, in the page's scratch line, a row of the bars with nothing but the marks of the folds.
func (g *gridPage) foldLine(axis grid.Axis, width int) ui.Line {
	g.scratch = g.scratch.Blank(width)
	for _, x := range axis.Folds() {
		g.scratch[x] = foldBar
	}
	return g.scratch
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// timeRuler labels the ends of the axis, where it goes on after a fold, and round times between.
func (g *gridPage) timeRuler(f *frame, axis grid.Axis, width int) *ui.Ruler {
	ruler := ui.NewRuler(width)
	if len(axis.Pieces) == 0 {
		return ruler
	}
	layout := "15:04"
	if axis.Column < 4*time.Second {
		layout = time.TimeOnly
	}
	labelled := map[string]bool{}
	label := func(t time.Time) {
		text := t.In(f.clock.Zone).Format(layout)
		if !labelled[text] {
			ruler.Label(axis.X(t), ui.Dim.Text(text))
		}
		labelled[text] = true
	}
	for _, piece := range axis.Pieces {
		label(piece.From)
	}
	label(axis.Pieces[len(axis.Pieces)-1].Until)
	step := roundStep(axis.Column * time.Duration(2*len(layout)))
	for _, piece := range axis.Pieces {
		for t := piece.From.Truncate(step).Add(step); t.Before(piece.Until); t = t.Add(step) {
			label(t)
		}
	}
	for _, x := range axis.Folds() {
		ruler.Mark(x, ui.Dim.Glyph("≈"))
	}
	if g.isGoing(g.selectedColumn().Flow()) {
		ruler.Mark(axis.X(f.clock.Now), ui.Busy.Glyph("▼"))
	}
	return ruler
}

// roundStep returns a round duration that is no shorter than least.
func roundStep(least time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, n := range []time.Duration{1, 2, 5, 10, 15, 30} {
			if n*unit >= least {
				return n * unit
			}
		}
	}
	return least.Truncate(time.Hour) + time.Hour
}
