package journal

import "github.com/belfry-scheduler/belfry/core/job"

const (
	maxOlderFlowRuns     = 1 << 15 // room for a few of the largest flows
	maxOlderFlowsPerRoot = maxOlderRunsPerJob
)

// olderFlows keeps the last few flows of each root that are too old for a
// [Memory]'s ring. It keeps a flow whole, since a rerun needs all its results.
type olderFlows struct {
	runs    map[job.RunID][]job.Run // by flow
	byRoot  map[job.Key][]job.RunID // oldest first
	count   int                     // of runs
	outputs *outputCache
}

func newOlderFlows(outputs *outputCache) olderFlows {
	return olderFlows{runs: map[job.RunID][]job.Run{}, byRoot: map[job.Key][]job.RunID{}, outputs: outputs}
}

// keep adds a finished run that opened a flow or belongs to one that is kept, and
// reports whether it is such a run.
func (o *olderFlows) keep(run *job.Run) bool {
	if run.Flow == run.ID {
		if earlier := o.byRoot[run.Job]; len(earlier) > 0 { // growing to the same length again would copy it five times
			o.runs[run.Flow] = make([]job.Run, 0, len(o.runs[earlier[len(earlier)-1]]))
		}
		o.byRoot[run.Job] = append(o.byRoot[run.Job], run.Flow)
	} else if o.runs[run.Flow] == nil {
		return false
	}
	o.runs[run.Flow] = append(o.runs[run.Flow], *run)
	o.count++

	root := o.runs[run.Flow][0].Job
	if len(o.byRoot[root]) > maxOlderFlowsPerRoot {
		o.dropOldest(root)
	}
	for o.count > maxOlderFlowRuns {
		o.dropOldest(o.rootToTrim(root))
	}
	return true
}

// maxRootsCompared bounds the cost of choosing a flow to drop.
const maxRootsCompared = 16

// rootToTrim returns the root that is growing, or another, whose flows hold more runs.
func (o *olderFlows) rootToTrim(growing job.Key) job.Key {
	largest, most, compared := growing, o.countOf(growing), 0
	for root := range o.byRoot {
		if n := o.countOf(root); n > most {
			largest, most = root, n
		}
		compared++
		if compared == maxRootsCompared {
			break
		}
	}
	return largest
}

func (o *olderFlows) countOf(root job.Key) (runs int) {
	for _, flow := range o.byRoot[root] {
		runs += len(o.runs[flow])
	}
	return runs
}

func (o *olderFlows) dropOldest(root job.Key) {
	flows := o.byRoot[root]
	runs := o.runs[flows[0]]
	for i := range runs {
		o.outputs.drop(runs[i].ID)
	}
	o.count -= len(runs)
	delete(o.runs, flows[0])
	o.byRoot[root] = flows[1:]
	if len(flows) == 1 {
		delete(o.byRoot, root)
	}
}
