package tui

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// How many of the latest changes details has room for, and their own page lists.
const detailsChanges, pageChanges = 8, 200

func changesKey() binding { return look("A", "Who changed what, and why", showChanges).hint("audit") }

// showChanges opens a page of the changes to the job of a details page, or else of all.
func showChanges(c *console) {
	var key job.Key
	if d, ok := c.pages.top().(*details); ok {
		key = cmp.Or(d.job, d.key)
	}
	read := func(ctx context.Context) ([]core.AuditEntry, error) {
		return c.control.Audit(ctx, core.AuditQuery{Key: key, Limit: pageChanges})
	}
	call(c, read, func(changes []core.AuditEntry) {
		if len(changes) == 0 {
			c.footer.say("No change is on record.")
			return
		}
		toggleTextPage(c, "Changes"+prefixed(" to ", wording.Key(key)), func(f *frame, width int) string {
			lines := changeLines(f, changes, key, width, true)
			if len(changes) == pageChanges {
				lines = append(lines, ui.Dim.Line("'belfry audit -n N' lists earlier changes."))
			}
			return f.Block(width, lines...)
		})
	})
}

func (d *details) changesBox(f *frame, inside ui.Size) ui.Box {
	return ui.Box{Title: "Changes", Count: inlineHint("A", "in full"), Rows: changeLines(f, d.changes, d.job, inside.Width, false)}
}

// changeLines lists changes as a table with no titles: when, who, what and why.
// It leaves out the name of the job that the table is about. With wrap, a note
// that does not fit gets lines of its own.
func changeLines(f *frame, changes []core.AuditEntry, about job.Key, width int, wrap bool) (lines []ui.Line) {
	const whatColumn = 2
	timeWidth, userWidth := 0, 0
	for _, change := range changes {
		timeWidth = max(timeWidth, len(f.clock.Time(change.Time)))
		userWidth = max(userWidth, f.Width(ui.Plain.Text(change.User)))
	}
	table := f.Table(width, []ui.Column{{Width: timeWidth}, {Width: min(userWidth, width/4)}, {Width: 10, Grow: 1}})
	for _, change := range changes {
		what := ui.Bold.Line(change.Action)
		target := wording.ChangeTarget(change)
		if about == "" || change.Job != about {
			what = append(what, ui.Plain.Text(" "+target))
		}
		note := wording.ChangeNote(change)
		withNote := slices.Concat(what, ui.Plain.Line(prefixed(" · ", note)))
		var below []string
		if wrap && note != "" && f.Width(withNote...) > table.Width(whatColumn) {
			withNote, below = what, f.Wrap(note, table.Width(whatColumn))
		}
		lines = append(lines, table.Row([]ui.Line{ui.Dim.Line(f.clock.Time(change.Time)), ui.Accent.Line(change.User), withNote}))
		for _, text := range below {
			lines = append(lines, table.Row([]ui.Line{whatColumn: ui.Plain.Line(text)}))
		}
	}
	return lines
}
