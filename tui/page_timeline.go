package tui

import (
	"context"
	"image"
	"slices"
	"sort"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// forecastMaxAge is how long a forecast is shown, at least, before it is worked out again.
const forecastMaxAge = 10 * time.Second

// A horizon is how far a timeline looks.
type horizon struct {
	name   string
	length time.Duration
}

var horizons = []horizon{{"day", 24 * time.Hour}, {"week", 7 * 24 * time.Hour}, {"hour", time.Hour}}

// timeline is the page of what is to fire, by group, and of the load that it
// will put on the pool.
type timeline struct {
	horizon   int // in horizons
	columns   int
	cursor    int // a column
	lanes     list.List[core.Lane, string]
	cellsArea image.Rectangle // where the lanes' cells were last drawn

	forecast slowRead[forecastRequest, core.Timeline]
}

// A forecastRequest holds what the user has chosen of a forecast.
type forecastRequest struct{ horizon, columns, workers int }

func timelineKey() binding {
	open := func(c *console) {
		c.open(&timeline{lanes: list.New(func(l core.Lane) string { return l.Group })})
	}
	return look("t", "Timeline of what is to fire", open).hint("timeline")
}

func (t *timeline) keys() keyTable {
	return slices.Concat(
		workerKeys(),
		section("Look", detailsKey(onSubject(showDetails))),
		section("Timeline",
			look("t tab", "The next hour, day or week", t.nextHorizon).hint("hour/day/week"),
			look("left", "Earlier; later", func(*console) { t.setCursor(t.cursor - 1) }).hint("earlier"),
			look("right", "", func(*console) { t.setCursor(t.cursor + 1) }).hint("later"),
			look("n", "Next wait for a worker or lock", t.nextWait).hint("next wait"),
		),
	)
}

func (t *timeline) hints() hints              { return hints{always: "enter t n esc ?", ifRoom: "+ - left right"} }
func (t *timeline) visibleRows() int          { return t.lanes.Height() }
func (t *timeline) move(_ *console, rows int) { moveSelection(&t.lanes, rows) }
func (t *timeline) setCursor(column int) {
	t.cursor = max(0, min(column, len(t.forecast.value.Load)-1))
}

func (t *timeline) subject() subject {
	lane := t.lanes.Selected()
	if lane != nil && t.cursor < len(t.forecast.value.Load) {
		return subject{key: lane.Cells[t.cursor].First}
	}
	return subject{}
}

func (t *timeline) click(_ *console, at image.Point) {
	if at.In(t.cellsArea) {
		cell := at.Sub(t.cellsArea.Min)
		t.setCursor(cell.X)
		t.lanes.Move(cell.Y - t.lanes.Row())
	}
}

func (t *timeline) nextHorizon(c *console) {
	t.close()
	*t = timeline{horizon: (t.horizon + 1) % len(horizons), columns: t.columns, lanes: t.lanes}
	c.poller.reload()
}

func (t *timeline) nextWait(c *console) {
	columns := len(t.forecast.value.Load)
	for ahead := 1; ahead <= columns; ahead++ {
		column := (t.cursor + ahead) % columns
		lane := slices.IndexFunc(t.forecast.value.Lanes, func(l core.Lane) bool { return l.Cells[column].Waits > 0 })
		if lane >= 0 {
			t.cursor = column
			t.lanes.Move(lane - t.lanes.Cursor())
			return
		}
	}
	c.footer.say("No fire is expected to wait for a worker or a lock.")
}

func (t *timeline) close() { t.forecast.stop() }

func (t *timeline) query(c *console) query {
	return query{apply: func(s core.Snapshot) {
		request := forecastRequest{t.horizon, t.columns, s.Status.Workers}
		span := core.Span{From: s.Status.Now, Until: s.Status.Now.Add(horizons[t.horizon].length)}
		read := func(ctx context.Context) (core.Timeline, error) {
			return c.control.Timeline(ctx, span, request.columns)
		}
		t.forecast.keepFresh(&c.tasks, request, forecastMaxAge, read, func() {
			t.lanes.Load(t.forecast.value.Lanes, 0, len(t.forecast.value.Lanes))
			t.setCursor(t.cursor)
		})
	}}
}

// timeOf returns when a column starts.
func (t *timeline) timeOf(column int) time.Time {
	span := t.forecast.value.Span
	return span.From.Add(span.Until.Sub(span.From) / time.Duration(len(t.forecast.value.Load)) * time.Duration(column))
}

// knownColumns returns how many columns the forecast got through before it gave up.
func (t *timeline) knownColumns() int {
	return sort.Search(len(t.forecast.value.Load), func(column int) bool {
		return !t.forecast.value.CutOff.IsZero() && t.timeOf(column).After(t.forecast.value.CutOff)
	})
}

// The glyphs of a lane.
var (
	oneFireGlyph   = ui.Accent.Glyph("●")
	manyFiresGlyph = ui.Accent.Glyph("■")
	runningGlyph   = ui.Busy.Glyph("━")
	waitGlyph      = (ui.Warn | ui.Bold).Glyph("!")
	idleGlyph      = ui.Faint.Glyph("·")
)

func glyphOf(cell core.Cell) ui.Span {
	switch {
	case cell.Waits > 0:
		return waitGlyph
	case cell.Fires > 1:
		return manyFiresGlyph
	case cell.Fires == 1:
		return oneFireGlyph
	case cell.Active:
		return runningGlyph
	}
	return idleGlyph
}

func (t *timeline) view(f *frame, size ui.Size) string {
	inside := size.Inside()
	gutter := min(max((size.Width-2)/7, 6), 20) + 1 // the lanes' names, and a space
	t.columns = max(1, inside.Width-gutter)

	period := "the next " + horizons[t.horizon].name
	box := ui.Box{Focused: true, Title: "Timeline", Caption: ui.Accent.Line(period)}
	switch {
	case len(t.forecast.value.Load) > 0 && len(t.forecast.value.Lanes) > 0:
		t.fill(f, &box, inside.Height, gutter)
	case t.forecast.err != nil:
	case len(t.forecast.value.Load) == 0:
		box.Rows = f.Centre(inside, ui.Dim.Line("Working out the forecast…"))
	default:
		box.Rows = f.Centre(inside, ui.Dim.Line("Nothing fires in "+period+"."))
	}
	if t.forecast.err != nil {
		box.Note = ui.Bad.Line(redact.Text(t.forecast.err.Error()))
	}
	return f.Box(box, size)
}

// fill puts in the box, from the top: the axis, the lanes, the load, and the cursor's column in words.
func (t *timeline) fill(f *frame, box *ui.Box, height, gutter int) {
	add := func(name, line ui.Line) {
		box.Rows = append(box.Rows, slices.Concat(f.Left(name, gutter-1), ui.Line{ui.Space(1)}, line))
	}
	chartHeight := min(height/4, maxChartRows/2)
	flows := t.nextFlows(max(1, height/8))
	t.lanes.SetHeight(min(t.lanes.Total(), height-chartHeight-len(flows)-6))

	axis := t.axis(f.clock.Zone)
	add(nil, axis.Labels())
	add(nil, axis.Rule)
	t.cellsArea = image.Rect(0, 0, len(t.forecast.value.Load), t.lanes.Height()).Add(image.Pt(2+gutter, 1+len(box.Rows)))
	box.Selected, box.Pointer = len(box.Rows)+t.lanes.Row(), ui.Solid
	for y, lane := range t.lanes.Visible() {
		name := f.Left(ui.Plain.Line(lane.Group), gutter-1)
		if y == t.lanes.Row() {
			name = name.With(ui.Selected)
		}
		add(name, t.cells(lane, y == t.lanes.Row()))
	}
	for _, flow := range flows {
		add(keyLine(f, flow.Root, ui.Busy, gutter-1), t.flowLine(f, flow))
	}

	add(nil, nil)
	peak := slices.Max(t.forecast.value.Load)
	names := ui.Rows([]ui.Line{ui.Bold.Line("pool"), ui.Dim.Line("peak " + occupancy(peak, t.forecast.value.Workers))}, chartHeight)
	for y, line := range t.loadChart(peak, chartHeight) {
		add(names[y], line)
	}

	add(nil, nil)
	add(t.describeColumn(f.clock.Zone))
	// The selected group comes first, and then as many others as fit.
	for i := 0; i < t.lanes.Total() && len(box.Rows) < height; i++ {
		lane := t.forecast.value.Lanes[(t.lanes.Cursor()+i)%t.lanes.Total()]
		words := describeCell(lane.Cells[t.cursor])
		if words != nil {
			add(ui.Dim.Line(lane.Group), words)
		}
	}

	dim := ui.Dim.Text
	box.Note = ui.Line{
		oneFireGlyph, dim(" fire  "), manyFiresGlyph, dim(" several  "), runningGlyph, dim(" running  "), waitGlyph, dim(" waits for a worker or a lock"),
	}
	if !t.forecast.value.CutOff.IsZero() {
		box.Note = ui.Warn.Line("too many fires to look past " + f.clock.Time(t.forecast.value.CutOff))
	}
	box.Count = position(t.lanes.Cursor(), t.lanes.Total(), t.lanes.Height())
}

// cells returns a lane's glyphs, with the cursor's column highlighted.
func (t *timeline) cells(lane *core.Lane, selected bool) ui.Line {
	line := slices.Repeat(ui.Line{ui.Space(1)}, len(lane.Cells))
	for x, cell := range lane.Cells[:t.knownColumns()] {
		line[x] = glyphOf(cell)
	}
	line[t.cursor].Style |= ui.Selected
	if selected {
		line[t.cursor].Style = ui.Accent | ui.Badge
	}
	return line
}

func (t *timeline) loadChart(peak, height int) ui.Chart {
	workers := t.forecast.value.Workers
	chart := ui.NewChart(ui.Size{Width: t.knownColumns(), Height: height})
	for x, load := range t.forecast.value.Load[:t.knownColumns()] {
		chart.Bar(x, float64(load)/float64(max(peak, workers, 1)), loadStyle(load, workers))
	}
	return chart
}

// describeColumn returns the day of the cursor's column, and its times and load.
func (t *timeline) describeColumn(zone *time.Location) (day, line ui.Line) {
	from, until := t.timeOf(t.cursor).In(zone), t.timeOf(t.cursor+1).In(zone)
	load := "not worked out"
	if t.cursor < t.knownColumns() {
		load = "pool " + occupancy(t.forecast.value.Load[t.cursor], t.forecast.value.Workers)
	}
	return ui.Accent.Line(from.Format("Mon 2")), ui.Tags(ui.Accent, from.Format("15:04")+"–"+until.Format("15:04"), load)
}

// describeCell says what happens in a cell, or returns nil if nothing does.
func describeCell(cell core.Cell) ui.Line {
	line := ui.Plain.Line(cell.First.Name())
	switch {
	case cell.Fires > 1:
		line = append(line, ui.Dim.Text(" and "+digits(cell.Fires-1)+" more"))
	case cell.Fires == 0 && cell.Active:
		line = ui.Dim.Line("still running")
	case cell.Fires == 0:
		return nil
	}
	if cell.Waits > 0 {
		line = append(line, ui.Warn.Text("  "+digits(cell.Waits)+" will wait, up to "+timetext.Brief(cell.Wait)))
	}
	return line
}

// tickMinutes returns the least round number of minutes between ticks that leaves room for a label.
func tickMinutes(column time.Duration) int {
	const labelWidth = 7
	for _, minutes := range []int{5, 10, 15, 30, 60, 120, 180, 360, 720} {
		if time.Duration(minutes)*time.Minute >= labelWidth*column {
			return minutes
		}
	}
	return 24 * 60
}

// axis returns a ruler of round times of day, with a mark at the cursor.
func (t *timeline) axis(zone *time.Location) *ui.Ruler {
	ruler := ui.NewRuler(len(t.forecast.value.Load))
	from, column := t.forecast.value.Span.From.In(zone), t.timeOf(1).Sub(t.timeOf(0))
	for minute := 0; ; minute += tickMinutes(column) {
		tick := time.Date(from.Year(), from.Month(), from.Day(), 0, minute, 0, 0, zone)
		x := int(tick.Sub(from) / column)
		if x >= len(ruler.Rule) {
			break
		}
		label := ui.Dim.Text(tick.Format("15:04"))
		if minute%(24*60) == 0 {
			label = ui.Plain.Text(tick.Format("Mon 2"))
		}
		if !tick.Before(from) {
			ruler.Label(x, label)
		}
	}
	ruler.Mark(t.cursor, ui.Accent.Glyph("▼"))
	return ruler
}
