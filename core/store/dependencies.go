package store

import (
	"cmp"
	"iter"
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// dependencies indexes the triggers that follow other jobs: the steps and the
// gated triggers. Their After holds full keys, and a step's marks hold its root.
type dependencies struct {
	followers multimap[job.Key, *triggerEntry] // by each job that they name
	gated     multimap[job.Key, *triggerEntry] // the followers that have a schedule
	steps     multimap[job.Key, *triggerEntry] // by root
	graphs    map[job.Key]*graph               // by root, from when one is asked for until a step changes
}

func newDependencies() dependencies {
	type byJob = multimap[job.Key, *triggerEntry]
	return dependencies{byJob{}, byJob{}, byJob{}, map[job.Key]*graph{}}
}

// upstreams yields the jobs that def names.
func upstreams(def *trigger.Trigger) iter.Seq[job.Key] {
	return func(yield func(job.Key) bool) {
		for _, name := range def.After {
			if !yield(job.Key(name).Canonical()) {
				return
			}
		}
	}
}

func (d *dependencies) add(e *triggerEntry) {
	for upstream := range upstreams(e.def) {
		d.followers.add(upstream, e)
		if e.def.IsGated() {
			d.gated.add(upstream, e)
		}
	}
	if e.def.IsStep() {
		d.steps.add(e.read().Root, e)
		delete(d.graphs, e.read().Root)
	}
}

func (d *dependencies) remove(e *triggerEntry) {
	for upstream := range upstreams(e.def) {
		d.followers.remove(upstream, e)
		d.gated.remove(upstream, e)
	}
	if e.def.IsStep() {
		d.steps.remove(e.read().Root, e)
		delete(d.graphs, e.read().Root)
	}
}

func (d *dependencies) setRoot(e *triggerEntry, root job.Key) {
	d.remove(e)
	e.write().Root = root
	d.add(e)
}

// step returns a trigger of j that is a step, or nil. A job that others follow has at most one.
func (j *jobEntry) step() (first *triggerEntry) {
	for e := range j.entries() {
		if e.def.IsStep() && (first == nil || e.key < first.key) {
			first = e
		}
	}
	return first
}

// root returns the job whose slots j has: its root if it is a step, or else j's own key.
func (j *jobEntry) root() job.Key {
	if step := j.step(); step != nil {
		return step.extras.Root
	}
	return j.key
}

// A FlowStep is a job's place in a flow.
type FlowStep struct {
	Job     job.Key      `json:"job"`
	Trigger job.Key      `json:"trigger,omitzero"` // empty for the root
	After   []int        `json:"after,omitempty"`  // the places of its upstreams
	When    trigger.When `json:"when,omitzero"`
}

// A graph is a flow's steps, indexed. It never changes, so flows share it.
type graph struct {
	steps      []FlowStep
	places     map[job.Key]int // of the steps, by trigger
	downstream [][]int
}

func newGraph(steps []FlowStep) *graph {
	g := &graph{steps, make(map[job.Key]int, len(steps)), make([][]int, len(steps))}
	for place, step := range steps {
		g.places[step.Trigger] = place
		for _, upstream := range step.After {
			g.downstream[upstream] = append(g.downstream[upstream], place)
		}
	}
	return g
}

// graph returns a root's flow as it is defined now.
func (d *dependencies) graph(root job.Key) *graph {
	g := d.graphs[root]
	if g == nil {
		g = newGraph(d.sort(root))
	}
	if len(g.steps) > 1 {
		d.graphs[root] = g
	}
	return g
}

// sort returns a root and then its steps, each after all of its upstreams.
func (d *dependencies) sort(root job.Key) []FlowStep {
	graph := append(make([]FlowStep, 0, 1+d.steps[root].len()), FlowStep{Job: root})
	reached := make(map[*triggerEntry][]int, d.steps[root].len()) // the upstreams that have a place so far
	for place := 0; place < len(graph); place++ {
		first := len(graph)
		for e := range d.followers[graph[place].Job].all {
			if !e.def.IsStep() || e.extras.Root != root {
				continue
			}
			reached[e] = append(reached[e], place)
			if len(reached[e]) == len(e.def.After) {
				graph = append(graph, FlowStep{Job: e.job.key, Trigger: e.key, After: reached[e], When: e.def.When})
			}
		}
		slices.SortFunc(graph[first:], func(a, b FlowStep) int { return a.Trigger.Compare(b.Trigger) })
	}
	return graph
}

// Graph returns the flow that a job is the root or a step of: the root, and then
// each step after all of its upstreams. It is shared.
func (v *View) Graph(key job.Key) ([]FlowStep, error) {
	row, err := v.Row(key)
	if err != nil {
		return nil, err
	}
	return v.store.dependencies.graph(cmp.Or(row.entry.read().Root, row.entry.job.root())).steps, nil
}
