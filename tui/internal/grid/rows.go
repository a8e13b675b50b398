// Package grid works out what the console's grid shows: jobs in the order and
// shape of their dependencies, their results slot by slot, and a flow's runs
// on a time axis. It is pure.
package grid

import (
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// An ID tells one row from another. Only a step has a Trigger.
type ID struct{ Job, Trigger job.Key }

// A Row is a job's place in the grid.
type Row struct {
	ID
	// Root is the job whose slots are the row's columns: its own, unless it is a step.
	Root  job.Key
	After []job.Key
	When  trigger.When
	// InFlow is set for a step, and for a root that has steps.
	InFlow bool
	Branching
}

// Lone returns the row of a job that is in no flow.
func Lone(key job.Key) Row { return Row{ID: ID{Job: key}, Root: key} }

// Rows returns the rows of a flow. Each comes after all of its upstreams, and a
// branch is finished before the next begins.
func Rows(flow core.Flow) []Row {
	followers := make([][]int, len(flow.Steps))
	undrawn := make([]int, len(flow.Steps)) // of each step's upstreams
	for place, step := range flow.Steps {
		undrawn[place] = len(step.After)
		for _, upstream := range step.After {
			followers[upstream] = append(followers[upstream], place)
		}
	}

	rows := make([]Row, 0, len(flow.Steps))
	graph := graph{trackOf: make([]int, len(flow.Steps))}
	for ready := []int{0}; len(ready) > 0; {
		place := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		step := flow.Steps[place]
		row := Row{ID: ID{step.Job, step.Trigger}, Root: flow.Steps[0].Job, When: step.When, InFlow: len(flow.Steps) > 1}
		row.After = wording.Upstreams(flow, step)
		row.Branching = graph.draw(place, step.After, len(followers[place]))
		rows = append(rows, row)

		for _, follower := range slices.Backward(followers[place]) {
			undrawn[follower]--
			if undrawn[follower] == 0 {
				ready = append(ready, follower)
			}
		}
	}
	return rows
}
