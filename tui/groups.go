package tui

import (
	"strconv"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// groups is the pane of trigger groups. Its first item, with no name, is "all".
type groups struct {
	list.List[core.Group, string]
}

func newGroups() groups { return groups{list.New(func(g core.Group) string { return g.Name })} }

func (g *groups) window() core.Window {
	offset, limit := g.Wanted()
	return core.Window{Offset: max(0, offset-1), Limit: limit}
}

func (g *groups) load(s core.Snapshot) {
	items, offset := s.Groups.Items, s.Groups.Offset+1
	if s.Groups.Offset == 0 {
		all := core.Group{Triggers: s.Status.Triggers, Pause: s.Status.Pause}
		items, offset = append([]core.Group{all}, items...), 0
	}
	if g.Following() != "" && !g.Holds(items) {
		g.Head() // the group is gone, and its neighbour is not what the user chose
	}
	g.Load(items, offset, s.Groups.Total+1)
}

func (g *groups) subject() subject {
	group := g.Selected()
	if group == nil {
		return subject{}
	}
	target := job.Target{Group: group.Name, All: group.Name == ""}
	return subject{group: target, pausable: target, pause: group.Pause}
}

func (g *groups) draw(_ *model, a screen.Area, focused bool) screen.Area {
	g.SetHeight(a.Height() - 2)
	rows := screen.Box{Focused: focused, Title: "Groups", Count: position(g.Cursor(), g.Total(), g.Height())}.Draw(a)
	for y, group := range g.Visible() {
		mark, name := screen.Good.Text("● "), screen.Plain.Text(group.Name)
		if group.Name == "" {
			mark, name = screen.Plain.Text("  "), screen.Bold.Text("all")
		}
		if group.Pause != nil {
			mark, name.Style = screen.Warn.Text(pausedMark+" "), name.Style|screen.Warn
		}
		line := rows.Rows(y, 1).Padded()
		end := line.Right(0, screen.Dim.Text(compact(group.Triggers)))
		line.Sub(0, 0, end-1, 1).Print(0, 0, mark, name)
	}
	if g.Selected() != nil {
		rows.Select(g.Row(), focused)
	}
	return rows
}

// compact writes a count in four characters or so.
func compact(n int) string {
	switch {
	case n >= 1e6:
		return strconv.FormatFloat(float64(n)/1e6, 'f', 1, 64) + "M"
	case n >= 1e4:
		return strconv.Itoa(n/1e3) + "k"
	}
	return strconv.Itoa(n)
}
