package tui

import (
	"context"
	"fmt"
	"slices"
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
