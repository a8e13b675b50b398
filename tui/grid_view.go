package tui

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/grid"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

const (
	cellPitch  = 2 // a glyph and a space
	minColumns = 7
	// gridHeadRows are over the jobs: the column in words, and the two of the rulers.
	gridHeadRows = 3
	// cellBoxRows is the least height of the box for the selected cell, with its border.
	cellBoxRows = 7
)

// The glyphs of a cell, other than those of [markOf].
var (
	okCell     = ui.Good.Glyph("■")
	mendedCell = (ui.Good | ui.Bold).Glyph("↻")
	toComeCell = ui.Dim.Glyph("□")
	queuedCell = ui.Warn.Glyph("□")
	pausedCell = ui.Warn.Glyph(pausedMark)
	emptyCell  = ui.Faint.Glyph("·")
)

// cellGlyph returns how a slot stands, given the row that is still to run for it, if any.
func cellGlyph(cell *grid.Cell, pending *core.Row) ui.Span {
	result := cell.Result()
	switch {
	case result != nil && result.Outcome == job.Running:
		return markOf(job.Running)
	case pending != nil && pending.Pause != nil:
		return pausedCell
	case pending != nil && pending.Next.IsZero():
		return toComeCell
	case pending != nil:
		return queuedCell
	case result == nil:
		return emptyCell
	case cell.Mended():
		return mendedCell
	case result.Outcome == job.OK:
		return okCell
	}
	mark := markOf(result.Outcome)
	if result.Outcome.Bad() {
		mark.Style |= ui.Bold
	}
	return mark
}

// A gridLine is a row on screen, with what it has in the selected column.
type gridLine struct {
	*grid.Row
	history rowHistory
	columns grid.Cells
	name    ui.Line

	cell     grid.Cell
	pending  *core.Row
	expected grid.Interval // zero unless it is still to end
	onPath   bool
}

func (g *gridPage) view(f *frame, size ui.Size) string {
	height := size.Height
	g.rowPitch = 1
	if height >= 2*cellBoxRows {
		most := height - max(cellBoxRows, height/5)
		if 2*g.rows.Total()+gridHeadRows+2 <= most {
			g.rowPitch = 2
		}
		height = min(max(g.rows.Total(), 1)*g.rowPitch+gridHeadRows+2, most)
	}
	top, bottom := ui.Size{Width: size.Width, Height: height}, ui.Size{Width: size.Width, Height: size.Height - height}
	block := f.Box(g.box(f, top.Inside()), top)
	if bottom.Height == 0 {
		return block
	}
	return ui.Stack(block, f.Box(g.cellBox(f, bottom.Inside()), bottom))
}

func (g *gridPage) title() string {
	layout := &g.layout.value
	switch {
	case layout.isFlow:
		return "flow of " + wording.Key(layout.rows[0].Job)
	case layout.partial:
		return fmt.Sprintf("%s, as far as its next %s triggers", cmp.Or(prefixed("group ", g.scope.group), "the schedule"), digits(maxGroupRows))
	}
	return cmp.Or(prefixed("group ", g.scope.group), "all groups")
}

// The columns of the grid's table.
const (
	gridName = iota
	gridCells
	gridTook
	gridBars
)

func (g *gridPage) box(f *frame, inside ui.Size) ui.Box {
	box := ui.Box{Focused: true, Title: "Grid", Caption: ui.Accent.Line(g.title())}
	g.rows.SetHeight((inside.Height - gridHeadRows) / g.rowPitch)
	if g.rows.Total() == 0 {
		box.Rows = f.Centre(inside, ui.Dim.Line("It has no jobs."))
		return box
	}
	lines := g.lines(f)
	table := g.table(f, lines, inside.Width)
	axis := g.axis(lines, table.Width(gridBars), f.clock.Now)

	slots, times := g.slotRuler(f, lines[g.rows.Row()].columns), g.timeRuler(f, axis, table.Width(gridBars))
	box.Rows = []ui.Line{
		fitTags(f, inside.Width, g.summary(f)),
		table.Row([]ui.Line{gridCells: slots.Labels(), gridBars: times.Labels()}),
		table.Row([]ui.Line{gridCells: slots.Rule, gridTook: ui.Dim.Line("took"), gridBars: times.Rule}),
	}
	for y := range lines {
		line, selected := &lines[y], y == g.rows.Row()
		cells := [...]ui.Line{
			gridName: line.name, gridCells: g.cells(line, selected),
			gridTook: line.took(f), gridBars: g.bar(line, axis, table.Width(gridBars), f.clock.Now),
		}
		if selected {
			cells[gridName] = f.Left(line.name, table.Width(gridName)).With(ui.Selected)
		}
		box.Rows = append(box.Rows, table.Row(cells[:]))
		if g.rowPitch > 1 {
			folds := g.foldLine(axis, table.Width(gridBars)).Joined()
			box.Rows = append(box.Rows, table.Row([]ui.Line{gridName: {ui.Faint.Glyphs(line.Below)}, gridBars: folds}))
		}
	}
	g.cellsArea = image.Rect(0, 0, table.Width(gridCells), len(lines)*g.rowPitch).Add(image.Pt(2+table.Start(gridCells), 1+gridHeadRows))
	box.Selected, box.Pointer = gridHeadRows+g.rows.Row()*g.rowPitch, ui.Solid
	box.Count = position(g.rows.Cursor(), g.rows.Total(), g.rows.Height())
	box.Note = gridLegend(f, inside.Width-f.Width(box.Count...)-2)
	return box
}

