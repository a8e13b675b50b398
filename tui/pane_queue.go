package tui

import (
	"slices"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// queue is the pane of triggers, in the order in which they will fire.
type queue struct {
	list.List[core.Row, job.Key]
	group, filter string
	longestName   int
}

func newQueue() queue { return queue{List: list.New(func(r core.Row) job.Key { return r.Trigger })} }

func (q *queue) subject() subject {
	row := q.Selected()
	if row != nil {
		return rowSubject(*row)
	}
	return subject{}
}

// The queue's columns.
const (
	queueIn = iota
	queueAt
	queueName
	queueState
	queuePriority
	queueSchedule
	queueRuns
	queueNote
	queueColumns
)

// table lays out the columns. The names get the room that the longest so far has
// needed, so that the columns keep still as rows come and go.
func (q *queue) table(f *frame, width int) *ui.Table {
	for _, row := range q.Visible() {
		q.longestName = max(q.longestName, f.Width(ui.Plain.Text(nameOf(row))))
	}
	// What the other columns need at least, with the runs and with the priority as well.
	const withRuns, withPriority = 36, 40
	name := min(q.longestName, 32)
	return f.Table(width, []ui.Column{
		queueIn:       {Title: "in", Width: 6, Right: true},
		queueAt:       {Title: "at", Width: 10, From: 120, Right: true},
		queueName:     {Title: "trigger", Width: max(12, min(name, width-withRuns)), Grow: 4, Max: max(q.longestName, 20)},
		queueState:    {Title: "state", Width: 9, From: 29},
		queuePriority: {Title: "pri", Width: 3, From: max(58, name+withPriority), Right: true},
		queueSchedule: {Title: "schedule", Width: 12, Grow: 5, From: 44},
		queueRuns:     {Title: "runs", Width: 5, Grow: 1, Max: 8, From: 58},
		queueNote:     {Title: "note", Width: 21, Grow: 2, From: 104},
	})
}

func (q *queue) box(f *frame, inside ui.Size, focused bool) ui.Box {
	q.SetHeight(inside.Height - 1)
	box := ui.Box{
		Focused: focused, Title: "Queue",
		Caption: ui.Tags(ui.Accent, q.group, prefixed("/", q.filter)),
		Note:    q.note(f),
		Count:   position(q.Cursor(), q.Total(), q.Height()),
	}
	if q.Total() == 0 {
		box.Rows = f.Centre(inside, q.whyEmpty(f, inside.Width)...)
		return box
	}
	table := q.table(f, inside.Width)
	box.Rows = make([]ui.Line, 1+q.Height())
	box.Rows[0] = table.Titles()
	for y, row := range q.Visible() {
		box.Rows[1+y] = queueRow(f, table, row)
	}
	box.Selected, box.Pointer = 1+q.Row(), pointer(focused, ui.Hollow)
	return box
}

// note explains the selected row in full.
func (q *queue) note(f *frame) ui.Line {
	row := q.Selected()
	if row == nil {
		return nil
	}
	line := causesLine(f, row)
	if q.Cursor() >= q.Height() {
		line = line.Tag(inlineHint("g", "back to the head")...)
	}
	return line
}

func queueRow(f *frame, table *ui.Table, row *core.Row) ui.Line {
	causes := causesOf(f, row)
	name := ui.Plain
	if slices.ContainsFunc(causes, func(c wording.Cause) bool { return c.Tone == wording.Bad }) {
		name = ui.Bad | ui.Bold
	}
	cells := [queueColumns]ui.Line{
		queueIn:       {countdown(f, row)},
		queueName:     keyLine(f, wording.RowKey(row), name, table.Width(queueName)),
		queueState:    {stateOf(row)},
		queueSchedule: ui.Plain.Line(row.ScheduleIn(f.clock.Zone)),
		queueRuns:     sparkline(row.Recent, table.Width(queueRuns)),
	}
	if !row.Next.IsZero() && row.Pause == nil {
		cells[queueAt] = ui.Dim.Line(f.clock.Time(row.Next))
	}
	if !row.ByHand && row.Origin != job.Backfill { // which stands behind any priority
		priority := ui.Plain
		if row.Priority == trigger.DefaultPriority {
			priority = ui.Dim
		}
		cells[queuePriority] = priority.Line(strconv.Itoa(row.Priority))
	}
	p := row.Progress
	if p != nil {
		cells[queueRuns] = ui.Gauge(float64(p.Current-1)/float64(p.Total), ui.Busy, table.Width(queueRuns))
	}
	// With no column of its own, why a row does not fire matters more than when it would.
	column := queueNote
	if table.Width(queueNote) == 0 {
		column = queueSchedule
		causes = slices.DeleteFunc(causes, func(c wording.Cause) bool { return c.Tone == wording.Busy }) // it is firing
	}
	brief := briefCause(f, causes, table.Width(column))
	if brief != nil {
		cells[column] = brief
	}
	return table.Row(cells[:])
}

// briefCause returns the first cause that belongs in a row, as fully as fits, or nil.
func briefCause(f *frame, causes []wording.Cause, width int) ui.Line {
	for _, cause := range causes {
		for i, brief := range cause.Briefs {
			line := toneStyles[cause.Tone].Line(brief)
			if i == len(cause.Briefs)-1 || f.Width(line...) <= width {
				return line
			}
		}
	}
	return nil
}

func countdown(f *frame, row *core.Row) ui.Span {
	left := row.Next.Sub(f.clock.Now)
	switch {
	case row.Next.IsZero() || row.Pause != nil || row.State == trigger.Error:
		return ui.Dim.Text(noValue)
	case left <= 0:
		return ui.Warn.Text("due")
	case left < tenthsBelow:
		return ui.Bold.Text(f.ticking(left))
	default:
		// Rounded up, so that it and the clock add up to the fire time.
		return ui.Plain.Text(f.ticking(left + time.Second - 1))
	}
}

func (q *queue) whyEmpty(f *frame, width int) []ui.Line {
	nothingYet := ui.Bold.Line("Nothing is scheduled yet.")
	switch {
	case f.loading:
		return nil
	case q.filter != "" || q.group != "":
		return []ui.Line{ui.Plain.Line("No trigger matches."), inlineHint("esc", "shows them all")}
	case f.readOnly:
		return []ui.Line{nothingYet}
	}
	way := func(how, what string) ui.Line { return f.Left(inlineHint(pad(how, 15), what), min(width, 44)) }
	return []ui.Line{
		nothingYet, nil,
		way("a", "add a trigger here"),
		way("belfry -f FILE", "run a job file or a crontab"),
		way("belfry demo", "watch an example"),
	}
}
