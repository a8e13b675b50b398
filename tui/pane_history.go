package tui

import (
	"context"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// outcomeFilters are what o steps through. Running jobs are in the pool's pane.
var outcomeFilters = []struct {
	name     string
	outcomes []job.Outcome
}{
	{"", outcomesExcept(job.Running)},
	{"not ok", outcomesExcept(job.Running, job.OK)},
	{"failed", job.BadOutcomes()},
	{"missed", []job.Outcome{job.Missed}},
	{"skipped", []job.Outcome{job.Skipped}},
	{"ok", []job.Outcome{job.OK}},
}

func outcomesExcept(left ...job.Outcome) []job.Outcome {
	return slices.DeleteFunc(job.Outcomes(), func(o job.Outcome) bool { return slices.Contains(left, o) })
}

// history is the pane of finished runs, newest first. It loads older ones as it
// is scrolled back.
type history struct {
	runList
	filter        string // as typed
	outcomeFilter int    // in outcomeFilters

	// The filter as last loaded, and whose runs it was found to pick.
	loadedFilter string
	picks        journal.Query
}

func newHistory() history { return history{runList: newRunList()} }

func (h *history) subject() subject {
	run := h.Selected()
	if run != nil {
		return runSubject(run)
	}
	return subject{}
}

func (h *history) setFilter(text string) {
	h.filter = text
	h.Head()
}

func (h *history) nextOutcomeFilter() {
	h.outcomeFilter = (h.outcomeFilter + 1) % len(outcomeFilters)
	h.Head()
}

func (h *history) filtered() bool { return h.filter != "" || h.outcomeFilter != 0 }

func (h *history) clearFilters() {
	h.outcomeFilter = 0
	h.setFilter("")
}

// query loads the runs that the typed filter picks or, without one, those of a group.
func (h *history) query(group string) query {
	before := *h // what the background may read
	filter := strings.TrimSpace(h.filter)
	picks := h.picks
	var runs []job.Run
	more := func(ctx context.Context, viewer core.Viewer, _ *core.Snapshot) (err error) {
		switch filter {
		case "":
			picks = journal.Query{Group: group}
		case before.loadedFilter:
		default:
			picks, err = lookup.Filter(ctx, viewer, filter)
		}
		if err != nil {
			return err
		}
		runs, err = before.read(ctx, viewer, picks)
		return err
	}
	return query{more: more, apply: func(core.Snapshot) {
		h.loadedFilter, h.picks = filter, picks
		if h.Following() == before.Following() || h.Holds(runs) {
			h.Load(runs, 0, len(runs))
		}
	}}
}

// read returns the newest runs, unless the user has scrolled back from them. Then
// what is in view stays put, and the list grows downwards.
func (h *history) read(ctx context.Context, viewer core.Viewer, q journal.Query) ([]job.Run, error) {
	q.Outcomes, q.Limit = outcomeFilters[h.outcomeFilter].outcomes, 2*h.Height()+1
	top := h.Cursor() - h.Row()
	if top == 0 {
		runs, err := viewer.History(ctx, q)
		if err != nil || h.Following() == 0 || h.Holds(runs) {
			return runs, err
		}
	}
	q.Before = h.Items()[top].ID + 1
	runs, err := viewer.History(ctx, q)
	return slices.Concat(h.Items()[:top], runs), err
}

func (h *history) box(f *frame, inside ui.Size, focused bool) ui.Box {
	h.SetHeight(inside.Height - 1)
	box := ui.Box{
		Focused: focused, Title: "History",
		Caption: ui.Tags(ui.Accent, wording.Query(h.picks), outcomeFilters[h.outcomeFilter].name),
	}
	if h.Total() == 0 {
		text := "Nothing has run yet."
		if box.Caption != nil {
			text = "No run matches."
		}
		box.Rows = f.Centre(inside, ui.Dim.Line(text))
		return box
	}
	run := h.Selected()
	if run != nil && focused {
		box.Note = ui.Tags(ui.Dim, runLabel(f, run), wording.RunNote(run), "due "+f.clock.Time(run.Scheduled), flowName(run.Flow))
	}
	if h.Cursor() > h.Row() {
		box.Count = inlineHint("g", "newest")
	}
	box.Rows = runRows(f, &h.runList, inside.Width, true)
	box.Selected, box.Pointer = 1+h.Row(), pointer(focused, ui.NoPointer)
	return box
}