// lines returns the rows that are in view.
func (g *gridPage) lines(f *frame) []gridLine {
	flow := g.selectedColumn().Flow()
	path, graphWidth := g.flowSummary.answer(flow).Path, 0
	var expected flowForecast
	if g.isGoing(flow) {
		expected = g.expected.answer(flow)
	}
	lines := make([]gridLine, 0, g.rows.Height())
	for y, row := range g.rows.Visible() {
		line := gridLine{Row: row, history: g.histories[row.ID], onPath: path[row.Job]}
		if y > 0 && lines[y-1].Root == row.Root {
			line.columns = lines[y-1].columns
		} else {
			line.columns = g.columnsOf(row)
		}
		if g.column < len(line.columns) {
			slot := line.columns[g.column].Slot
			line.cell, line.pending = line.history.cells.At(slot), line.history.pending(slot, g.now)
		}
		result := line.cell.Result()
		if line.pending != nil || result != nil && result.Outcome == job.Running {
			line.expected = expected.byJob[row.Job]
		}
		if row.InFlow {
			graphWidth = max(graphWidth, f.Width(ui.Faint.Glyphs(row.Left), ui.Faint.Glyphs(row.Right))+2)
		}
		lines = append(lines, line)
	}
	group := g.scope.group
	if g.layout.value.isFlow {
		group = g.layout.value.rows[0].Job.Group()
	}
	for i := range lines {
		lines[i].name = lines[i].nameLine(f, graphWidth, group)
	}
	return lines
}

// nameLine returns the row's part of the graph and its job's name, without the group that the title has.
func (l *gridLine) nameLine(f *frame, graphWidth int, group string) ui.Line {
	var graph ui.Line
	if l.InFlow {
		node := ui.Dim.Glyph("◇")
		if l.onPath {
			node = ui.Accent.Glyph("◆")
		}
		graph = ui.Line{ui.Faint.Glyphs(l.Left), node, ui.Faint.Glyphs(l.Right)}
	}
	name := ui.Plain.Text(strings.TrimPrefix(wording.Key(l.Job), group+"/"))
	if l.cell.Failed() && l.pending == nil {
		name.Style = ui.Bad | ui.Bold
	}
	line := append(f.Left(graph, graphWidth), name)
	if slices.ContainsFunc(l.history.queue, func(row core.Row) bool { return row.Pause != nil }) {
		line = append(line, ui.Space(1), pausedCell)
	}
	return line
}

// table shares out the width, and scrolls the selected column into view. The bars go first where room is short.
func (g *gridPage) table(f *frame, lines []gridLine, width int) *ui.Table {
	const tookWidth, barsFrom = 6, 56
	nameWidth, slots := 12, minColumns
	for i := range lines {
		nameWidth, slots = max(nameWidth, f.Width(lines[i].name...)), max(slots, len(lines[i].columns))
	}
	nameWidth = min(nameWidth, max(width/3, 12))
	room := width - nameWidth - 1
	if width >= barsFrom {
		room = (room - tookWidth) * 2 / 5
	}
	g.columnsShown = max(1, min((room-1)/cellPitch, slots))
	g.newestShown = max(0, g.column-g.columnsShown+1, min(g.newestShown, g.column))
	return f.Table(width, []ui.Column{
		gridName:  {Width: nameWidth},
		gridCells: {Width: g.cellsWidth()},
		gridTook:  {Width: tookWidth, From: barsFrom, Right: true},
		gridBars:  {Width: 8, Grow: 1, From: barsFrom},
	})
}

// cellsWidth has room for a bracket on either side of every cell.
func (g *gridPage) cellsWidth() int { return 1 + g.columnsShown*cellPitch }

// cellX returns where a column's glyph is, among the cells.
func (g *gridPage) cellX(column int) int {
	return 1 + (g.newestShown+g.columnsShown-1-column)*cellPitch
}

func (g *gridPage) cells(l *gridLine, selected bool) ui.Line {
	line := g.scratch.Blank(g.cellsWidth())
	for column := g.newestShown; column < min(g.newestShown+g.columnsShown, len(l.columns)); column++ {
		slot := l.columns[column].Slot
		cell := l.history.cells.At(slot)
		line[g.cellX(column)] = cellGlyph(&cell, l.history.pending(slot, g.now))
	}
	x := g.cellX(g.column)
	if selected && g.column < len(l.columns) {
		line[x-1], line[x+1] = ui.Key.Glyph("["), ui.Key.Glyph("]")
	}
	return line.Joined()
}

