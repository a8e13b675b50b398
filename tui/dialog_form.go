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
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/draft"
)

// maxFormLoad bounds what a form reads of a scheduler to warn and to preview:
// that many groups, and the calendars of one with no more triggers than that.
const maxFormLoad = 20_000

// form is the dialog that adds or edits a trigger.
type form struct {
	draft  *draft.Draft
	edited job.Key // empty when adding
	fields [draft.Fields]field
	focus  draft.Field
	result draft.Result

	submitted bool  // the user has tried to save
	refusal   error // the scheduler's answer to that

	groups    []core.Group
	calendars []trigger.Calendar
}

func add(c *console) {
	group := c.dashboard.queue.group
	fm := openForm(c, draft.New(c.status(), group))
	fm.fields[draft.Group].editor.Placeholder = cmp.Or(group, job.DefaultGroup)
}

func edit(c *console, s subject) {
	if s.row == nil || wording.IsPendingRun(s.row) {
		askToSelect(c, "a trigger in the queue")
		return
	}
	if s.row.Source.File != "" {
		pointToFile(c, s.row, "edit")
		return
	}
	load := func(ctx context.Context) (core.Detail, error) { return c.control.Detail(ctx, s.key) }
	call(c, load, func(detail core.Detail) {
		fm := openForm(c, draft.Edit(c.status(), &detail))
		fm.edited, fm.focus = s.key, draft.Schedule
	})
}

func openForm(c *console, d *draft.Draft) *form {
	placeholders := draft.Text{
		draft.Schedule: "every 5m · 30 2 * * * · at 2030-03-01 09:00 · none, with after",
		draft.Command:  "a shell line",
		draft.Priority: strconv.Itoa(trigger.DefaultPriority) + "; the higher goes first",
		draft.Zone:     "local time",
		draft.Calendar: "none" + prefixed(" · ", strings.Join(c.status().Calendars, " · ")),
		draft.Misfire:  "fire-once · skip · catch-up",
		draft.Timeout:  "none",
		draft.Retries:  "0",
		draft.After:    "none · jobs to follow, such as dump, crm/sync",
		draft.When:     "ok · failed · done",
		draft.Wait:     "until its next slot; for after with a schedule",
		draft.Lock:     "none · names, such as db, disk",
	}
	if d.Funcs != nil {
		placeholders[draft.Command] = "a function" + prefixed(": ", strings.Join(d.Funcs, " · "))
	}
	fm := &form{draft: d}
	for i := range fm.fields {
		fm.fields[i] = newField(d.Start[i], placeholders[i])
	}
	fm.read()
	fm.loadGroupsAndCalendars(c)
	c.dialogs.push(fm)
	return fm
}

// loadGroupsAndCalendars drops its errors: the form works without them.
func (fm *form) loadGroupsAndCalendars(c *console) {
	loadGroups := func(ctx context.Context) (core.Snapshot, error) {
		return c.control.Snapshot(ctx, core.View{Groups: core.Window{Limit: maxFormLoad}})
	}
	background(&c.tasks, loadGroups, func(s core.Snapshot, _ error) { fm.groups = s.Groups.Items })
	if len(c.status().Calendars) > 0 && c.status().Triggers <= maxFormLoad {
		background(&c.tasks, c.control.Export, func(all core.Definitions, _ error) { fm.calendars = all.Calendars })
	}
}

func (fm *form) read() {
	var text draft.Text
	for i := range fm.fields {
		text[i] = fm.fields[i].text()
	}
	fm.result = fm.draft.Read(text)
}

func (fm *form) input(c *console, msg tea.Msg) {
	switch keyName(msg) {
	case "esc":
		c.dialogs.remove(fm)
	case "tab", "down":
		fm.moveFocus(+1)
	case "shift+tab", "up":
		fm.moveFocus(-1)
	case "enter":
		fm.submit(c)
	default:
		focused := &fm.fields[fm.focus]
		before := focused.text()
		focused.input(c, msg)
		if focused.text() != before {
			fm.refusal = nil
			fm.read()
		}
	}
}

// moveFocus goes to the next field in a direction that is not locked.
func (fm *form) moveFocus(by draft.Field) {
	fm.focus = (fm.focus + by + draft.Fields) % draft.Fields
	if fm.draft.Locked[fm.focus] != "" {
		fm.moveFocus(by)
	}
}

func (fm *form) submit(c *console) {
	first, found := fm.result.Problems.First()
	edits := fm.result.Change
	switch {
	case found && first > fm.focus && errors.Is(fm.result.Problems[first], draft.ErrEmpty):
		fm.moveFocus(+1) // the user has yet to reach that field: enter moves on, as tab does
	case found:
		fm.focus, fm.submitted = first, true
	case len(edits.Jobs)+len(edits.Triggers) == 0:
		c.dialogs.remove(fm)
		c.footer.warn("Nothing was changed.")
	default:
		apply := func(ctx context.Context) (struct{}, error) { return struct{}{}, c.control.Apply(ctx, edits) }
		try(c, apply, func(_ struct{}, err error) {
			fm.refusal = err
			if err == nil {
				c.dialogs.remove(fm)
				fm.reportSaved(c)
			}
		})
	}
}

// reportSaved says what has been saved and, if it has a new key, selects it.
func (fm *form) reportSaved(c *console) {
	key := fm.result.Trigger.Key
	if !fm.result.New {
		c.footer.say("Saved " + wording.Key(key) + ".")
		return
	}
	done := "Added " + wording.Key(key) + "."
	if fm.edited != "" {
		done = "Renamed " + wording.Key(fm.edited) + " to " + wording.Key(key) + "."
		c.home() // the old name has no details any more
	}
	c.dashboard.reveal(key)
	warning := fm.pauseWarning(c.status())
	if warning != "" {
		c.footer.warn(done + " " + warning)
		return
	}
	c.footer.say(done)
}

// pauseWarning says which pause will hold a new trigger, if one will.
func (fm *form) pauseWarning(status *core.Status) string {
	group := fm.result.Trigger.Key.Group()
	isPausedGroup := func(g core.Group) bool { return g.Name == group && g.Pause != nil && !g.Pause.Target.All }
	switch {
	case !fm.result.New:
		return ""
	case slices.ContainsFunc(fm.groups, isPausedGroup):
		return "Group " + group + " is paused: it will not fire until that is resumed."
	case status.Pause != nil:
		return "Everything is paused: it will not fire until that is resumed."
	}
	return ""
}
