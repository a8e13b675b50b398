package core

import (
	"context"
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A Flow is a root with the steps that follow it; see [trigger.Trigger.After].
type Flow struct {
	// Steps has the root first, and then each step after all of its upstreams. A job
	// that no step follows is the root of a flow with nothing else.
	Steps []Step `json:"steps"`
}

// A Step is a job's place in a [Flow].
type Step struct {
	Job     job.Key      `json:"job"`
	Trigger job.Key      `json:"trigger,omitzero"` // empty for the root
	After   []int        `json:"after,omitempty"`  // its upstreams, as indexes into the flow's steps
	When    trigger.When `json:"when,omitzero"`
}

// Flow returns the flow that a job or a trigger is the root or a step of.
func (s *Scheduler) Flow(ctx context.Context, key job.Key) (flow Flow, err error) {
	var graph []store.FlowStep
	s.loop.Read(ctx, func(v *store.View) { graph, err = v.Graph(key) })
	for _, step := range graph {
		step.After = slices.Clone(step.After)
		flow.Steps = append(flow.Steps, Step(step))
	}
	return flow, err
}
