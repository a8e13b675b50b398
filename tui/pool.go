package tui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// maxListed is how many running jobs are loaded at first; scrolling loads more.
const maxListed = 100

// pool is the pane of workers. An idle worker is an item with no run.
type pool struct {
	list.List[core.Active, job.RunID]
	status  core.Status
	running []core.Active
}

func newPool() pool { return pool{List: list.New(func(a core.Active) job.RunID { return a.Run.ID })} }

func (p *pool) wanted() int { return maxListed + p.Cursor() + p.Height() }

func (p *pool) load(s core.Snapshot) { p.status, p.running = s.Status, s.Running }

// arrange gives each worker a row of its own if they all fit, so that rows keep
// still. Otherwise it lists the runs, longest running first.
func (p *pool) arrange(height int) {
	p.SetHeight(height)
	items := p.running
	if workers := p.status.Workers; len(p.status.Nodes) <= 1 && workers > 0 && workers <= height {
		items = slices.Clone(items)
		for worker := 1; worker <= workers && len(items) < workers; worker++ {
			if !slices.ContainsFunc(p.running, func(a core.Active) bool { return a.Worker == worker }) {
				items = append(items, core.Active{Worker: worker})
			}
		}
		slices.SortStableFunc(items, func(a, b core.Active) int { return cmp.Compare(a.Worker, b.Worker) })
	}
	p.Load(items, 0, len(items))
}

func (p *pool) subject() subject {
	if active := p.Selected(); active != nil && active.Run.ID != 0 {
		return runSubject(&active.Run)
	}
	return subject{}
}

const (
	poolWorker = iota
	poolJob
	poolNode
	poolRun
	poolGauge
	poolTook
	poolUsual
)

func (p *pool) columns() []screen.Column {
	nodeFrom := 1 << 30
	if len(p.status.Nodes) > 1 {
		nodeFrom = 44
	}
	return []screen.Column{
		poolWorker: {Width: len(strconv.Itoa(max(p.status.Workers, p.status.Busy)))},
		poolJob:    {Width: 11, Grow: 3, Max: 32},
		poolNode:   {Width: 8, Grow: 1, Max: 20, From: nodeFrom},
		poolRun:    {Width: 11, From: 70},
		poolGauge:  {Width: 3, Grow: 2, From: 24},
		poolTook:   {Width: 6},
		poolUsual:  {Width: 9, From: 44},
	}
}

func (p *pool) draw(m *model, a screen.Area, focused bool) screen.Area {
	inside := screen.Box{Focused: focused, Title: "Pool", Caption: p.caption(), Note: p.note()}.Draw(a)
	if nodes := p.status.Nodes; len(nodes) > 1 {
		drawNodes(inside.Padded(), nodes)
		inside = inside.Below(len(nodes))
	}
	// Occupancy gets the rows that the workers leave, and some in any case.
	chart := inside.Height() / 4
	if p.status.Workers != core.Unlimited {
		chart = min(max(chart, inside.Height()-p.status.Workers-1), inside.Height()*2/3)
	}
	rows := inside.Rows(0, inside.Height()-min(chart, maxChart))
	p.drawOccupancy(inside.Below(rows.Height()).Padded())

	p.arrange(rows.Height())
	columns := rows.Padded().Columns(p.columns())
	for y, active := range p.Visible() {
		drawWorker(m, columns, y, active)
	}
	if idle := p.status.Workers - p.status.Busy; p.Total() < p.status.Workers && idle > 0 {
		rows.Print(1, p.Total(), screen.Dim.Text(digits(idle)+" idle"))
	}
	if focused && p.Total() > 0 {
		rows.Select(p.Row(), true)
	}
	return rows
}

func (p *pool) caption() screen.Line {
	if p.status.Mode == "" {
		return nil
	}
	style := screen.Plain
	if p.status.Busy >= p.status.Workers && p.status.Workers != core.Unlimited {
		style = screen.Warn
	}
	line := screen.Line{style.Text(occupancy(p.status.Busy, p.status.Workers))}
	if p.status.Backlog > 0 {
		line = append(line, screen.Warn.Text(" +"+digits(p.status.Backlog)+" waiting"))
	}
	return line
}

func occupancy(busy, workers int) string {
	if workers == core.Unlimited {
		return digits(busy) + "/∞"
	}
	return digits(busy) + "/" + digits(workers)
}

func (p *pool) note() screen.Line {
	if p.status.LateP99 == 0 {
		return nil
	}
	return screen.Line{
		screen.Dim.Text("late p50 "), lateness(p.status.LateP50, screen.Plain),
		screen.Dim.Text(" p99 "), lateness(p.status.LateP99, screen.Plain),
	}
}

func drawWorker(m *model, columns []screen.Area, y int, active *core.Active) {
	if active.Worker > 0 {
		columns[poolWorker].Right(y, screen.Dim.Text(strconv.Itoa(active.Worker)))
	}
	run := &active.Run
	if run.ID == 0 {
		columns[poolJob].Print(0, y, screen.Faint.Text("idle"))
		return
	}
	elapsed, style := m.now.Sub(run.Started), screen.Busy
	printKey(columns[poolJob], y, run.Job, screen.Plain)
	columns[poolNode].Print(0, y, screen.Dim.Text(run.Node))
	columns[poolRun].Print(0, y, screen.Dim.Text("run "+strconv.FormatInt(int64(run.ID), 10)))
	if active.Usual == 0 {
		columns[poolGauge].Rows(y, 1).Fill(screen.Busy.Text("┄")) // nothing to measure it against
	} else {
		if elapsed > active.Usual*3/2 {
			style = screen.Warn
		}
		columns[poolGauge].Gauge(y, float64(elapsed)/float64(active.Usual), style)
		columns[poolUsual].Print(0, y, screen.Dim.Text("/ ~"+human.Brief(active.Usual)))
	}
	columns[poolTook].Right(y, style.Text(m.ticking(elapsed)))
}

func drawNodes(a screen.Area, nodes []core.Node) {
	columns := a.Columns([]screen.Column{{Width: 10, Grow: 2, Max: 32}, {Width: 6}, {Width: 7}, {Width: 8, Grow: 1, From: 40}})
	for y, node := range nodes {
		columns[0].Print(0, y, screen.Bold.Text(node.Name))
		if node.Leader {
			columns[1].Print(0, y, screen.Accent.Text("leader"))
		}
		columns[2].Right(y, screen.Plain.Text(occupancy(node.Busy, node.Workers)))
		columns[3].Print(1, y, screen.Dim.Text(strings.Join(node.Queues, ", ")))
	}
}

// drawOccupancy charts the busy workers of each recent second, the latest on the right.
func (p *pool) drawOccupancy(a screen.Area) {
	if len(p.status.Seconds) == 0 {
		return
	}
	perSecond := (a.Width() + len(p.status.Seconds) - 1) / len(p.status.Seconds)
	most := max(p.status.Workers, 1)
	for _, second := range p.status.Seconds {
		most = max(most, second.Busy)
	}
	if a.Height() > 3 {
		a.Print(0, 0, screen.Dim.Text("busy workers, last "+strconv.Itoa(a.Width()/max(perSecond, 1))+"s"))
		a = a.Below(1)
	}
	for x := range a.Width() {
		busy, style := p.status.Seconds[len(p.status.Seconds)-1-(a.Width()-1-x)/perSecond].Busy, screen.Accent
		if p.status.Workers > 0 && busy >= p.status.Workers {
			style = screen.Warn
		}
		a.Bar(x, float64(busy)/float64(most), style)
	}
}
