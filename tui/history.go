package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

var (
	failures = []job.Outcome{job.Failed, job.TimedOut, job.Killed, job.Interrupted}
	started  = append([]job.Outcome{job.Running, job.OK}, failures...)

	// outcomeFilters are what o steps through. Running jobs are in the pool's pane.
	outcomeFilters = []struct {
		name     string
		outcomes []job.Outcome
	}{
		{"", append([]job.Outcome{job.OK, job.Missed, job.Vetoed}, failures...)},
		{"not ok", append([]job.Outcome{job.Missed, job.Vetoed}, failures...)},
		{"failed", failures},
		{"missed", []job.Outcome{job.Missed}},
		{"ok", []job.Outcome{job.OK}},
	}
)

type runList = list.List[job.Run, job.RunID]

func newRunList() runList { return list.New(func(r job.Run) job.RunID { return r.ID }) }

// history is the pane of finished runs, newest first. It loads older ones as it
// is scrolled back.
type history struct {
	runList
	group    string
	filter   string // as typed
	meaning  meaning
	outcomes int // in outcomeFilters
}

// A meaning is what a typed filter has been found to pick.
type meaning struct {
	typed string
	query journal.Query
	label string
}

func newHistory() history { return history{runList: newRunList()} }

func (h *history) subject() subject {
	if run := h.Selected(); run != nil {
		return runSubject(run)
	}
	return subject{}
}

func (h *history) nextOutcomes() {
	h.outcomes = (h.outcomes + 1) % len(outcomeFilters)
	h.Head()
}

// clearFilters reports whether there were any.
func (h *history) clearFilters() bool {
	had := h.filter != "" || h.outcomes != 0
	h.filter, h.outcomes = "", 0
	h.Head()
	return had
}

func (h *history) query(group string) query {
	var (
		typed, meant = strings.TrimSpace(h.filter), h.meaning
		outcomes     = outcomeFilters[h.outcomes].outcomes
		limit        = 2*h.Height() + 1
		following    = h.Following()
		top          = h.Cursor() - h.Row()
		loaded       = h.Items()
		runs         []job.Run
	)
	more := func(ctx context.Context, c core.Viewer) (err error) {
		if meant.typed != typed {
			if meant, err = interpret(ctx, c, typed); err != nil {
				return err
			}
		}
		q := meant.query
		q.Outcomes, q.Limit = outcomes, limit
		if typed == "" {
			q.Group = group
		}
		if top == 0 {
			runs, err = c.History(ctx, q)
			if err != nil || following == 0 || slices.ContainsFunc(runs, func(r job.Run) bool { return r.ID == following }) {
				return err
			}
		}
		// Scrolled back: what is in view stays put, and the list grows downwards.
		q.Before = loaded[top].ID + 1
		runs, err = c.History(ctx, q)
		runs = append(slices.Clip(loaded[:top]), runs...)
		return err
	}
	return query{more: more, apply: func(core.Snapshot) {
		h.meaning, h.group = meant, group
		if h.Following() == following || h.Holds(runs) {
			h.Load(runs, 0, len(runs))
		}
	}}
}

// interpret finds what typed text picks in a journal, which matches whole names
// only: a job, a group, or else the first job in the queue that the text is part of.
func interpret(ctx context.Context, c core.Viewer, typed string) (meaning, error) {
	if typed == "" {
		return meaning{}, nil
	}
	group, key := strings.TrimSuffix(typed, "/"), job.Key(typed).Canonical()
	guesses := []meaning{
		{typed, journal.Query{Name: typed}, "job " + typed},
		{typed, journal.Query{Job: key}, "job " + typed},
		{typed, journal.Query{Group: group}, "group " + group},
	}
	for _, guess := range guesses {
		q := guess.query
		q.Limit = 1
		if runs, err := c.History(ctx, q); err != nil || len(runs) > 0 {
			return guess, err
		}
	}
	s, err := c.Snapshot(ctx, core.View{Filter: typed, Rows: core.Window{Limit: 1}})
	if err != nil || len(s.Rows.Items) == 0 {
		return guesses[0], err
	}
	key = s.Rows.Items[0].Job
	return meaning{typed, journal.Query{Job: key}, "job " + label(key)}, nil
}

func (h *history) draw(m *model, a screen.Area, focused bool) screen.Area {
	h.SetHeight(a.Height() - 3)
	picks := h.group
	if h.meaning.typed != "" {
		picks = h.meaning.label
	}
	box := screen.Box{Focused: focused, Title: "History", Caption: tags(screen.Accent, picks, outcomeFilters[h.outcomes].name)}
	if run := h.Selected(); focused && run != nil {
		box.Note = tags(screen.Dim, fmt.Sprintf("run %d", run.ID), reasonOf(run), "due "+m.clock(run.Scheduled))
	}
	if h.Cursor() > h.Row() {
		box.Count = hintLine([]hint{{"g", "newest"}})
	}
	inside := box.Draw(a)
	if h.Total() == 0 {
		text := "Nothing has run yet."
		if box.Caption != nil {
			text = "No run matches."
		}
		inside.Middle(screen.Line{screen.Dim.Text(text)})
		return inside.Rows(0, 0)
	}
	return drawRuns(m, inside, &h.runList, true, focused)
}

const (
	runTime = iota
	runOutcome
	runJob
	runTook
	runLate
	runID
	runNote
)

// drawRuns draws a table of runs, with or without their jobs, and returns the area of its rows.
func drawRuns(m *model, a screen.Area, runs *runList, withJobs, focused bool) screen.Area {
	timeWidth, outcomeWidth := 0, 8
	for _, run := range runs.Visible() {
		timeWidth = max(timeWidth, len(m.clock(run.Started)))
	}
	if a.Width() >= 100 {
		outcomeWidth = len("x interrupted")
	}
	specs := []screen.Column{
		runTime:    {Title: "started", Width: timeWidth},
		runOutcome: {Title: "outcome", Width: outcomeWidth},
		runJob:     {Title: "job", Width: 11, Grow: 2, Max: 32},
		runTook:    {Title: "took", Width: 6, From: 36, Right: true},
		runLate:    {Title: "late", Width: 5, From: 43, Right: true},
		runID:      {Title: "run", Width: 8, From: 110, Right: true},
		runNote:    {Title: " note", Width: 12, Grow: 4, From: 64},
	}
	if !withJobs {
		specs[runJob].From, specs[runNote].From = a.Width(), 44
	}
	columns := a.Padded().Table(specs)
	rows := a.Below(1)
	for y, run := range runs.Visible() {
		outcome := outcomeOf(run)
		columns[runTime].Print(0, y, screen.Dim.Text(m.clock(run.Started)))
		columns[runOutcome].Print(0, y, outcome)
		printKey(columns[runJob], y, run.Job, screen.Plain)
		columns[runID].Right(y, screen.Dim.Text(strconv.FormatInt(int64(run.ID), 10)))
		note := screen.Dim.Text(reasonOf(run))
		if run.Outcome != job.OK {
			note.Style = outcome.Style
		}
		columns[runNote].Print(1, y, note)
		if columns[runNote].Width() == 0 && run.Outcome != job.OK && note.Text != "" {
			// With no column of its own, the reason matters more than the times.
			rows.At(columns[runTook].Bounds.Union(columns[runLate].Bounds)).Print(0, y, note)
			continue
		}
		columns[runTook].Right(y, screen.Plain.Text(m.took(run)))
		if run.Outcome != job.Missed {
			columns[runLate].Right(y, lateness(run.Late, screen.Dim))
		}
	}
	if focused {
		rows.Select(runs.Row(), true)
	}
	return rows
}
