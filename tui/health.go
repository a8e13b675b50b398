package tui

import (
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// healthRuns is how many of a job's runs its health is judged by.
const healthRuns = 100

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
