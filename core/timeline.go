package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/forecast"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
)

// The limits of a timeline.
const (
	maxColumns          = 1000
	maxTimelineTriggers = 100_000
	maxTimelineFires    = 700_000 // a week of seconds
	maxFlows            = 500
	maxLanes            = 500
)

// OtherGroups names the last lane of a timeline with too many groups to give each its own.
const OtherGroups = "(others)"

// A Timeline is a forecast cut into columns of equal length, with each run
// taking as long as its job usually does.
type Timeline struct {
	Span    Span   `json:"span"`
	Workers int    `json:"workers"` // negative if there is no limit
	Lanes   []Lane `json:"lanes,omitempty"`
	// Load is, for each column, the most workers in use at once.
	Load []int `json:"load"`
	// Flows are the first that are going or begin in the span, in that order.
	Flows []ExpectedFlow `json:"flows,omitempty"`
	// CutOff is set if there were too many fires to simulate: nothing is known after it.
	CutOff time.Time `json:"cut_off,omitzero"`
}

// An ExpectedFlow is when a flow begins and ends in a [Timeline].
type ExpectedFlow struct {
	Root  job.Key   `json:"root"`
	Start time.Time `json:"start"` // the timeline's own, for one that is going
	// End is zero if the flow goes on past the timeline's.
	End time.Time `json:"end,omitzero"`
	// Number and Steps are set for a flow that is open now. Steps are its runs that
	// are going or still to come.
	Number job.RunID      `json:"number,omitzero"`
	Steps  []ExpectedStep `json:"steps,omitempty"`
}

