package tui

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

type runList = list.List[job.Run, job.RunID]

func newRunList() runList { return list.New(func(r job.Run) job.RunID { return r.ID }) }

// markOf returns an outcome's glyph, in its style.
func markOf(outcome job.Outcome) ui.Span {
	switch wording.Outcome(outcome).Tone {
	case wording.Good:
		return ui.Good.Glyph("✓")
	case wording.Busy:
		return ui.Busy.Glyph("●")
	case wording.Bad:
		return ui.Bad.Glyph("✗")
	case wording.Quiet:
		return ui.Dim.Glyph("⊘")
	default:
		return ui.Warn.Glyph("○")
	}
}

// outcomeLine returns an outcome after its glyph.
func outcomeLine(outcome job.Outcome) ui.Line {
	mark := markOf(outcome)
	return ui.Line{mark, mark.Style.Text(" " + string(outcome))}
}

// took returns how long a run took, or has been going.
func took(f *frame, run *job.Run) string {
	d, started := wording.Took(run, f.clock.Now)
	switch {
	case !started:
		return noValue
	case run.Outcome == job.Running:
		return f.ticking(d)
	}
	return timetext.Brief(d)
}

// sparkline returns a job's last runs: a block as high as each success was long,
// and the glyph of anything else.
func sparkline(marks []core.RunSummary, width int) ui.Line {
	marks = lastOf(marks, width)
	longest := time.Duration(1)
	for _, mark := range marks {
		if mark.Outcome == job.OK {
			longest = max(longest, mark.Duration)
		}
	}
	line := make(ui.Line, len(marks))
	for i, mark := range marks {
		line[i] = markOf(mark.Outcome)
		if mark.Outcome == job.OK {
			// Short of the top, so that the rows of a table do not run together.
			line[i] = ui.Level(0.6*float64(mark.Duration)/float64(longest), ui.Good)
		}
	}
	return line
}

// The columns of a table of runs.
const (
	runTime = iota
	runOutcome
	runJob
	runTook
	runLate
	runID
	runNode
	runNote
	runColumns
)

// runRows returns the runs that are in view, under a row of titles.
func runRows(f *frame, runs *runList, width int, withJobs bool) []ui.Line {
	table := runTable(f, runs, width, withJobs)
	rows := make([]ui.Line, 1+runs.Height())
	rows[0] = table.Titles()
	for y, run := range runs.Visible() {
		rows[1+y] = runRow(f, table, run)
	}
	return rows
}

func runTable(f *frame, runs *runList, width int, withJobs bool) *ui.Table {
	timeWidth, nodeWidth, jobWidth, outcomeWidth := 0, 0, 18, f.Width(outcomeLine(job.Failed)...)
	for _, run := range runs.Visible() {
		timeWidth = max(timeWidth, len(f.clock.Time(run.Started)))
		nodeWidth = max(nodeWidth, f.Width(ui.Plain.Text(nodeName(f, run))))
		jobWidth = max(jobWidth, f.Width(ui.Plain.Text(wording.Key(run.Job))))
		outcomeWidth = max(outcomeWidth, f.Width(outcomeLine(run.Outcome)...))
	}
	columns := []ui.Column{
		runTime:    {Title: "started", Width: timeWidth},
		runOutcome: {Title: "outcome", Width: outcomeWidth},
		runJob:     {Title: "job", Width: 7, Grow: 4, Max: 32},
		runTook:    {Title: "took", Width: 6, From: 36, Right: true},
		runLate:    {Title: "late", Width: 5, From: 43, Right: true},
		runID:      {Title: "run", Width: 8, From: 110, Right: true},
		runNode:    {Title: "node", Width: min(max(nodeWidth, len("node")), 16), From: 88},
		runNote:    {Title: " note", Width: 12, Grow: 4, From: 64},
	}
	if nodeWidth == 0 {
		columns[runNode].From = ui.Never
	}
	switch {
	case !withJobs:
		columns[runJob].From = ui.Never
		columns[runNote].From = 44
	case width >= columns[runNote].From:
		columns[runJob].Max = min(jobWidth, columns[runJob].Max) // the notes can use the rest
	}
	return f.Table(width, columns)
}

func runRow(f *frame, table *ui.Table, run *job.Run) ui.Line {
	note := ui.Dim.Text(wording.RunNote(run))
	if run.Outcome == job.Skipped { // room is short, and its cause is most likely in its own group
		note = ui.Dim.Text(strings.TrimPrefix(note.String(), run.Job.Group()+"/"))
	}
	if run.Outcome != job.OK {
		note.Style = markOf(run.Outcome).Style
	}
	cells := [runColumns]ui.Line{
		runTime:    ui.Dim.Line(f.clock.Time(run.Started)),
		runOutcome: outcomeLine(run.Outcome),
		runJob:     keyLine(f, run.Job, ui.Plain, table.Width(runJob)),
		runTook:    ui.Plain.Line(took(f, run)),
		runID:      ui.Dim.Line(strconv.FormatInt(int64(run.ID), 10)),
		runNode:    ui.Dim.Line(run.Node),
		runNote:    {ui.Space(1), note},
	}
	if run.Outcome != job.Missed && run.Outcome != job.Skipped {
		cells[runLate] = ui.Line{lateness(run.Late, ui.Dim)}
	}
	if table.Width(runNote) > 0 || table.Width(runTook) == 0 || run.Outcome == job.OK || note.String() == "" {
		return table.Row(cells[:])
	}

	// With no column of its own, why a run went wrong matters more than its times.
	// It takes their room, and what the job's name leaves.
	start := min(table.Start(runTook), table.Start(runJob)+f.Width(cells[runJob]...)+2)
	end := max(table.End(runTook), table.End(runLate))
	row := table.Row(cells[:runJob])
	row = append(f.Left(row, table.Start(runJob)), f.Cut(cells[runJob], table.Width(runJob))...)
	return append(f.Left(row, start), f.Right(ui.Line{note}, end-start)...)
}

// flowName returns nothing for a run that is in no flow.
func flowName(number job.RunID) string {
	if number == 0 {
		return ""
	}
	return fmt.Sprint("flow ", number)
}

// nodeName says where a run ran, unless that is the only node that there is.
func nodeName(f *frame, run *job.Run) string {
	if len(f.status.Nodes) == 1 && f.status.Nodes[0].Name == run.Node {
		return ""
	}
	return run.Node
}

// runLabel gives a run's number and, in a cluster, its node.
func runLabel(f *frame, run *job.Run) string {
	return fmt.Sprint("run ", run.ID) + prefixed(" on ", nodeName(f, run))
}
