package tui

import (
	"cmp"
	"errors"
	"image"
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/draft"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

const (
	formWidth    = 80
	labelWidth   = 12 // with the mark before it
	remarkRows   = 3
	previewTimes = 5
)

func (fm *form) draw(f *frame, s *screen) {
	box := ui.Box{Title: "Add a trigger"}
	if fm.edited != "" {
		box.Title = "Edit " + wording.Key(fm.edited)
	}
	textWidth := s.modalSize(formWidth, 0).Inside().Width - 2
	remark, preview := fm.remarkLines(f, textWidth), fm.preview(f, textWidth)
	if len(remark) > 0 && len(preview) > 0 {
		remark = append(remark, nil)
	}
	under := slices.Concat(remark, preview)
	size := s.modalSize(formWidth, draft.Fields+1+max(len(under), remarkRows+previewTimes+1)+2)
	inside := size.Inside()

	// A short window scrolls the fields, and keeps what is under them.
	fieldRows := max(1, min(draft.Fields, inside.Height-min(len(under)+1, inside.Height/2)))
	first := max(0, int(fm.focus)-fieldRows+1)
	var cursor image.Point
	for y := range fieldRows {
		which := draft.Field(first + y)
		row, column := fm.fieldRow(f, which, inside.Width)
		box.Rows = append(box.Rows, row)
		if which == fm.focus {
			cursor = image.Pt(column, y)
		}
	}

	if first+fieldRows < draft.Fields {
		box.Count = inlineHint("tab", "more fields")
	}
	if fieldRows+len(remark) < inside.Height {
		box.Rows = append(box.Rows, nil)
	}
	for _, line := range under {
		box.Rows = append(box.Rows, append(ui.Line{ui.Space(2)}, line...))
	}

	previous := keyHint("shift+tab", "previous")
	previous.SetEnabled(s.size.Width >= 60) // the way out matters more
	keys := []key.Binding{keyHint("enter", "save"), keyHint("tab", "next field"), previous, keyHint("esc", "cancel")}
	origin := s.showModal(f, box, size, keys)
	if cursor.In(image.Rect(0, 0, inside.Width, inside.Height)) {
		f.cursor = tea.NewCursor(origin.X+cursor.X, origin.Y+cursor.Y)
	}
}

// fieldRow returns a field with its label, and the column of its cursor.
func (fm *form) fieldRow(f *frame, which draft.Field, width int) (row ui.Line, cursor int) {
	name := pad(which.String(), labelWidth-2)
	switch {
	case which == fm.focus:
		row = (ui.Accent | ui.Bold).Line("▸ " + name)
	case fm.problem(which) != nil:
		row = ui.Bad.Line("✗ " + name)
	default:
		row = ui.Dim.Line("  " + name)
	}
	if fm.draft.Locked[which] != "" {
		return append(row, ui.Dim.Text(fm.draft.Start[which])), labelWidth
	}
	text, cursor := fm.fields[which].view(f, width-labelWidth, which == fm.focus)
	return append(row, text...), labelWidth + cursor
}

// problem returns a field's problem. Being empty is none until the user has tried to save.
func (fm *form) problem(which draft.Field) error {
	err := fm.result.Problems[which]
	if errors.Is(err, draft.ErrEmpty) && !fm.submitted {
		return nil
	}
	return err
}

func (fm *form) remarkLines(f *frame, width int) []ui.Line {
	text, style := fm.remark(f.status)
	if text == "" {
		return nil
	}
	return style.Lines(f.Wrap(redact.Text(text), width))
}

// remark returns what most needs saying under the fields.
func (fm *form) remark(status *core.Status) (string, ui.Style) {
	if fm.refusal != nil {
		return fm.refusal.Error(), ui.Bad
	}
	if err := fm.problem(fm.focus); err != nil {
		prefix := fm.focus.String() + ": "
		text := prefix + strings.TrimPrefix(err.Error(), prefix)
		if fm.submitted {
			return text, ui.Bad
		}
		return text, ui.Warn // perhaps it is just half typed
	}
	warning := fm.pauseWarning(status)
	if warning != "" {
		return warning, ui.Warn
	}
	if fm.edited != "" && fm.result.New {
		return "Under a new name it starts afresh. Its history keeps the old name.", ui.Warn
	}
	for _, which := range []draft.Field{draft.Command, draft.Name} {
		why := fm.draft.Locked[which]
		if why != "" {
			return "The " + which.String() + " cannot be changed here: " + why + ".", ui.Dim
		}
	}
	return "", ui.Plain
}

// preview returns the schedule in English, and its next times.
func (fm *form) preview(f *frame, width int) []ui.Line {
	t := fm.result.Trigger
	if t.Schedule == nil && !t.IsStep() || fm.result.Problems[draft.Schedule] != nil {
		return nil
	}
	english := (ui.Good | ui.Bold).Line(t.Describe(t.Job.Group()))
	if t.IsStep() {
		return []ui.Line{english, ui.Plain.Line("It is a step: it gets one turn in each flow.")}
	}
	var chain trigger.Chain
	if t.Calendar != "" {
		var err error
		chain, err = trigger.NewChain(t.Calendar, fm.calendar)
		if err != nil {
			english = append(english, ui.Dim.Text(", before calendar "+t.Calendar+" is applied"))
		}
	}
	lines, zone := []ui.Line{english}, fm.result.Zone
	expr := trigger.ExprOf(t.Schedule)
	if expr != nil {
		zone = cmp.Or(expr.Zone(), zone)
		for _, warning := range expr.Ambiguities() {
			lines = append(lines, ui.Warn.Lines(f.Wrap(warning, width))...)
		}
	}
	times := t.Upcoming(f.status.Now, chain, previewTimes)
	if len(times) == 0 {
		return append(lines, ui.Warn.Line("It will never fire."))
	}
	inZone := wording.Clock{Now: f.status.Now, Zone: cmp.Or(zone, f.clock.Zone)}
	return append(lines, upcomingLines(times, inZone, width)...)
}

func (fm *form) calendar(name string) (*trigger.Calendar, bool) {
	i := slices.IndexFunc(fm.calendars, func(c trigger.Calendar) bool { return c.Name == name })
	if i < 0 {
		return nil, false
	}
	return &fm.calendars[i], true
}
