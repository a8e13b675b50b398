package tui

import (
	"context"
	"errors"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// healthRuns is how many of a job's runs its health is judged by.
const healthRuns = 100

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
	if w >= 76 {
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

// health sums up a job's runs.
type health struct {
	ended      []job.Run // oldest first
	ok, missed int
	durations  []time.Duration // of the successes, sorted
	cpu        time.Duration   // the mean
	memory     int64           // the peak
}

func healthOf(runs []job.Run) health {
	var h health
	measured := 0
	for _, run := range slices.Backward(runs) {
		h.missed += run.Missed
		if run.Outcome == job.OK {
			h.ok++
			h.durations = append(h.durations, run.Duration())
		}
		if run.Outcome == job.OK || run.Outcome.Bad() {
			h.ended = append(h.ended, run)
		}
		if run.Exit != nil && run.Exit.PeakMemory > 0 {
			measured++
			h.cpu, h.memory = h.cpu+run.Exit.CPU, max(h.memory, run.Exit.PeakMemory)
		}
	}
	h.cpu /= time.Duration(max(measured, 1))
	slices.Sort(h.durations)
	return h
}

func (d *details) drawHealth(m *model, a screen.Area) {
	inside := screen.Box{Title: "Health"}.Draw(a).Padded()
	h, y := healthOf(d.runs.Items()), 0
	line := func(name string, value ...screen.Span) {
		inside.Print(0, y, screen.Dim.Text(name))
		inside.Print(8, y, value...)
		y++
	}
	if len(h.ended) > 0 {
		style := screen.Good
		if h.ok < len(h.ended) {
			style = screen.Warn
		}
		line("success", style.Text(fmt.Sprintf("%d%%", 100*h.ok/len(h.ended))), screen.Dim.Text(" of "+human.Count(len(h.ended), "run")))
	}
	if h.missed > 0 {
		line("missed", screen.Warn.Text(human.Count(h.missed, "fire")))
	}
	if d.detail != nil && !d.detail.LastSuccess.IsZero() {
		line("last ok", screen.Plain.Text(roughly(m.now.Sub(d.detail.LastSuccess))+" ago"))
	}
	if n := len(h.durations); n > 0 {
		line("takes", screen.Plain.Text(human.Brief(h.durations[n/2])), screen.Dim.Text(", at most "+human.Brief(h.durations[n-1])))
	}
	if h.memory > 0 {
		line("uses", screen.Plain.Text(usage(&job.Exit{CPU: h.cpu, PeakMemory: h.memory})))
	}
	if inside.Height()-y > 4 {
		y++
	}
	plotDurations(inside.Rows(y, maxChart), h.ended)
}

// plotDurations draws a bar for each of the latest runs, with a cross over those that failed.
func plotDurations(a screen.Area, runs []job.Run) {
	if len(runs) == 0 {
		return
	}
	step := min(max(a.Width()/len(runs), 1), 3)
	runs = lastOf(runs, a.Width()/step)
	longest := time.Duration(1)
	for i := range runs {
		longest = max(longest, runs[i].Duration())
	}
	if a.Height() > 4 {
		a.Print(0, 0, screen.Dim.Text("durations, up to "+human.Brief(longest)))
		a = a.Below(1)
	}
	for i := range runs {
		mark := markOf(runs[i].Outcome)
		for x := i * step; x < i*step+max(step-1, 1); x++ {
			a.Bar(x, float64(runs[i].Duration())/float64(longest), mark.Style)
			if runs[i].Outcome.Bad() {
				a.Print(x, a.Height()-1, mark)
			}
		}
	}
}
