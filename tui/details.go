package tui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// roomForSide is the width from which the next times and the health are shown.
const roomForSide = 76

// details is the page of one trigger: what it is, what comes next, and how its
// job has fared.
type details struct {
	key, job job.Key
	detail   *core.Detail // nil until loaded, and once the trigger is gone
	loaded   bool
	runs     runList
	rows     image.Rectangle // where the runs were last drawn
}

func newDetails(key, jobKey job.Key) *details {
	return &details{key: key, job: jobKey, runs: newRunList()}
}

func (d *details) scope() scope          { return inDetails }
func (d *details) height() int           { return d.runs.Height() }
func (d *details) move(_ *model, by int) { shift(&d.runs, by) }

func (d *details) click(_ *model, point image.Point) {
	if point.In(d.rows) {
		d.runs.Move(point.Y - d.rows.Min.Y - d.runs.Row())
	}
}

func (d *details) pick() subject {
	s := subject{job: d.job}
	if d.detail != nil {
		s = rowSubject(d.detail.Row)
	}
	if run := d.runs.Selected(); run != nil {
		s.run = run.ID
		if run.Outcome == job.Running {
			s.live = run.ID
		}
	}
	return s
}

func (d *details) query(*model) query {
	var (
		key, jobKey = d.key, d.job
		detail      *core.Detail
		runs        []job.Run
	)
	more := func(ctx context.Context, c core.Viewer) error {
		found, err := c.Detail(ctx, key)
		switch {
		case err == nil:
			detail, jobKey = &found, found.Row.Job
		case !errors.Is(err, core.ErrNotFound):
			return err
		case jobKey == "":
			return nil
		}
		runs, err = c.History(ctx, journal.Query{Job: jobKey, Limit: healthRuns})
		return err
	}
	return query{more: more, apply: func(core.Snapshot) {
		d.detail, d.job, d.loaded = detail, jobKey, true
		d.runs.Load(runs, 0, len(runs))
	}}
}

func (d *details) draw(m *model, a screen.Area) {
	w, h := a.Width(), a.Height()
	side := 0
	if w >= roomForSide {
		side = max(32, w*3/8)
	}
	facts := d.facts(m, a, w-side-4)
	top := min(max(len(facts)+2, min(h*2/5, 13)), max(h-6, h/2))

	title := label(d.key)
	if d.detail != nil {
		title = nameOf(&d.detail.Row)
	}
	inside := screen.Box{Title: title}.Draw(a.Sub(0, 0, w-side, top)).Padded()
	for y, line := range facts {
		inside.Print(0, y, line...)
	}
	if side > 0 {
		d.drawNext(m, a.Sub(w-side, 0, side, top))
		d.drawHealth(m, a.Sub(w-side, top, side, h-top))
	}

	d.runs.SetHeight(h - top - 3)
	box := screen.Box{Focused: true, Title: "Runs", Count: position(d.runs.Cursor(), d.runs.Total(), d.runs.Height())}
	if run := d.runs.Selected(); run != nil {
		box.Note = tags(screen.Dim, fmt.Sprintf("run %d", run.ID), reasonOf(run), usage(run.Exit))
	}
	inside = box.Draw(a.Sub(0, top, w-side, h-top))
	if d.runs.Total() > 0 {
		d.rows = drawRuns(m, inside, &d.runs, false, true).Bounds
	} else if d.loaded {
		inside.Middle(screen.Line{screen.Dim.Text("It has not run yet.")})
	}
}

func usage(exit *job.Exit) string {
	if exit == nil || exit.PeakMemory == 0 {
		return ""
	}
	return human.Brief(exit.CPU) + " CPU, " + human.Bytes(exit.PeakMemory)
}

func (d *details) drawNext(m *model, a screen.Area) {
	inside := screen.Box{Title: "Next"}.Draw(a).Padded()
	if d.detail == nil {
		return
	}
	if len(d.detail.Upcoming) == 0 {
		inside.Middle(screen.Line{screen.Dim.Text("No fire is planned.")})
	}
	drawTimes(inside, d.detail.Upcoming, m.now, m.zone)
}

// drawTimes lists times to come and, where there is room, how far off they are.
func drawTimes(a screen.Area, times []time.Time, now time.Time, zone *time.Location) {
	for y, t := range times {
		layout, left := "Mon 2006-01-02 15:04:05 MST", roughly(t.Sub(now))
		if a.Width() < 40 && t.Sub(now) < 300*24*time.Hour {
			layout, left = "Mon Jan _2 15:04:05", oneUnit(t.Sub(now))
		}
		x := a.Print(0, y, screen.Plain.Text(t.In(zone).Format(layout)))
		if left = "  in " + left; t.After(now) && x+len(left) <= a.Width() {
			a.Print(x, y, screen.Dim.Text(left))
		}
	}
}
