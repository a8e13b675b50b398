package pool

import (
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// Someone is likely to be following a manual run, and reads more slowly than a
// command can print. So its output has slack, which outlasts the run a little.
const (
	followerSlack = 4 << 20
	followerWait  = 10 * time.Second
	maxFollowed   = 8
)

// followed holds the outputs of runs that have just ended and needed their slack.
type followed struct {
	mu      sync.Mutex
	outputs map[job.RunID]*job.Output
}

func (f *followed) add(id job.RunID, output *job.Output) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(output.Tail) <= job.OutputTail || len(f.outputs) == maxFollowed {
		return
	}
	if f.outputs == nil {
		f.outputs = map[job.RunID]*job.Output{}
	}
	f.outputs[id] = output
	time.AfterFunc(followerWait, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.outputs, id)
	})
}

// Followed returns output of a run that has just ended, if more of it is at hand
// than the journal keeps. That lasts until one reader has come to its end.
func (p *Pool) Followed(id job.RunID, offset int64) (chunk job.Chunk, ok bool) {
	f := &p.followed
	f.mu.Lock()
	defer f.mu.Unlock()
	output := f.outputs[id]
	if output == nil {
		return chunk, false
	}
	if chunk = output.From(offset); chunk.Next == output.Total {
		delete(f.outputs, id)
	}
	return chunk, true
}
