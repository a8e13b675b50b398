package tui

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/tui/internal/draft"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

const (
	previewTimes = 5
	formWidth    = 80
	// formBacking bounds what a form reads of a scheduler to warn and to preview:
	// that many groups, and the calendars of one with no more triggers than that.
	formBacking = 20_000
)

// form is the dialog that adds or edits a trigger.
type form struct {
	draft  *draft.Draft
	adding bool
	fields [draft.Fields]field
	focus  draft.Field
	result draft.Result

	insisted bool  // enter was refused, so empty fields count as problems
	refusal  error // the scheduler's

	groups    []core.Group
	calendars []trigger.Calendar
}

func (m *model) add() {
	group := m.dashboard.queue.group
	f := m.openForm(draft.New(&m.status, group))
	f.adding = true
	f.fields[draft.Group].placeholder = cmp.Or(group, job.DefaultGroup)
}

func edit(m *model, s subject) {
	if !m.have(s.row != nil && s.row.Origin == job.Scheduled, aTrigger) || m.ownedByFile(s.row, "edit") {
		return
	}
	call(m, func(ctx context.Context) (core.Detail, error) { return m.control.Detail(ctx, s.key) }, func(detail core.Detail) {
		m.openForm(draft.Edit(&m.status, &detail)).focus = draft.Schedule
	})
}

func (m *model) openForm(d *draft.Draft) *form {
	f := &form{draft: d}
	placeholders := draft.Text{
		draft.Schedule: "every 5m · 30 2 * * * · at 2030-03-01 09:00",
		draft.Command:  "a shell line",
		draft.Priority: strconv.Itoa(trigger.DefaultPriority) + "; the higher goes first",
		draft.Zone:     "local time",
		draft.Calendar: "none" + prefixed(" · ", strings.Join(m.status.Calendars, " · ")),
		draft.Misfire:  "fire-once · skip · catch-up",
		draft.Timeout:  "none",
		draft.Retries:  "0",
	}
	if d.Funcs != nil {
		placeholders[draft.Command] = "a function" + prefixed(": ", strings.Join(d.Funcs, " · "))
	}
	for i := range f.fields {
		f.fields[i] = newField(d.Start[i])
		f.fields[i].placeholder = placeholders[i]
	}
	f.read()
	f.loadBacking(m)
	m.dialog = f
	return f
}

// loadBacking fetches what the form can do without, so its errors are dropped.
func (f *form) loadBacking(m *model) {
	background(m, func(ctx context.Context) (core.Snapshot, error) {
		return m.control.Snapshot(ctx, core.View{Groups: core.Window{Limit: formBacking}})
	}, func(s core.Snapshot, _ error) { f.groups = s.Groups.Items })
	if len(m.status.Calendars) > 0 && m.status.Triggers <= formBacking {
		background(m, m.control.Export, func(all core.Definitions, _ error) { f.calendars = all.Calendars })
	}
}

func (f *form) read() {
	var text draft.Text
	for i := range f.fields {
		text[i] = f.fields[i].text()
	}
	f.result = f.draft.Read(text)
}

func (f *form) hints() []hint {
	return []hint{{"enter", "save"}, {"tab", "next field"}, {"shift+tab", "previous"}, {"esc", "cancel"}}
}

func (f *form) input(m *model, msg tea.Msg) {
	switch keyName(msg) {
	case "esc":
		m.dialog = nil
	case "tab", "down":
		f.step(+1)
	case "shift+tab", "up":
		f.step(-1)
	case "enter":
		f.submit(m)
	default:
		before := f.fields[f.focus].text()
		if f.fields[f.focus].input(msg); f.fields[f.focus].text() != before {
			f.refusal = nil
			f.read()
		}
	}
}

func (f *form) step(by draft.Field) {
	f.focus = (f.focus + by + draft.Fields) % draft.Fields
	if f.draft.Locked[f.focus] != "" {
		f.step(by)
	}
}

func (f *form) submit(m *model) {
	switch first, found := f.result.Problems.First(); {
	case found && first > f.focus && errors.Is(f.result.Problems[first], draft.ErrEmpty):
		f.step(+1) // not there yet: enter moves on, as tab does
		return
	case found:
		f.focus, f.insisted = first, true
		return
	}
	change, key := f.result.Change, f.result.Trigger.Key
	attempt(m, func(ctx context.Context) (struct{}, error) { return struct{}{}, m.control.Apply(ctx, change) }, func(_ struct{}, err error) {
		if f.refusal = err; err != nil {
			return
		}
		if m.dialog == f {
			m.dialog = nil
		}
		if !f.adding {
			m.say("Saved " + label(key) + ".")
			return
		}
		m.dashboard.reveal(key)
		if warning := f.warning(m); warning != "" {
			m.warn("Added " + label(key) + ". " + warning)
			return
		}
		m.say("Added " + label(key) + ".")
	})
}

