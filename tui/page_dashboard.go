package tui

import (
	"cmp"
	"context"
	"image"
	"slices"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

type paneID int

const (
	groupsPane paneID = iota
	queuePane
	poolPane
	historyPane
	paneCount
)

// minPaneRows is the least height of a pane that shows a few rows.
const minPaneRows = 6

// A pane is one list on the dashboard. Each is in a file named pane_*.go.
type pane interface {
	selection
	box(f *frame, inside ui.Size, focused bool) ui.Box
	subject() subject
}

// The dashboard is the first page: groups, queue, pool and history.
type dashboard struct {
	groups  groups
	queue   queue
	pool    pool
	history history

	attention attention

	focus  paneID
	zoomed bool // the focused pane has the whole page

	// Where each pane, and its selected row, were last drawn.
	bounds    [paneCount]image.Rectangle
	selectedY [paneCount]int
}

func newDashboard() *dashboard {
	return &dashboard{groups: newGroups(), queue: newQueue(), pool: newPool(), history: newHistory(), focus: queuePane}
}

func (d *dashboard) keys() keyTable {
	focusOn := func(id paneID) func(*console) {
		return func(*console) { d.setFocus(id) }
	}
	return slices.Concat(
		triggerKeys(),
		workerKeys(),
		section("Look",
			detailsKey(d.enter),
			outputKey(),
			gridKey(),
			look("n", "Next that is failing or held up", d.nextTrouble),
			findKey(),
			changesKey(),
			timelineKey(),
			filterKey(d.askFilter),
			look("h", "History, on the whole screen", func(c *console) { d.toggleZoom(c, historyPane) }).hint("history"),
			look("o", "Filter history by outcome", d.nextOutcomeFilter).hint("outcome"),
			look("w", "Workers, on the whole screen", func(c *console) { d.toggleZoom(c, poolPane) }).hint("workers"),
		),
		section("Move",
			look("tab right", "Next pane", func(*console) { d.moveFocus(+1) }).hint("pane"),
			look("shift+tab left", "Previous pane", func(*console) { d.moveFocus(-1) }),
			look("1", "Go to that pane", focusOn(groupsPane)),
			look("2", "", focusOn(queuePane)),
			look("3", "", focusOn(poolPane)),
			look("4", "", focusOn(historyPane)),
		),
	)
}

func (d *dashboard) hints() hints {
	switch d.focus {
	case poolPane:
		return hints{always: "K + - enter l tab ? q", ifRoom: "f"}
	case historyPane:
		return hints{always: "enter l X v / o ? q", ifRoom: "tab F f"}
	default:
		return hints{always: "p r a x v / ? q", ifRoom: "enter l space e t h w d tab", pauses: d.pauseHint()}
	}
}

// pauseHint names the group that p would pause. It is as wide as any in view, so
// that the footer keeps still as the head of the queue changes.
func (d *dashboard) pauseHint() string {
	const maxWidth = 12
	target := d.pane(d.focus).subject().group
	if target == noTarget {
		return ""
	}
	width := 0
	for _, group := range d.groups.Visible() {
		width = max(width, min(ansi.StringWidth(group.Name), maxWidth))
	}
	name := ansi.Truncate(printable.Line(cmp.Or(target.Group, "all")), maxWidth, "…")
	return lipgloss.PlaceHorizontal(width, lipgloss.Left, name)
}

func (d *dashboard) runScope() journal.Query { return d.history.picks }

// nextTrouble selects the next row that needs attention. It asks afresh, as a
// failure may be newer than the screen.
func (d *dashboard) nextTrouble(c *console) {
	read := func(ctx context.Context) (core.Snapshot, error) {
		return c.control.Snapshot(ctx, core.View{Attention: attentionRows})
	}
	call(c, read, func(s core.Snapshot) {
		d.attention.Page = s.Attention
		if len(d.attention.Items) == 0 {
			c.footer.say("Nothing is failing or held up.")
			return
		}
		d.zoomed = false
		d.reveal(d.attention.after(d.queue.Following()).Trigger)
	})
}

func (d *dashboard) pane(id paneID) pane {
	return [...]pane{&d.groups, &d.queue, &d.pool, &d.history}[id]
}

func (d *dashboard) visibleRows() int { return d.pane(d.focus).Height() }

func (d *dashboard) subject() subject {
	focused := d.pane(d.focus)
	focused.Move(0) // pins the selection
	return focused.subject()
}

func (d *dashboard) query(c *console) query {
	view := core.View{
		Group: d.queue.group, Filter: d.queue.filter, Follow: d.queue.Following(), FollowAt: d.queue.Height(),
		Groups: d.groups.window(), Running: d.pool.wanted(), Attention: attentionRows,
	}
	view.Rows.Offset, view.Rows.Limit = d.queue.Wanted()
	history := d.history.query(d.queue.group)

	return query{view: view, more: history.more, apply: func(s core.Snapshot) {
		// The user may have moved on meanwhile, to a row that this answer lacks.
		if d.queue.Following() == view.Follow || d.queue.Holds(s.Rows.Items) {
			d.queue.Load(s.Rows.Items, s.Rows.Offset, s.Rows.Total)
		} else {
			c.poller.refresh()
		}
		d.attention.Page = s.Attention
		d.groups.load(s)
		d.pool.load(s)
		history.apply(s)
		d.followGroup(c)
	}}
}

// followGroup narrows the queue and history to the selected group.
func (d *dashboard) followGroup(c *console) {
	group := d.groups.Selected()
	if group == nil || group.Name == d.queue.group {
		return
	}
	d.queue.group = group.Name
	d.queue.Head()
	d.history.Head()
	c.poller.reload()
}

func (d *dashboard) move(c *console, rows int) {
	focused := d.pane(d.focus)
	moveSelection(focused, rows)
	d.followGroup(c)
	// A frozen history still has to load older runs when the user reaches its end.
	needsOlder := d.focus == historyPane && c.poller.frozen && d.history.Cursor() == d.history.Total()-1
	if !focused.Loaded() || needsOlder {
		c.poller.reload()
	}
	c.poller.refresh()
}

// enter opens the details of a trigger or a run; from a group, it goes to the group's queue.
func (d *dashboard) enter(c *console) {
	if d.focus == groupsPane {
		d.setFocus(queuePane)
		return
	}
	showDetails(c, d.subject())
}

func (d *dashboard) moveFocus(by paneID) { d.setFocus((d.focus + by + paneCount) % paneCount) }

func (d *dashboard) setFocus(id paneID) {
	if id != historyPane {
		d.history.Head() // out of focus, it is a live feed
	}
	d.focus = id
}

func (d *dashboard) toggleZoom(c *console, id paneID) {
	d.zoomed = !d.zoomed || d.focus != id
	if !d.zoomed {
		id = queuePane
	}
	d.setFocus(id)
	c.poller.reload()
}

func (d *dashboard) focusAt(at image.Point) {
	for id, bounds := range d.bounds {
		if at.In(bounds) {
			d.setFocus(paneID(id))
		}
	}
}

func (d *dashboard) click(c *console, at image.Point) {
	d.focusAt(at)
	below := at.Y - d.selectedY[d.focus]
	if at.In(d.bounds[d.focus].Inset(1)) && isRowVisible(d.pane(d.focus), below) {
		d.move(c, below)
	}
}

// back takes one step towards the dashboard as it starts, and never closes it.
func (d *dashboard) back() bool {
	switch {
	case d.focus == historyPane && d.history.filtered():
		d.history.clearFilters()
	case d.zoomed:
		d.zoomed = false
		d.setFocus(queuePane)
	case d.queue.filter != "":
		d.queue.filter = ""
	default:
		d.showAllGroups()
		d.queue.Head()
		d.history.clearFilters()
		d.setFocus(queuePane)
	}
	return true
}

func (d *dashboard) showAllGroups() {
	d.groups.Head()
	d.queue.group = ""
}

// reveal selects a trigger, widening the queue if it would be left out.
func (d *dashboard) reveal(key job.Key) {
	if d.queue.group != key.Group() {
		d.showAllGroups()
	}
	d.queue.filter = ""
	d.queue.Follow(key)
	d.setFocus(queuePane)
}

func (d *dashboard) filterQueue(text string) {
	d.setFocus(queuePane)
	d.queue.filter = text
	d.queue.Head()
}

// askFilter filters history if that has the focus, and otherwise the queue, as the filter is typed.
func (d *dashboard) askFilter(c *console) {
	filter, old := d.history.setFilter, d.history.filter
	if d.focus != historyPane {
		d.setFocus(queuePane)
		filter, old = d.filterQueue, d.queue.filter
	}
	p := openPrompt(c, "/", "")
	p.changed = func(text string) {
		filter(text)
		c.poller.reload()
	}
	if old != "" {
		p.changed("")
	}
}

// askQueueFilter is the filter of a page that has none of its own: once it is
// typed, the dashboard's queue shows what matches.
func askQueueFilter(c *console) {
	p := openPrompt(c, "/", "filter the queue")
	p.accept = func(text string) error {
		c.home()
		c.dashboard.filterQueue(text)
		return nil
	}
}

func (d *dashboard) nextOutcomeFilter(c *console) {
	d.setFocus(historyPane)
	d.history.nextOutcomeFilter()
	c.poller.reload()
}

func (d *dashboard) view(f *frame, size ui.Size) string {
	d.bounds = [paneCount]image.Rectangle{}
	var blocks []string
	y := 0
	if len(d.attention.Items) > 0 && size.Height > minPaneRows {
		blocks = append(blocks, f.Block(size.Width, d.attention.line(f, size.Width)))
		y++
		size.Height--
	}
	for _, row := range d.layout(size, len(f.status.Nodes)) {
		var boxes []string
		x := 0
		for _, slot := range row {
			box := d.pane(slot.pane).box(f, slot.size.Inside(), slot.pane == d.focus)
			boxes = append(boxes, f.Box(box, slot.size))
			d.bounds[slot.pane] = image.Rect(x, y, x+slot.size.Width, y+slot.size.Height)
			d.selectedY[slot.pane] = y + 1 + box.Selected
			x += slot.size.Width
		}
		blocks = append(blocks, ui.Beside(boxes...))
		y += row[0].size.Height
	}
	return ui.Stack(blocks...)
}

// A paneSlot is the room that a pane gets.
type paneSlot struct {
	pane paneID
	size ui.Size
}

// layout shares out the page, in rows of panes: two by two where there is room,
// stacked in a narrow window, and one pane at a time in a small one.
func (d *dashboard) layout(size ui.Size, nodes int) [][]paneSlot {
	slot := func(id paneID, width, height int) paneSlot {
		return paneSlot{id, ui.Size{Width: width, Height: height}}
	}
	w, h := size.Width, size.Height
	switch {
	case !d.zoomed && w >= 76 && h >= 14:
		bottom := min(max(h*2/5, nodes+6), h-7)
		groupsWidth, poolWidth := min(max(w/6, 16), 30), max(w*3/8, 30)
		return [][]paneSlot{
			{slot(groupsPane, groupsWidth, h-bottom), slot(queuePane, w-groupsWidth, h-bottom)},
			{slot(poolPane, poolWidth, bottom), slot(historyPane, w-poolWidth, bottom)},
		}
	case !d.zoomed && h >= 21:
		part := h * 3 / 10
		first := min(d.focus, queuePane) // the groups only while they have the focus
		return [][]paneSlot{{slot(first, w, h-2*part)}, {slot(poolPane, w, part)}, {slot(historyPane, w, part)}}
	default:
		return [][]paneSlot{{slot(d.focus, w, h)}}
	}
}

// pointer returns how a pane marks its selected row: as given while it lacks the focus.
func pointer(focused bool, otherwise ui.Pointer) ui.Pointer {
	if focused {
		return ui.Highlight
	}
	return otherwise
}
