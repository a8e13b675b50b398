package tui

import (
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// queue is the pane of triggers, in the order in which they will fire.
type queue struct {
	list.List[core.Row, job.Key]
	group, filter string
	longestName   int
}

func newQueue() queue { return queue{List: list.New(func(r core.Row) job.Key { return r.Trigger })} }

func (q *queue) subject() subject {
	if row := q.Selected(); row != nil {
		return rowSubject(*row)
	}
	return subject{}
}

const (
	queueIn = iota
	queueAt
	queueName
	queueState
	queuePriority
	queueSchedule
	queueRuns
	queueWhy
)

// columns lays out the table. The names get the room that the longest so far has
// needed, so that the columns keep still as rows come and go.
func (q *queue) columns(a screen.Area) []screen.Area {
	for _, row := range q.Visible() {
		q.longestName = max(q.longestName, a.Measure(screen.Plain.Text(nameOf(row))))
	}
	nameShare := 4
	if a.Width() >= 120 {
		nameShare = 8
	}
	return a.Table([]screen.Column{
		queueIn:       {Title: "in", Width: 6, Right: true},
		queueAt:       {Title: "at", Width: 10, From: 120, Right: true},
		queueName:     {Title: "trigger", Width: 12, Grow: nameShare, Max: max(q.longestName, 20)},
		queueState:    {Title: "state", Width: 9, From: 29},
		queuePriority: {Title: "pri", Width: 3, From: 58, Right: true},
		queueSchedule: {Title: "schedule", Width: 12, Grow: 5, From: 44},
		queueRuns:     {Title: "runs", Width: 5, Grow: 1, Max: 8, From: 58},
		queueWhy:      {Title: "note", Width: 21, Grow: 2, From: 104},
	})
}

func (q *queue) draw(m *model, a screen.Area, focused bool) screen.Area {
	q.SetHeight(a.Height() - 3)
	inside := screen.Box{
		Focused: focused, Title: "Queue",
		Caption: tags(screen.Accent, q.group, prefixed("/", q.filter)),
		Note:    q.note(m),
		Count:   position(q.Cursor(), q.Total(), q.Height()),
	}.Draw(a)
	if q.Total() == 0 {
		q.drawEmpty(m, inside)
		return inside.Rows(0, 0)
	}
	columns := q.columns(inside.Padded())
	for y, row := range q.Visible() {
		drawRow(m, columns, y, row)
	}
	rows := inside.Below(1)
	rows.Select(q.Row(), focused)
	return rows
}

// note explains the selected row in full.
func (q *queue) note(m *model) screen.Line {
	row := q.Selected()
	if row == nil {
		return nil
	}
	var line screen.Line
	for _, cause := range m.causes(row) {
		line = join(line, cause.style.Text(cause.full))
	}
	if q.Cursor() >= q.Height() {
		line = join(line, hintLine([]hint{{"g", "back to the head"}})...)
	}
	return line
}

func drawRow(m *model, columns []screen.Area, y int, row *core.Row) {
	columns[queueIn].Right(y, m.countdown(row))
	if !row.Next.IsZero() && row.Pause == nil {
		columns[queueAt].Right(y, screen.Dim.Text(m.clock(row.Next)))
	}
	name := screen.Plain
	if lastFailure(row) != "" || row.Overdue != "" || row.State == trigger.Error {
		name = screen.Bad | screen.Bold
	}
	printKey(columns[queueName], y, keyOf(row), name)
	columns[queueState].Print(0, y, stateOf(row))
	if !row.ByHand {
		priority := screen.Plain
		if row.Priority == trigger.DefaultPriority {
			priority = screen.Dim
		}
		columns[queuePriority].Right(y, priority.Text(strconv.Itoa(row.Priority)))
	}
	sparkline(columns[queueRuns], y, row.Recent)

	// With no column of its own, why a row does not fire matters more than when it would.
	note := columns[queueWhy]
	if note.Width() == 0 {
		note = columns[queueSchedule]
	}
	why := m.briefCause(row, note)
	note.Print(0, y, why)
	if why.Text == "" || note != columns[queueSchedule] {
		columns[queueSchedule].Print(0, y, screen.Plain.Text(row.ScheduleIn(m.zone)))
	}
}

func (m *model) countdown(row *core.Row) screen.Span {
	switch left := row.Next.Sub(m.now); {
	case row.Next.IsZero() || row.Pause != nil || row.State == trigger.Error:
		return screen.Dim.Text(nothing)
	case left <= 0:
		return screen.Warn.Text("due")
	case left < tenthsBelow:
		return screen.Bold.Text(m.ticking(left))
	default:
		// Rounded up, so that it and the clock add up to the fire time.
		return screen.Plain.Text(m.ticking(left + time.Second - 1))
	}
}

func (q *queue) drawEmpty(m *model, a screen.Area) {
	switch {
	case m.status.Mode == "" || !m.link.settled():
	case q.filter != "" || q.group != "":
		a.Middle(screen.Line{screen.Plain.Text("No trigger matches.")}, hintLine([]hint{{"esc", "shows them all"}}))
	case m.opts.ReadOnly:
		a.Middle(screen.Line{screen.Bold.Text("Nothing is scheduled yet.")})
	default:
		way := func(how, what string) screen.Line {
			return screen.Line{(screen.Accent | screen.Bold).Text(pad(how, 16)), screen.Dim.Text(pad(what, 28))}
		}
		a.Middle(
			screen.Line{screen.Bold.Text("Nothing is scheduled yet.")}, nil,
			way("a", "add a trigger here"),
			way("belfry -f FILE", "run a job file or a crontab"),
			way("belfry demo", "watch an example"),
		)
	}
}