// warning says why a new trigger will not fire, if that is so.
func (f *form) warning(m *model) string {
	group := f.result.Trigger.Key.Group()
	switch {
	case !f.adding:
	case slices.ContainsFunc(f.groups, func(g core.Group) bool { return g.Name == group && g.Pause != nil && !g.Pause.Target.All }):
		return "Group " + group + " is paused: it will not fire until that is resumed."
	case m.status.Pause != nil:
		return "Everything is paused: it will not fire until that is resumed."
	}
	return ""
}

// problem returns a field's problem, unless it is only that it is not filled in yet.
func (f *form) problem(i draft.Field) error {
	if err := f.result.Problems[i]; f.insisted || !errors.Is(err, draft.ErrEmpty) {
		return err
	}
	return nil
}

// remark returns what most needs saying under the fields.
func (f *form) remark(m *model) screen.Span {
	if f.refusal != nil {
		return screen.Bad.Text(f.refusal.Error())
	}
	if err := f.problem(f.focus); err != nil {
		style := screen.Warn // perhaps just half typed
		if f.insisted {
			style = screen.Bad
		}
		return style.Text(f.focus.String() + ": " + strings.TrimPrefix(err.Error(), f.focus.String()+": "))
	}
	if warning := f.warning(m); warning != "" {
		return screen.Warn.Text(warning)
	}
	for i := draft.Schedule; i < draft.Fields; i++ {
		if why := f.draft.Locked[i]; why != "" {
			return screen.Dim.Text("The " + i.String() + " cannot be changed here: " + why + ".")
		}
	}
	return screen.Span{}
}

func (f *form) draw(m *model, a screen.Area) {
	const remarkRows = 3
	title := "Add a trigger"
	if !f.adding {
		title = "Edit " + label(f.result.Trigger.Key)
	}
	inside := modal(a, formWidth, draft.Fields+remarkRows+previewTimes+4, title).Padded()

	// A short window keeps the remark and scrolls the fields.
	rows := max(1, min(draft.Fields, inside.Height()-remarkRows))
	first := max(0, int(f.focus)-rows+1)
	for y := range rows {
		f.drawField(m, inside.Rows(y, 1), draft.Field(first+y))
	}
	remark := f.remark(m)
	lines := inside.Wrap(remark.Text, inside.Width()-2)
	below := inside.Sub(2, rows+min(1, inside.Height()-rows-len(lines)), inside.Width(), inside.Height())
	y := 0
	if remark.Text != "" {
		y = printAll(below, 0, remark.Style, lines)
	}
	if y > 0 && y < remarkRows {
		y++
	}
	f.drawPreview(m, below.Below(y))
}

func (f *form) drawField(m *model, a screen.Area, i draft.Field) {
	const indent = 12
	name := screen.Dim
	if i == f.focus {
		name = screen.Accent | screen.Bold
		a.Print(0, 0, name.Text("▸"))
	} else if f.problem(i) != nil {
		name = screen.Bad
		a.Print(0, 0, name.Text("✗"))
	}
	a.Print(2, 0, name.Text(i.String()))
	value := a.Sub(indent, 0, a.Width()-indent, 1)
	if f.draft.Locked[i] != "" {
		value.Print(0, 0, screen.Dim.Text(f.draft.Start[i]))
		return
	}
	f.fields[i].draw(m, value, i == f.focus)
}

func (f *form) drawPreview(m *model, a screen.Area) {
	t := f.result.Trigger
	if t.Schedule == nil {
		return
	}
	english := screen.Line{(screen.Good | screen.Bold).Text(t.Schedule.String())}
	var chain trigger.Chain
	if t.Calendar != "" {
		var err error
		if chain, err = trigger.NewChain(t.Calendar, f.calendar); err != nil {
			english = append(english, screen.Dim.Text(", before calendar "+t.Calendar+" is applied"))
		}
	}
	a.Print(0, 0, english...)
	times := t.Upcoming(m.status.Now, chain, previewTimes)
	if len(times) == 0 {
		a.Print(0, 1, screen.Warn.Text("It will never fire."))
	}
	drawTimes(a.Below(1), times, m.status.Now, cmp.Or(f.result.Zone, m.zone))
}

func (f *form) calendar(name string) (*trigger.Calendar, bool) {
	if i := slices.IndexFunc(f.calendars, func(c trigger.Calendar) bool { return c.Name == name }); i >= 0 {
		return &f.calendars[i], true
	}
	return nil, false
}
