package tui

import (
	"context"
	"errors"
	"image"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// sideFrom is the width from which the next times and the health are shown.
const sideFrom = 76

// details is the page of one trigger: what it is, what comes next, and how its
// job has fared.
type details struct {
	key, job job.Key
	detail   *core.Detail // nil until loaded, and once the trigger is gone
	loaded   bool
	opened   *job.Run // the run that it was opened on, which is listed however old it is
	changes  []core.AuditEntry
	runs     runList
	runsArea image.Rectangle // where the runs were last drawn
}

// detailsKey binds enter to open, which is showDetails unless a page has other uses for it too.
func detailsKey(open func(*console)) binding {
	return look("enter", "Details of the selection", open).hint("details")
}

func showDetails(c *console, s subject) {
	if s.key == "" {
		askToSelect(c, "a trigger or a run")
		return
	}
	d := &details{key: s.key, job: s.job, runs: newRunList()}
	if s.ended != nil {
		d.runs.Follow(s.ended.ID)
		d.opened = s.ended
	}
	c.open(d)
}

func (d *details) keys() keyTable {
	return slices.Concat(
		triggerKeys(),
		section("Look", outputKey(), gridKey(), findKey(), changesKey(), timelineKey()),
		section("Details", look("enter", "Output of the selected run", onSubject(showOutput))),
	)
}

func (d *details) hints() hints              { return hints{always: "space x X e l v esc ?", ifRoom: "b A F d"} }
func (d *details) visibleRows() int          { return d.runs.Height() }
func (d *details) move(_ *console, rows int) { moveSelection(&d.runs, rows) }

func (d *details) click(_ *console, at image.Point) {
	if at.In(d.runsArea) {
		d.runs.Move(at.Y - d.runsArea.Min.Y - d.runs.Row())
	}
}

func (d *details) subject() subject {
	s := subject{job: d.job}
	if d.detail != nil {
		s = rowSubject(d.detail.Row)
	}
	run := d.runs.Selected()
	if run != nil {
		s.selectRun(run)
	}
	return s
}

func (d *details) runScope() journal.Query { return journal.Query{Job: d.job} }

func (d *details) query(*console) query {
	var (
		key, jobKey = d.key, d.job
		detail      *core.Detail
		runs        []job.Run
		changes     []core.AuditEntry
	)
	more := func(ctx context.Context, viewer core.Viewer, _ *core.Snapshot) error {
		found, err := viewer.Detail(ctx, key)
		switch {
		case err == nil:
			detail, jobKey = &found, found.Row.Job
		case !errors.Is(err, core.ErrNotFound):
			return err
		case jobKey == "":
			return nil
		}
		runs, err = viewer.History(ctx, journal.Query{Job: jobKey, Limit: wording.HealthRuns})
		if err != nil {
			return err
		}
		changes, err = viewer.Audit(ctx, core.AuditQuery{Key: jobKey, Limit: detailsChanges})
		return err
	}
	return query{more: more, apply: func(core.Snapshot) {
		d.detail, d.job, d.changes, d.loaded = detail, jobKey, changes, true
		if d.opened != nil && len(runs) > 0 && d.opened.ID < runs[len(runs)-1].ID {
			runs = append(runs, *d.opened)
		}
		d.runs.Load(runs, 0, len(runs))
	}}
}

// view has the facts over the runs and the changes and, in a wide window, the next times over the health beside them.
func (d *details) view(f *frame, size ui.Size) string {
	side := 0
	if size.Width >= sideFrom {
		side = max(32, size.Width*3/8)
	}
	main, h := size.Width-side, size.Height
	facts := d.factsBox(f, main-4, side == 0)
	top := max(len(facts.Rows)+2, min(h*2/5, 13))
	top = min(top, max(h-6, h/2)) // the runs keep some rows

	changesSize := ui.Size{Width: main, Height: min(len(d.changes), (h-top)/4) + 2}
	if changesSize.Height == 2 || h-top-changesSize.Height < 5 {
		changesSize.Height = 0
	}
	runsSize := ui.Size{Width: main, Height: h - top - changesSize.Height}
	d.runsArea = image.Rect(1, top+2, main-1, top+runsSize.Height-1)
	left := ui.Stack(
		f.Box(facts, ui.Size{Width: main, Height: top}),
		f.Box(d.runsBox(f, runsSize.Inside()), runsSize),
		f.Box(d.changesBox(f, changesSize.Inside()), changesSize),
	)
	if side == 0 {
		return left
	}
	nextSize, healthSize := ui.Size{Width: side, Height: top}, ui.Size{Width: side, Height: h - top}
	right := ui.Stack(
		f.Box(d.nextBox(f, nextSize.Inside()), nextSize),
		f.Box(d.healthBox(f, healthSize.Inside()), healthSize),
	)
	return ui.Beside(left, right)
}

func (d *details) runsBox(f *frame, inside ui.Size) ui.Box {
	d.runs.SetHeight(inside.Height - 1)
	box := ui.Box{Focused: true, Title: "Runs", Count: position(d.runs.Cursor(), d.runs.Total(), d.runs.Height())}
	run := d.runs.Selected()
	switch {
	case run != nil:
		box.Note = ui.Tags(ui.Dim, runLabel(f, run), wording.RunNote(run), wording.Usage(run.Exit))
		box.Rows = runRows(f, &d.runs, inside.Width, false)
		box.Selected, box.Pointer = 1+d.runs.Row(), ui.Highlight
	case d.loaded:
		box.Rows = f.Centre(inside, ui.Dim.Line("It has not run yet."))
	}
	return box
}

func (d *details) nextBox(f *frame, inside ui.Size) ui.Box {
	box := ui.Box{Title: "Next"}
	switch {
	case d.detail == nil:
	case d.detail.Row.Root != "":
		box.Rows = f.Centre(inside, ui.Dim.Line("It runs in each flow of"), ui.Plain.Line(wording.Key(d.detail.Row.Root)))
	case len(d.detail.Upcoming) == 0:
		box.Rows = f.Centre(inside, ui.Dim.Line("No fire is planned."))
	default:
		box.Rows = upcomingLines(d.detail.Upcoming, f.clock, inside.Width)
	}
	return box
}
