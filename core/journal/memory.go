package journal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
)

// The bounds of a [Memory]. It always has the latest recentRuns runs. Of older
// ones it has each job's last few, so that a busy job does not push out a rare one.
const (
	recentRuns      = 4096
	olderRuns       = 4096
	olderRunsPerJob = 16
	outputBytes     = 32 << 20
)

// Memory is the journal of a scheduler that stores nothing: it ignores records
// and keeps a bounded history. The zero value is ready to use.
type Memory struct {
	mu      sync.Mutex
	runs    []job.Run // by ID
	pruneAt int
	perJob  map[job.Key]int
	outputs map[job.RunID]*job.Output
	bytes   int // in outputs
}

// Load returns nothing.
func (*Memory) Load(context.Context) (*Batch, error) { return &Batch{}, nil }

// Commit adds the batch's runs and outputs to history.
func (m *Memory) Commit(_ context.Context, b *Batch) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range b.Runs {
		if at, found := m.find(b.Runs[i].ID); found {
			m.runs[at] = b.Runs[i]
		} else if at == len(m.runs) {
			m.runs = append(m.runs, b.Runs[i])
		} else {
			m.runs = slices.Insert(m.runs, at, b.Runs[i])
		}
	}
	for id, output := range b.Outputs {
		if m.outputs == nil {
			m.outputs = map[job.RunID]*job.Output{}
		}
		m.dropOutput(id)
		m.outputs[id] = output
		m.bytes += len(output.Head) + len(output.Tail)
	}
	if len(m.runs) >= m.pruneAt {
		m.prune()
	}
	if m.bytes > outputBytes {
		m.pruneOutputs()
	}
	return nil
}

// find returns where the run with that ID is, or belongs.
func (m *Memory) find(id job.RunID) (at int, found bool) {
	// Recent IDs are nearly always consecutive.
	n := len(m.runs)
	if n == 0 || id > m.runs[n-1].ID {
		return n, false
	}
	if at := int64(n-1) - int64(m.runs[n-1].ID-id); at >= 0 && m.runs[at].ID == id {
		return int(at), true
	}
	return sort.Find(n, func(i int) int { return cmp.Compare(id, m.runs[i].ID) })
}

func (m *Memory) prune() {
	if m.perJob == nil {
		m.perJob = map[job.Key]int{}
	}
	defer clear(m.perJob)
	start, kept := max(0, len(m.runs)-recentRuns), 0
	for i := start - 1; i >= 0; i-- {
		run := &m.runs[i]
		if run.Outcome != job.Running {
			if kept == olderRuns || m.perJob[run.Job] == olderRunsPerJob {
				m.dropOutput(run.ID)
				continue
			}
			m.perJob[run.Job]++
			kept++
		}
		start--
		m.runs[start] = *run
	}
	m.runs = slices.Delete(m.runs, 0, start)
	m.pruneAt = len(m.runs) + max(len(m.runs), recentRuns)
}

// pruneOutputs drops outputs, oldest first, sparing each job's latest for as long as it can.
func (m *Memory) pruneOutputs() {
	latest := map[job.Key]job.RunID{}
	for i := range m.runs {
		if run := &m.runs[i]; m.outputs[run.ID] != nil {
			latest[run.Job] = run.ID
		}
	}
	for _, spare := range [...]bool{true, false} {
		for i := 0; i < len(m.runs) && m.bytes > outputBytes*3/4; i++ {
			if run := &m.runs[i]; !spare || latest[run.Job] != run.ID {
				m.dropOutput(run.ID)
			}
		}
	}
}

func (m *Memory) dropOutput(id job.RunID) {
	if output := m.outputs[id]; output != nil {
		m.bytes -= len(output.Head) + len(output.Tail)
		delete(m.outputs, id)
	}
}

// History returns the runs that match q, highest ID first.
func (m *Memory) History(_ context.Context, q Query) (runs []job.Run, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	start, end := 0, len(m.runs)
	if q.Before != 0 {
		end, _ = m.find(q.Before)
	}
	if q.ID != 0 {
		start, _ = m.find(q.ID)
		end = min(end, start+1)
	}
	for i := end - 1; i >= start && len(runs) < cmp.Or(q.Limit, DefaultLimit); i-- {
		if q.matches(&m.runs[i]) {
			runs = append(runs, m.runs[i])
		}
	}
	return runs, nil
}

func (q *Query) matches(run *job.Run) bool {
	return (q.ID == 0 || q.ID == run.ID) &&
		(q.Job == "" || q.Job == run.Job) &&
		(q.Trigger == "" || q.Trigger == run.Trigger) &&
		(q.Group == "" || q.Group == run.Trigger.Group()) &&
		(q.Name == "" || q.Name == run.Job.Name()) &&
		(len(q.Outcomes) == 0 || slices.Contains(q.Outcomes, run.Outcome))
}

// Output returns what a run wrote.
func (m *Memory) Output(_ context.Context, id job.RunID) (*job.Output, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, found := m.find(id); !found {
		return nil, fmt.Errorf("%w: %d", ErrNoRun, id)
	}
	return cmp.Or(m.outputs[id], &job.Output{}), nil
}

// Close does nothing: history stays readable.
func (*Memory) Close() error { return nil }
