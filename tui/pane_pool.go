package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/tui/internal/list"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// runsPreloaded is how many running jobs are loaded beyond those in view.
const runsPreloaded = 100

// pool is the pane of workers. An idle worker is an item with no run.
type pool struct {
	list.List[core.Active, job.RunID]
	status  core.Status // as of the runs, which a freeze keeps
	running []core.Active
}

func newPool() pool { return pool{List: list.New(func(a core.Active) job.RunID { return a.Run.ID })} }

func (p *pool) wanted() int { return p.Cursor() + p.Height() + runsPreloaded }

func (p *pool) load(s core.Snapshot) { p.status, p.running = s.Status, s.Running }

// arrange gives each worker a row of its own if they all fit, so that rows keep
// still. Otherwise it lists the runs, longest running first.
func (p *pool) arrange(height int) {
	p.SetHeight(height)
	items, workers := p.running, p.status.Workers
	if len(p.status.Nodes) <= 1 && workers > 0 && workers <= height {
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
	active := p.Selected()
	if active != nil && active.Run.ID != 0 {
		return runSubject(&active.Run)
	}
	return subject{}
}

// box has, from the top: a cluster's nodes, the workers, the locks that are in use, and a chart of how busy they have been.
func (p *pool) box(f *frame, inside ui.Size, focused bool) ui.Box {
	nodes := nodeRows(f, p.status.Nodes, inside.Width)
	height := max(0, inside.Height-len(nodes))
	// The chart gets the rows that the workers leave, and some in any case.
	chartHeight := height / 4
	if p.status.Workers != core.Unlimited {
		chartHeight = min(max(chartHeight, height-p.status.Workers-1), height*2/3)
	}
	chartHeight = min(chartHeight, maxChartRows)
	locks := lockRows(f, p.status.Locks, ui.Size{Width: inside.Width, Height: max(chartHeight, height/3)})
	chartHeight = max(0, chartHeight-len(locks))
	p.arrange(height - len(locks) - chartHeight)

	box := ui.Box{
		Focused: focused, Title: "Pool", Caption: p.caption(), Note: p.note(),
		Rows:     slices.Concat(nodes, p.workerRows(f, inside.Width), locks, p.chart(ui.Size{Width: inside.Width, Height: chartHeight})),
		Selected: len(nodes) + p.Row(),
	}
	if p.Total() > 0 {
		box.Pointer = pointer(focused, ui.NoPointer)
	}
	return box
}

func (p *pool) caption() ui.Line {
	if p.status.Mode == "" {
		return nil
	}
	style := ui.Plain
	if p.status.Busy >= p.status.Workers && p.status.Workers != core.Unlimited {
		style = ui.Warn
	}
	line := style.Line(occupancy(p.status.Busy, p.status.Workers))
	if p.status.Backlog > 0 {
		line = append(line, ui.Warn.Text(" +"+digits(p.status.Backlog)+" waiting"))
	}
	return line
}

func (p *pool) note() ui.Line {
	if p.status.LateP99 == 0 {
		return nil
	}
	return ui.Line{
		ui.Dim.Text("late p50 "), lateness(p.status.LateP50, ui.Plain),
		ui.Dim.Text(" p99 "), lateness(p.status.LateP99, ui.Plain),
	}
}

// The columns of the workers.
const (
	poolWorker = iota
	poolJob
	poolNode
	poolRun
	poolGauge
	poolTook
	poolUsual
	poolColumns
)

func (p *pool) workerRows(f *frame, width int) []ui.Line {
	nodeFrom := ui.Never
	if len(p.status.Nodes) > 1 {
		nodeFrom = 44
	}
	table := f.Table(width, []ui.Column{
		poolWorker: {Width: len(strconv.Itoa(max(p.status.Workers, p.status.Busy))), Right: true},
		poolJob:    {Width: 11, Grow: 3, Max: 32},
		poolNode:   {Width: 8, Grow: 1, Max: 20, From: nodeFrom},
		poolRun:    {Width: 11, From: 70},
		poolGauge:  {Width: 3, Grow: 2, From: 24},
		poolTook:   {Width: 6, Right: true},
		poolUsual:  {Width: 9, From: 44},
	})
	rows := make([]ui.Line, p.Height())
	for y, active := range p.Visible() {
		rows[y] = workerRow(f, table, active)
	}
	idle := p.status.Workers - p.status.Busy
	if idle > 0 && p.Total() < min(p.status.Workers, len(rows)) {
		rows[p.Total()] = ui.Dim.Line(digits(idle) + " idle")
	}
	return rows
}

func workerRow(f *frame, table *ui.Table, active *core.Active) ui.Line {
	var cells [poolColumns]ui.Line
	if active.Worker > 0 {
		cells[poolWorker] = ui.Dim.Line(strconv.Itoa(active.Worker))
	}
	run := &active.Run
	if run.ID == 0 {
		cells[poolJob] = ui.Faint.Line("idle")
		return table.Row(cells[:])
	}
	elapsed, style := f.clock.Now.Sub(run.Started), ui.Busy
	if active.Usual > 0 && elapsed > active.Usual*3/2 {
		style = ui.Warn
	}
	cells[poolJob] = keyLine(f, run.Job, ui.Plain, table.Width(poolJob))
	cells[poolNode] = ui.Dim.Line(run.Node)
	cells[poolRun] = ui.Dim.Line(fmt.Sprint("run ", run.ID))
	cells[poolTook] = style.Line(f.ticking(elapsed))
	if active.Usual == 0 {
		cells[poolGauge] = ui.Line{ui.Busy.Repeat("┄", table.Width(poolGauge))} // nothing to measure it against
	} else {
		cells[poolGauge] = ui.Gauge(float64(elapsed)/float64(active.Usual), style, table.Width(poolGauge))
		cells[poolUsual] = ui.Dim.Line("/ ~" + timetext.Brief(active.Usual))
	}
	return table.Row(cells[:])
}

// nodeRows returns a row for each node of a cluster, and none outside one.
func nodeRows(f *frame, nodes []core.Node, width int) []ui.Line {
	if len(nodes) <= 1 {
		return nil
	}
	table := f.Table(width, []ui.Column{{Width: 10, Grow: 2, Max: 32}, {Width: 6}, {Width: 7, Right: true}, {Width: 8, Grow: 1, From: 40}})
	rows := make([]ui.Line, len(nodes))
	for i, node := range nodes {
		role := ""
		if node.Leader {
			role = "leader"
		}
		rows[i] = table.Row([]ui.Line{
			ui.Bold.Line(node.Name),
			ui.Accent.Line(role),
			ui.Plain.Line(occupancy(node.Busy, node.Workers)),
			ui.Dim.Line(" " + strings.Join(node.Queues, ", ")),
		})
	}
	return rows
}

// lockRows returns a row for each lock that there is room for, those with waiters first.
func lockRows(f *frame, locks []core.LockStatus, room ui.Size) []ui.Line {
	locks = slices.Clone(locks)
	slices.SortStableFunc(locks, func(a, b core.LockStatus) int { return cmp.Compare(min(b.Waiters, 1), min(a.Waiters, 1)) })
	rows := make([]ui.Line, min(len(locks), room.Height))
	for i, lock := range locks[:len(rows)] {
		line := ui.Line{ui.Dim.Text("lock "), ui.Accent.Text(lock.Name)}
		if lock.Slots > 1 || lock.Held == 0 {
			line = append(line, ui.Dim.Text(" "+occupancy(lock.Held, lock.Slots)))
		}
		for _, holder := range lock.Holders {
			line = append(line, ui.Plain.Text(" "+holder.Job.Name()))
		}
		var end ui.Line
		if lock.Waiters > 0 {
			end = ui.Warn.Line(" +" + digits(lock.Waiters) + " waiting")
		}
		names := ui.Dim.Text(": " + countNames(lock.Waiting, lock.Waiters))
		if len(lock.Waiting) > 0 && f.Width(slices.Concat(line, end, ui.Line{names})...) <= room.Width {
			end = append(end, names)
		}
		more := len(locks) - len(rows)
		if more > 0 && i == len(rows)-1 {
			end = append(end, ui.Dim.Text(" …"))
		}
		rows[i] = f.Ends(line, end, min(room.Width, f.Width(line...)+f.Width(end...)))
	}
	return rows
}

// chart shows the busy workers of each recent second, the latest on the right.
func (p *pool) chart(size ui.Size) []ui.Line {
	seconds := p.status.Seconds
	if len(seconds) == 0 || size.Width == 0 {
		return nil
	}
	barWidth := (size.Width + len(seconds) - 1) / len(seconds)
	most := max(p.status.Workers, 1)
	for _, second := range seconds {
		most = max(most, second.Busy)
	}
	var title []ui.Line
	if size.Height > 3 {
		title = append(title, ui.Dim.Line(fmt.Sprintf("busy workers, last %ds", size.Width/barWidth)))
		size.Height--
	}
	chart := ui.NewChart(size)
	for x := range size.Width {
		secondsAgo := (size.Width - 1 - x) / barWidth
		busy := seconds[len(seconds)-1-secondsAgo].Busy
		chart.Bar(x, float64(busy)/float64(most), loadStyle(busy, p.status.Workers))
	}
	return append(title, chart...)
}
