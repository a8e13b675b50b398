package pool

import (
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// Someone is likely to be following a manual run, and reads more slowly than a
// Go function can print. So its output has slack, which outlasts the run a little.
// The output of a command is its [Supervisor]'s to keep.
const (
	readerSlack      = 4 << 20
	readerWait       = 10 * time.Second
	maxRecentOutputs = 8
)

// recentOutputs holds the outputs of runs that have just ended and needed their slack.
type recentOutputs struct {
	mu      sync.Mutex
	outputs map[job.RunID]*job.Output
}

func (r *recentOutputs) add(id job.RunID, output *job.Output) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(output.Tail) <= job.OutputTail || len(r.outputs) == maxRecentOutputs {
		return
	}
	if r.outputs == nil {
		r.outputs = map[job.RunID]*job.Output{}
	}
	r.outputs[id] = output
	time.AfterFunc(readerWait, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.outputs, id)
	})
}

// read returns output of a run that has just ended, if more of it is at hand
// than the journal keeps. That lasts until one reader has come to its end.
func (r *recentOutputs) read(id job.RunID, offset int64) (chunk job.Chunk, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	output := r.outputs[id]
	if output == nil {
		return chunk, false
	}
	chunk = output.From(offset)
	if chunk.Next == output.Total {
		delete(r.outputs, id)
	}
	return chunk, true
}
