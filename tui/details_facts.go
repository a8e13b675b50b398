package tui

import (
	"strings"

	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

const (
	factIndent   = 10
	maxFactLines = 3 // so that a long command cannot push out the rest
)

// factsBox describes the trigger and its job, and if asked gives the next time too.
func (d *details) factsBox(f *frame, width int, withNext bool) ui.Box {
	if d.detail == nil {
		box := ui.Box{Title: wording.Key(d.key)}
		if d.loaded {
			box.Rows = []ui.Line{ui.Dim.Line("It is no longer scheduled.")}
		}
		return box
	}
	row := &d.detail.Row
	box := ui.Box{Title: nameOf(row)}
	add := func(name string, value ui.Span) {
		box.Rows = append(box.Rows, factLines(f, name, value, width)...)
	}

	state := stateOf(row)
	if state.Style == ui.Dim {
		state.Style = ui.Plain
	}
	add("state", state)
	for _, cause := range causesOf(f, row) {
		add("", styled(cause.Phrase))
	}
	for _, fact := range wording.Facts(d.detail, f.clock) {
		add(fact.Name, styled(fact.Phrase))
		if fact.Name == "schedule" && withNext && len(d.detail.Upcoming) > 0 {
			add("next", ui.Plain.Text(f.clock.Time(d.detail.Upcoming[0])))
		}
	}
	return box
}

// factLines returns a value wrapped beside its name, or nothing if it is empty.
func factLines(f *frame, name string, value ui.Span, width int) []ui.Line {
	if value.String() == "" {
		return nil
	}
	texts := f.Wrap(redact.Text(value.String()), width-factIndent)
	if len(texts) > maxFactLines && (name == "source" || name == "folder") { // of a path, the end matters most
		texts = append([]string{"…"}, lastOf(texts, maxFactLines-1)...)
	}
	if len(texts) > maxFactLines {
		rest := strings.Join(texts[maxFactLines-1:], " ") // too long, so it ends in an ellipsis
		texts = append(texts[:maxFactLines-1], rest)
	}
	lines := make([]ui.Line, len(texts))
	for i, text := range texts {
		lines[i] = ui.Line{ui.Dim.Text(pad(name, factIndent)), value.Style.Text(text)}
		name = ""
	}
	return lines
}
