package tui

import (
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/grid"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// cellBox describes the selected cell: its attempts, what it waits for or has held up, and the end of its output.
func (g *gridPage) cellBox(f *frame, inside ui.Size) ui.Box {
	row := g.rows.Selected()
	if row == nil {
		return ui.Box{}
	}
	box := ui.Box{Title: wording.Key(row.Job), Caption: ui.Tags(ui.Dim, wording.Follows(row.Job, row.After, row.When))}
	cell := g.selectedCell()
	if cell.Slot.IsZero() {
		return box
	}
	runs := lastOf(cell.Runs, max(2, inside.Height/3))
	earlier := len(cell.Runs) - len(runs)
	if earlier > 0 {
		box.Count = ui.Dim.Line("and " + plural.Count(earlier, "earlier attempt"))
	}
	for i := range runs {
		box.Rows = append(box.Rows, attemptLine(f, &runs[i]))
	}
	history := g.histories[row.ID]
	pending := history.pending(cell.Slot, g.now)
	switch {
	case pending != nil:
		box.Rows = append(box.Rows, append(ui.Line{cellGlyph(&grid.Cell{}, pending), ui.Space(1)}, causesLine(f, pending)...))
	case len(runs) == 0:
		box.Rows = append(box.Rows, ui.Dim.Line("History has no run of it for this slot."))
	default:
		heldUp := g.flowSummary.answer(g.selectedColumn().Flow()).HeldUp[cell.Result().ID]
		if len(heldUp) > 0 && cell.Failed() {
			box.Rows = append(box.Rows, ui.Warn.Line("  It held up "+listNames(heldUp, 5)+"."))
		}
	}
	if inside.Height-len(box.Rows) > cellBoxRows {
		box.Rows = append(box.Rows, nil)
	}
	room := ui.Size{Width: inside.Width, Height: inside.Height - len(box.Rows)}
	if g.preview != nil && room.Height > 0 {
		box.Rows = append(box.Rows, g.preview.tail(f, room)...)
	}
	return box
}

func attemptLine(f *frame, run *job.Run) ui.Line {
	line := outcomeLine(run.Outcome)
	note := wording.RunNote(run)
	if note != "" {
		line = line.Tag(markOf(run.Outcome).Style.Text(note))
	}
	line = line.Tag(ui.Dim.Text(runLabel(f, run))).Tag(ui.Dim.Text(f.clock.Time(run.Started)))
	if run.Outcome.Started() && run.Outcome != job.Running {
		line = line.Tag(ui.Dim.Text("took " + took(f, run)))
	}
	if wording.Lateness(run.Late).Tone == wording.Warning {
		line = line.Tag(ui.Warn.Text("waited " + timetext.Brief(run.Late)))
	}
	return line
}
