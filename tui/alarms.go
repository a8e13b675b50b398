package tui

import (
	"cmp"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// remedies name the keys that end an alarm.
var remedies = map[wording.AlarmKind]string{
	wording.InStandby: " S starts the scheduler.",
	wording.AllPaused: " R resumes.",
}

// alarms returns what the operator must not overlook, the gravest first.
func alarms(c *console) []ui.Span {
	var alarms []ui.Span
	if err := c.poller.err(); err != nil {
		alarms = append(alarms, ui.Bad.Text("Cannot reach the scheduler; retrying. "+redact.Text(err.Error())))
	}
	starting := c.status().Mode == core.Idle && c.calling
	for _, alarm := range wording.Alarms(c.status(), c.clock()) {
		hasStopped := alarm.Kind == wording.Stopping && c.poller.err() != nil
		if hasStopped || alarm.Kind == wording.InStandby && starting {
			continue
		}
		if !c.opts.ReadOnly {
			alarm.Text += remedies[alarm.Kind]
		}
		alarms = append(alarms, styled(alarm.Phrase))
	}
	return alarms
}

// bannerLines returns a line for each alarm, as far as there is room.
func bannerLines(f *frame, alarms []ui.Span, room ui.Size) []ui.Line {
	lines := make([]ui.Line, min(len(alarms), room.Height))
	for i := range lines {
		alarm := alarms[i]
		end := " "
		hidesOthers := i == len(lines)-1 && len(lines) < len(alarms)
		if hidesOthers || f.Width(alarm) > room.Width-2 {
			end = "  ! shows all "
		}
		lines[i] = f.Ends(ui.Line{ui.Space(1), alarm}, ui.Plain.Line(end), room.Width)
		for j := range lines[i] {
			lines[i][j].Style = alarm.Style | ui.Badge | ui.Bold
		}
	}
	return lines
}

// toggleAlarms opens, or closes, a page with every alarm in full.
func toggleAlarms(c *console) {
	toggleTextPage(c, "Faults and notices", func(f *frame, width int) string {
		var texts []string
		for _, alarm := range alarms(c) {
			texts = append(texts, alarm.String())
		}
		text := cmp.Or(strings.Join(texts, "\n\n"), "There are no faults or notices.")
		return f.Block(width, ui.Plain.Lines(f.Wrap(text, width))...)
	})
}