// An ExpectedStep is a run in an [ExpectedFlow].
type ExpectedStep struct {
	Job   job.Key   `json:"job"`
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// A Lane is one trigger group's part of a [Timeline].
type Lane struct {
	Group string `json:"group"`
	Cells []Cell `json:"cells"` // one for each column
}

// A Cell is what one group does in one column.
type Cell struct {
	Fires  int           `json:"fires,omitzero"`  // fires that come due
	First  job.Key       `json:"first,omitzero"`  // the trigger of the first
	Active bool          `json:"active,omitzero"` // a run is going at some point
	Waits  int           `json:"waits,omitzero"`  // fires that wait for a worker or a lock
	Wait   time.Duration `json:"wait,omitzero"`   // the longest such wait
}

// Timeline returns the forecast for span, which must have an end, in up to 1,000
// columns: what each group runs, how full the pool gets, and where fires wait for it.
func (s *Scheduler) Timeline(ctx context.Context, span Span, columns int) (Timeline, error) {
	f, err := s.fork(ctx, span, maxTimelineTriggers)
	if err != nil {
		return Timeline{}, err
	}
	span.From = cmp.Or(span.From, f.Now.Time())
	if !span.Until.After(span.From) || columns < 1 || columns > maxColumns {
		return Timeline{}, fmt.Errorf("%w timeline: it needs an end, and 1 to %d columns", ErrInvalid, maxColumns)
	}
	c := newChart(span, columns, s.loopStatus().Workers)
	if f.Reach < span.end() {
		c.CutOff = f.Reach.Time()
	}
	sim := forecast.New(f.Store, f.Now, c.from, f.Reach)
	sim.Duration = usualDurations(f.View(f.Now, nil))
	if c.Workers != Unlimited {
		sim.Workers = c.Workers
	}
	for _, open := range f.View(f.Now, nil).OpenFlows(maxFlows) {
		c.flows[open.Number] = len(c.Flows)
		c.Flows = append(c.Flows, ExpectedFlow{Root: open.Steps[0].Job, Start: span.From, Number: open.Number})
	}
	for i := range f.Running {
		run := sim.Adopt(&f.Running[i], f.Now)
		if run.End >= c.from {
			c.occupy(run)
		}
	}
	fires := 0
	for run := range sim.Runs(ctx) {
		fires++
		if fires > maxTimelineFires {
			c.CutOff = run.Start.Time()
			break
		}
		c.add(run)
	}
	for number, i := range c.flows {
		if !sim.Ends(number) {
			c.Flows[i].End = time.Time{}
		}
	}
	return c.finish(), ctx.Err()
}

// usualDurations returns how long each job took before any simulated run of it.
func usualDurations(v *store.View) func(job.Key) time.Duration {
	usual := map[job.Key]time.Duration{}
	return func(key job.Key) time.Duration {
		d, known := usual[key]
		if !known {
			d = v.Usual(key)
			usual[key] = d
		}
		return d
	}
}

// A chart is a timeline that is being filled in.
type chart struct {
	Timeline
	from  series.Instant
	width time.Duration
	lanes map[string][]Cell
	flows map[job.RunID]int // where each is in Flows
	// spanning holds, for each column, how many more runs are going at its start than at the last one's.
	spanning []int
}

func newChart(span Span, columns, workers int) *chart {
	return &chart{
		Timeline: Timeline{Span: span, Workers: workers, Load: make([]int, columns)},
		from:     series.InstantOf(span.From),
		width:    max(1, (span.Until.Sub(span.From)-1)/time.Duration(columns)+1),
		lanes:    map[string][]Cell{},
		flows:    map[job.RunID]int{},
		spanning: make([]int, columns+1),
	}
}

func (c *chart) column(t series.Instant) int {
	return int(min(max(0, t.Sub(c.from)/c.width), time.Duration(len(c.Load)-1)))
}

func (c *chart) lane(group string) []Cell {
	if c.lanes[group] == nil && len(c.lanes) >= maxLanes {
		group = OtherGroups
	}
	if c.lanes[group] == nil {
		c.lanes[group] = make([]Cell, len(c.Load))
	}
	return c.lanes[group]
}

func (c *chart) add(r forecast.Run) {
	cell := &c.lane(r.Trigger.Group())[c.column(r.Due)]
	cell.Fires++
	if cell.First == "" {
		cell.First = r.Trigger
	}
	if r.Wait > 0 {
		cell.Waits++
		cell.Wait = max(cell.Wait, r.Wait)
	}
	if !r.Dropped {
		c.occupy(r)
	}
}

// extendFlow has the run's flow, if it has one, last until the run's end.
func (c *chart) extendFlow(r forecast.Run) {
	i, known := c.flows[r.Flow]
	if !known {
		if r.Root == "" || len(c.Flows) == maxFlows {
			return
		}
		i = len(c.Flows)
		c.flows[r.Flow] = i
		c.Flows = append(c.Flows, ExpectedFlow{Root: r.Root, Start: r.Start.Time()})
	}
	if c.Flows[i].Number != 0 {
		c.Flows[i].Steps = append(c.Flows[i].Steps, ExpectedStep{r.Job, r.Start.Time(), r.End.Time()})
	}
	if end := r.End.Time(); end.After(c.Flows[i].End) {
		c.Flows[i].End = end
	}
}

func (c *chart) occupy(r forecast.Run) {
	c.extendFlow(r)
	first, last := c.column(r.Start), c.column(max(r.Start, r.End-1))
	cells := c.lane(r.Trigger.Group())
	for i := first; i <= last; i++ {
		cells[i].Active = true
	}
	c.Load[first] = max(c.Load[first], r.Busy)
	c.spanning[first+1]++
	c.spanning[last+1]--
}

func (c *chart) finish() Timeline {
	going := 0
	for i := range c.Load {
		going += c.spanning[i]
		c.Load[i] = max(c.Load[i], going)
	}
	for group, cells := range c.lanes {
		if group != OtherGroups {
			c.Lanes = append(c.Lanes, Lane{group, cells})
		}
	}
	slices.SortFunc(c.Lanes, func(a, b Lane) int { return job.CompareGroups(a.Group, b.Group) })
	if cells := c.lanes[OtherGroups]; cells != nil {
		c.Lanes = append(c.Lanes, Lane{OtherGroups, cells})
	}
	return c.Timeline
}