// slotRuler labels the selected row's slots, the selected one first.
func (g *gridPage) slotRuler(f *frame, columns grid.Cells) *ui.Ruler {
	ruler := ui.NewRuler(g.cellsWidth())
	if g.column >= len(columns) {
		return ruler
	}
	shown := columns[g.newestShown:min(g.newestShown+g.columnsShown, len(columns))]
	layout := slotLayout(shown, f.clock)
	label := func(column int, style ui.Style) {
		ruler.Label(g.cellX(column), style.Text(columns[column].Slot.In(f.clock.Zone).Format(layout)))
	}
	label(g.column, ui.Accent)
	for i := range slices.Backward(shown) {
		label(g.newestShown+i, ui.Dim)
	}
	if g.newestShown > 0 {
		ruler.Mark(len(ruler.Rule)-1, ui.Dim.Glyph("›"))
	}
	if g.newestShown+len(shown) < len(columns) {
		ruler.Mark(0, ui.Dim.Glyph("‹"))
	}
	ruler.Mark(g.cellX(g.column), ui.Accent.Glyph("▼"))
	return ruler
}

// slotLayout returns the shortest way to write slots that tells them apart.
func slotLayout(cells grid.Cells, clock wording.Clock) string {
	apart := clock.Now.Sub(cells[0].Slot)
	if len(cells) > 1 {
		apart = cells[0].Slot.Sub(cells[len(cells)-1].Slot) / time.Duration(len(cells)-1)
	}
	switch {
	case apart < time.Minute:
		return time.TimeOnly
	case apart < 6*time.Hour:
		return "15:04"
	case apart < 3*24*time.Hour:
		return "Mon 2"
	}
	return "Jan 2"
}

// summary says how the selected column went, or is going, with what matters most first.
func (g *gridPage) summary(f *frame) []ui.Span {
	column := g.selectedColumn()
	if column.Slot.IsZero() {
		return ui.Dim.Line("It has not run yet.")
	}
	tags := []ui.Span{ui.Bold.Text(slotName(column.Slot, f.clock))}
	flow := column.Flow()
	summary, going := g.flowSummary.answer(flow), g.isGoing(flow)
	if len(summary.Busy) == 0 {
		return tags
	}
	count := func(n int, what string, style ui.Style) {
		if n > 0 {
			tags = append(tags, style.Text(digits(n)+" "+what))
		}
	}
	if len(summary.Failed) > 0 && !going {
		tags = append(tags, (ui.Bad | ui.Bold).Text("✗ "+listNames(summary.Failed, 2)+" failed"))
	}
	switch {
	case going:
		tags = append(tags, ui.Busy.Text("● "+expectedEnd(g.expected.answer(flow).End, f.clock)))
		count(len(summary.Failed), "failed", ui.Bad)
	case len(summary.Failed)+summary.Results[job.Missed] == 0:
		tags = append(tags, ui.Good.Text("✓ went well"))
	}
	count(summary.Results[job.Missed], "missed", ui.Warn)
	count(summary.Results[job.OK]-summary.Mended, "ok", ui.Dim)
	count(summary.Mended, "mended", ui.Dim)
	if !going {
		count(summary.Results[job.Skipped], "skipped", ui.Dim)
		tags = append(tags, ui.Dim.Text("ended "+f.clock.Time(summary.Busy[len(summary.Busy)-1].Until)))
	}
	return append(tags, ui.Dim.Text(flowName(flow)))
}

func expectedEnd(end time.Time, clock wording.Clock) string {
	switch {
	case end.IsZero():
		return "not over yet"
	case end.Sub(clock.Now) < time.Second:
		return "expected to end any moment"
	}
	return "expected to end at " + clock.Time(end) + ", in " + timetext.WholeSeconds(end.Sub(clock.Now))
}

// slotName writes a slot with its day, and with its seconds if it has any.
func slotName(slot time.Time, clock wording.Clock) string {
	return strings.TrimSuffix(slot.In(clock.Zone).Format("Mon Jan 2 15:04:05"), ":00")
}

// gridLegend explains as many glyphs as fit, the least obvious first.
func gridLegend(f *frame, width int) ui.Line {
	entries := []struct {
		glyph ui.Span
		text  string
		rank  int
	}{
		{okCell, "ok", 4}, {mendedCell, "mended", 0}, {markOf(job.Failed), "failed", 5}, {markOf(job.Skipped), "skipped", 2},
		{markOf(job.Missed), "missed", 6}, {toComeCell, "to come", 7}, {ui.Accent.Glyph("◆"), "decided the end", 1},
		{waitBar, "waited", 3}, {expectedBar, "expected", 8},
	}
	var line ui.Line
	for ranks := len(entries); ranks > 0; ranks-- {
		line = line[:0]
		for _, entry := range entries {
			if entry.rank < ranks {
				line = append(line, ui.Space(2), entry.glyph, ui.Space(1), ui.Dim.Text(entry.text))
			}
		}
		if f.Width(line[1:]...) <= width {
			return line[1:]
		}
	}
	return nil
}
