package grid

import (
	"cmp"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A Cell is all that a job did for one slot.
type Cell struct {
	Slot time.Time
	Runs []job.Run // oldest first; none while its first run is still to start
}

// Result returns the run that has the last word on the slot, or nil. Where several
// triggers share the slot, one's success does not hide another's failure.
func (c *Cell) Result() *job.Run {
	var result *job.Run
	var seen []job.Key
	for i := len(c.Runs) - 1; i >= 0; i-- {
		run := &c.Runs[i]
		droppedRetry := run.IsDroppedRetry() && i > 0
		if droppedRetry || slices.Contains(seen, run.Trigger) {
			continue
		}
		seen = append(seen, run.Trigger)
		if result == nil || result.Outcome == job.OK && run.Outcome != job.OK {
			result = run
		}
	}
	return result
}

// Failed reports whether the slot's result is a bad one.
func (c *Cell) Failed() bool {
	result := c.Result()
	return result != nil && result.Outcome.Bad()
}

// Mended reports whether the slot ended well after an attempt that did not.
func (c *Cell) Mended() bool {
	wentWrong := func(run job.Run) bool { return run.Outcome.Bad() || run.Outcome == job.Missed }
	return len(c.Runs) > 1 && c.Result().Outcome == job.OK && slices.ContainsFunc(c.Runs, wentWrong)
}

// Flow returns the number of the latest flow that ran for the slot, or 0.
func (c *Cell) Flow() (number job.RunID) {
	for i := range c.Runs {
		number = max(number, c.Runs[i].Flow)
	}
	return number
}

// Cells are a job's, the newest slot first.
type Cells []Cell

// CellsOf sorts runs by their slots, in place.
func CellsOf(runs []job.Run) Cells {
	slices.SortFunc(runs, func(a, b job.Run) int { return cmp.Or(b.Scheduled.Compare(a.Scheduled), job.ByEnd(a, b)) })
	var cells Cells
	for len(runs) > 0 {
		n := 1
		for n < len(runs) && runs[n].Scheduled.Equal(runs[0].Scheduled) {
			n++
		}
		cells = append(cells, Cell{runs[0].Scheduled, runs[:n]})
		runs = runs[n:]
	}
	return cells
}

// Find returns the place of a slot, or else of the newest that is older.
func (cells Cells) Find(slot time.Time) (place int, found bool) {
	return slices.BinarySearchFunc(cells, slot, func(c Cell, slot time.Time) int { return slot.Compare(c.Slot) })
}

// At returns the cell of a slot, which has no runs if there is none.
func (cells Cells) At(slot time.Time) Cell {
	if i, found := cells.Find(slot); found {
		return cells[i]
	}
	return Cell{Slot: slot}
}

// With returns the cells with one for a slot among them. It leaves the receiver as it is.
func (cells Cells) With(slot time.Time) Cells {
	i, found := cells.Find(slot)
	if found {
		return cells
	}
	return slices.Concat(cells[:i], Cells{{Slot: slot}}, cells[i:])
}
