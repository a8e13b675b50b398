package store

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// An idleJob is what a fire waits for if its job is running, and may not overlap itself.
type idleJob struct{ job *jobEntry }

func (r idleJob) free() int {
	if r.job.taken() {
		return 0
	}
	return 1
}

func (r idleJob) describe(*Runs) trigger.Wait {
	if !r.job.isRunning() {
		return trigger.Wait{Kind: trigger.ForRun, What: "another fire of its job"}
	}
	return trigger.Wait{Kind: trigger.ForRun, What: fmt.Sprintf("run %d to end", r.job.newest.ID)}
}

func (idleJob) delay() delay { return delayedByRun }

// The workerPool is all the workers. Fires wait for it where they are, at the
// head of the queue, so it has nobody to wake.
type workerPool struct{}

func (workerPool) free() int { return 0 }

func (workerPool) describe(runs *Runs) trigger.Wait {
	return heldBy(trigger.ForWorker, "a worker", runs.All())
}

func (workerPool) delay() delay { return delayedByWorkers }

// A nodeKind is the nodes of a cluster that can take one kind of job. The store
// does not know when they have room: see [Queue.WakeForNodes].
type nodeKind struct{ queue, function string }

func nodeKindOf(def *job.Job) nodeKind { return nodeKind{def.Queue, def.FuncName()} }

func (nodeKind) free() int { return 0 }

func (k nodeKind) describe(runs *Runs) trigger.Wait {
	what := fmt.Sprintf("a node that has the function %q", k.function)
	if k.queue != "" {
		what = fmt.Sprintf("a node that serves the queue %q", k.queue)
	}
	return heldBy(trigger.ForNode, what, func(yield func(*dispatch.Fire) bool) {
		for fire := range runs.All() {
			if nodeKindOf(fire.Definition) == k && !yield(fire) {
				return
			}
		}
	})
}

func (nodeKind) delay() delay { return delayedByNodes }

// maxHolders is how many of the runs that hold a resource are named.
const maxHolders = 3

func heldBy(kind trigger.WaitKind, what string, holders iter.Seq[*dispatch.Fire]) trigger.Wait {
	named, total := oldest(holders, maxHolders)
	wait := trigger.Wait{Kind: kind, What: what, Others: total - len(named)}
	for _, fire := range named {
		wait.Holders = append(wait.Holders, trigger.Holder{Job: fire.Job, Run: fire.ID})
	}
	return wait
}

// oldest returns the n fires that began first, in order, and how many there are in all.
func oldest(fires iter.Seq[*dispatch.Fire], n int) (first []*dispatch.Fire, total int) {
	byAge := func(a, b *dispatch.Fire) int { return cmp.Or(cmp.Compare(a.Fired, b.Fired), cmp.Compare(a.ID, b.ID)) }
	for fire := range fires {
		total++
		at, _ := slices.BinarySearchFunc(first, fire, byAge)
		if at < n {
			first = slices.Insert(first[:min(len(first), n-1)], at, fire)
		}
	}
	return first, total
}
