package tui

import (
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// attentionRows is how many of the rows that need attention are loaded.
const attentionRows = 32

// attention is the dashboard's line of what is failing or held up, wherever in the queue that is.
type attention struct{ core.Page[core.Row] }

// after returns the row that follows the one with that key, or else the first.
func (a *attention) after(key job.Key) *core.Row {
	i := slices.IndexFunc(a.Items, func(row core.Row) bool { return row.Trigger == key })
	return &a.Items[(i+1)%len(a.Items)]
}

// trouble returns why a row needs attention.
func trouble(f *frame, row *core.Row) wording.Cause {
	causes := causesOf(f, row)
	if len(causes) == 0 {
		return wording.Cause{Phrase: wording.Phrase{Text: "has failed", Tone: wording.Bad}}
	}
	if wording.IsPendingRun(row) { // it holds up a flow; its job's failure has a row of its own
		return causes[0]
	}
	return causes[max(0, slices.IndexFunc(causes, func(c wording.Cause) bool { return c.Tone == wording.Bad }))]
}

// line names as many rows as fit, and counts the rest.
func (a *attention) line(f *frame, width int) ui.Line {
	end := func(shown int) ui.Line {
		var line ui.Line
		more := a.Total - shown
		if more > 0 {
			line = ui.Bad.Line("  +" + digits(more) + " more")
		}
		return slices.Concat(line, ui.Line{ui.Space(2)}, inlineHint("n", "select "))
	}
	line, shown := ui.Line{}, 0
	for i := range a.Items {
		row := &a.Items[i]
		cause, mark := trouble(f, row), ui.Warn.Text(" ! ")
		if cause.Tone == wording.Bad {
			mark = ui.Bad.Text(" ✗ ")
		}
		if len(cause.Briefs) > 0 {
			cause.Text = cause.Briefs[0]
		}
		name := (mark.Style | ui.Bold).Text(nameOf(row) + " ")
		mark.Style |= ui.Badge | ui.Bold
		longer := slices.Concat(line, ui.Line{ui.Space(1), mark, ui.Space(1), name, styled(cause.Phrase), ui.Space(1)})
		if i > 0 && f.Width(longer...)+f.Width(end(i+1)...) > width {
			break
		}
		line, shown = longer, i+1
	}
	return f.Ends(line, end(shown), width)
}
