package tui

import (
	"context"
	"image"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/grid"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

const (
	// firstSlots is how far back the grid reads until the user scrolls further, and maxSlots how far at most.
	firstSlots, maxSlots = 32, 2048
	// firstRows is how many rows are searched for a failure whatever history's latest ones are.
	firstRows = 40

	// How long what is read of a whole flow is shown, at least.
	endedMaxAge = 5 * time.Second
	goingMaxAge = 500 * time.Millisecond
)

// gridPage shows jobs as rows and their recent slots as columns, and the selected
// column's runs on a time axis. A frame reads the rows on screen alone. What takes
// a whole flow is a [slowRead].
type gridPage struct {
	scope     gridScope
	layout    slowRead[gridScope, gridLayout]
	rows      list.List[grid.Row, grid.ID]
	histories histories
	slots     int // how far back histories reach
	now       time.Time

	// Columns count back from the newest slot. The selection stays on pinned, a slot
	// of the selected row's root, or on the newest while that is zero.
	column, newestShown, columnsShown int
	pinned                            time.Time
	cellsArea                         image.Rectangle // where the rows were last drawn, from their oldest cell on
	rowPitch                          int             // 2 if they were spaced out

	scratch ui.Line // kept so that a frame makes little garbage

	// Of the selected column's flow, and of the selected cell:
	flowSummary slowRead[job.RunID, grid.FlowSummary]
	expected    slowRead[job.RunID, flowForecast]
	preview     *output
}

func gridKey() binding {
	return look("v", "Grid of its flow, or its group", onSubject(showGrid)).hint("grid")
}

func showGrid(c *console, s subject) {
	if s.job == "" && s.group == noTarget {
		askToSelect(c, "a trigger, a run or a group")
		return
	}
	g := &gridPage{
		scope: gridScope{s.job, s.group.Group}, slots: firstSlots,
		rows: list.New(func(r grid.Row) grid.ID { return r.ID }),
	}
	prepare := func(ctx context.Context) (page, error) { return g, g.prepare(ctx, c.control, s) }
	call(c, prepare, c.open)
}

// prepare reads the rows of a page that is not open yet, and selects a cell.
func (g *gridPage) prepare(ctx context.Context, viewer core.Viewer, s subject) error {
	began := time.Now()
	layout, err := readLayout(ctx, viewer, g.scope)
	if err != nil || len(layout.rows) == 0 {
		return err
	}
	g.layout.set(g.scope, layout, began)
	failed, err := readFailedRows(ctx, viewer, layout.rows)
	if err != nil {
		return err
	}
	own := layout.rows[max(0, slices.IndexFunc(layout.rows, func(r grid.Row) bool { return r.Job == s.job }))]
	rows := slices.Concat([]grid.Row{own}, failed, layout.rows[:min(len(layout.rows), firstRows)])
	snapshot, err := viewer.Snapshot(ctx, core.View{Jobs: jobsOf(rows)})
	if err != nil {
		return err
	}
	g.now = snapshot.Status.Now
	g.histories, _, err = g.histories.renewed(ctx, viewer, rows, snapshot.Jobs, g.slots)

	row, slot := g.openingCell(rows, s)
	g.rows.Load(layout.rows, 0, len(layout.rows))
	g.rows.SetHeight(min(len(layout.rows), firstRows)) // or the selection would start on the top row
	g.rows.Move(slices.IndexFunc(layout.rows, func(r grid.Row) bool { return r.ID == row.ID }))
	g.pinned = slot
	g.findPinned()
	return err
}

// openingCell returns the cell of the subject's run if that went wrong, or of its job
// if that is failing; else the latest failure; else the newest slot of the first row.
func (g *gridPage) openingCell(rows []grid.Row, s subject) (grid.Row, time.Time) {
	own, ownCells := rows[0], g.histories[rows[0].ID].cells
	run := s.ended
	if run != nil && run.Outcome != job.OK && own.Job == run.Job {
		if _, shown := g.columnsOf(&own).Find(run.Scheduled); shown {
			return own, run.Scheduled
		}
	}
	if own.Job == s.job && len(ownCells) > 0 && ownCells[0].Failed() {
		rows = rows[:1]
	}
	var latest *job.Run
	for _, row := range rows {
		for _, column := range g.columnsOf(&row) {
			cell := g.histories[row.ID].cells.At(column.Slot)
			if cell.Failed() && (latest == nil || cell.Result().Finished.After(latest.Finished)) {
				own, latest = row, cell.Result()
			}
		}
	}
	if latest == nil {
		return own, time.Time{}
	}
	return own, latest.Scheduled
}

func (g *gridPage) keys() keyTable {
	return slices.Concat(
		triggerKeys(),
		section("Look", detailsKey(onSubject(showDetails)), outputKey(), findKey(), timelineKey()),
		section("Grid",
			look("left", "An earlier slot; a later", func(c *console) { g.moveColumn(c, +1) }).hint("earlier"),
			look("right", "", func(c *console) { g.moveColumn(c, -1) }).hint("later"),
			look("v", "Close the grid", (*console).back),
		),
	)
}

func (g *gridPage) hints() hints     { return hints{always: "l X enter left right esc ?", ifRoom: "b K F"} }
func (g *gridPage) visibleRows() int { return g.rows.Height() }

func (g *gridPage) close() {
	g.layout.stop()
	g.flowSummary.stop()
	g.expected.stop()
}

// columnsOf returns the slots of a row, the newest first.
func (g *gridPage) columnsOf(row *grid.Row) grid.Cells {
	root := g.histories[grid.ID{Job: row.Root}]
	cells := root.columns(g.now)
	return cells[:min(len(cells), g.slots)]
}

// selectedColumn returns the cell of the selected row's root, which has no slot if there is none.
func (g *gridPage) selectedColumn() *grid.Cell {
	row := g.rows.Selected()
	if row != nil {
		columns := g.columnsOf(row)
		if g.column < len(columns) {
			return &columns[g.column]
		}
	}
	return &grid.Cell{}
}

// selectedCell returns a cell with no runs if nothing is selected.
func (g *gridPage) selectedCell() *grid.Cell {
	row := g.rows.Selected()
	if row == nil {
		return &grid.Cell{}
	}
	return new(g.histories[row.ID].cells.At(g.selectedColumn().Slot))
}

func (g *gridPage) subject() subject {
	row := g.rows.Selected()
	if row == nil {
		return subject{}
	}
	s := subject{job: row.Job, key: row.Job}
	for _, queued := range g.histories[row.ID].queue {
		if !wording.IsPendingRun(&queued) && (s.row == nil || queued.Trigger == row.Trigger) {
			s = rowSubject(queued)
		}
	}
	cell := g.selectedCell()
	s.run, s.slot = 0, cell.Slot
	run := cell.Result()
	if run != nil {
		s.selectRun(run)
	}
	return s
}

// move keeps the column. From one job to another that has slots of its own, that is another slot.
func (g *gridPage) move(c *console, rows int) {
	before := g.rows.Selected()
	g.rows.Move(rows)
	if before != nil && before.Root != g.rows.Selected().Root {
		g.pinned = time.Time{}
	}
	c.poller.reload()
}

func (g *gridPage) moveColumn(c *console, back int) {
	row := g.rows.Selected()
	if row == nil {
		return
	}
	columns := g.columnsOf(row)
	g.column, g.pinned = max(0, min(g.column+back, len(columns)-1)), time.Time{}
	if g.column > 0 {
		g.pinned = columns[g.column].Slot
	}
	if g.column >= g.slots-1 {
		g.slots = min(2*g.slots, maxSlots)
	}
	c.poller.reload()
}

// findPinned moves the selection with its slot, as newer ones come.
func (g *gridPage) findPinned() {
	row := g.rows.Selected()
	if row == nil {
		return
	}
	columns := g.columnsOf(row)
	if !g.pinned.IsZero() {
		g.column, _ = columns.Find(g.pinned)
	}
	if g.column >= g.slots-1 {
		g.slots = min(2*g.slots, maxSlots)
	}
	g.column = max(0, min(g.column, len(columns)-1))
	if g.column > 0 {
		g.pinned = columns[g.column].Slot
	}
}

func (g *gridPage) click(c *console, at image.Point) {
	if at.Y < g.cellsArea.Min.Y || at.Y >= g.cellsArea.Max.Y {
		return
	}
	g.move(c, (at.Y-g.cellsArea.Min.Y)/g.rowPitch-g.rows.Row())
	if at.In(g.cellsArea) {
		column := g.newestShown + (g.cellsArea.Max.X-2-at.X)/cellPitch
		g.moveColumn(c, column-g.column)
	}
}

func (g *gridPage) query(c *console) query {
	var rows []grid.Row
	for _, row := range g.rows.Visible() {
		rows = append(rows, *row)
	}
	var (
		histories, slots = g.histories, g.slots
		changed          bool
		preview          = g.previewQuery(c)
	)
	more := func(ctx context.Context, viewer core.Viewer, s *core.Snapshot) (err error) {
		histories, changed, err = histories.renewed(ctx, viewer, rows, s.Jobs, slots)
		if err != nil || preview.more == nil {
			return err
		}
		return preview.more(ctx, viewer, s)
	}
	return query{view: core.View{Jobs: jobsOf(rows)}, more: more, apply: func(s core.Snapshot) {
		g.histories, g.now = histories, s.Status.Now
		g.findPinned()
		if preview.apply != nil {
			preview.apply(s)
		}
		if g.choosePreview() || !g.hasVisibleHistories() {
			c.poller.refresh()
		}
		g.readWholeFlow(c, changed)
	}}
}

func (g *gridPage) hasVisibleHistories() bool {
	for _, row := range g.rows.Visible() {
		if _, known := g.histories[row.ID]; !known {
			return false
		}
	}
	return true
}

// choosePreview turns to the output of the selected cell, and reports whether that is another run's.
func (g *gridPage) choosePreview() bool {
	run := g.selectedCell().Result()
	switch {
	case run == nil || !run.Outcome.Started():
		g.preview = nil
	case g.preview == nil || g.preview.id != run.ID:
		g.preview = &output{id: run.ID, run: run, follow: true}
		return true
	}
	return false
}

func (g *gridPage) previewQuery(c *console) query {
	g.choosePreview()
	if g.preview == nil {
		return query{}
	}
	return g.preview.query(c)
}

// isGoing reports whether a flow has anything left to run, as far as is known.
func (g *gridPage) isGoing(flow job.RunID) bool {
	for _, r := range g.histories {
		if slices.ContainsFunc(r.queue, func(row core.Row) bool { return row.Flow == flow }) {
			return flow != 0
		}
	}
	root := g.selectedColumn().Result()
	return flow != 0 && root != nil && root.Outcome == job.Running || g.flowSummary.answer(flow).Results[job.Running] > 0
}

// readWholeFlow keeps up to date what cannot be told from the rows on screen.
func (g *gridPage) readWholeFlow(c *console, changed bool) {
	scope, rows, now := g.scope, g.layout.value.rows, g.now
	if !g.layout.value.partial { // the next triggers of a large group are others each time
		read := func(ctx context.Context) (gridLayout, error) { return readLayout(ctx, c.control, scope) }
		g.layout.keepFresh(&c.tasks, scope, endedMaxAge, read, func() { g.rows.Load(g.layout.value.rows, 0, len(g.layout.value.rows)) })
	}

	flow := g.selectedColumn().Flow()
	if flow == 0 {
		return
	}
	var expected []core.ExpectedStep
	maxAge := endedMaxAge
	if g.isGoing(flow) {
		expected, maxAge = g.expected.answer(flow).Steps, goingMaxAge
		read := func(ctx context.Context) (flowForecast, error) { return readFlowForecast(ctx, c.control, flow, now) }
		g.expected.keepFresh(&c.tasks, flow, maxAge, read, nil)
	}
	read := func(ctx context.Context) (grid.FlowSummary, error) {
		return readFlowSummary(ctx, c.control, rows, flow, expected, now)
	}
	g.flowSummary.outdated = g.flowSummary.outdated || changed
	g.flowSummary.keepFresh(&c.tasks, flow, maxAge, read, nil)
}

func (g *gridPage) runScope() journal.Query { return journal.Query{Job: g.subject().job} }
