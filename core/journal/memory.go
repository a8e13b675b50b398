package journal

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
)

// The bounds of a [Memory].
const (
	recentRuns      = 4096
	olderRuns       = 4096
	olderRunsPerJob = 16
	outputBytes     = 32 << 20
	// With more jobs than olderRuns, no job's place lasts, and keeping older runs
	// is not worth much. So each time one loses its place, this many are not kept.
	crowdedRuns = 64
)

// Memory is the journal of a scheduler that stores nothing: it ignores records
// and keeps a bounded history. That is the latest runs and, so that a busy job
// does not push out a rare one, a few older runs of each job. The zero value is
// ready to use.
type Memory struct {
	mu      sync.Mutex
	last    job.RunID
	recent  []job.Run             // a ring, by ID
	going   map[job.RunID]job.Run // pushed out of the ring while still running
	older   map[job.Key][]job.Run
	kept    int // in older
	skip    int // how many more runs not to keep
	outputs map[job.RunID]*job.Output
	bytes   int // in outputs
}

// Load returns nothing.
func (*Memory) Load(context.Context) (*Batch, error) { return &Batch{}, nil }

// Commit adds the batch's runs and outputs to history.
func (m *Memory) Commit(_ context.Context, b *Batch) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.recent == nil {
		m.recent, m.going, m.older = make([]job.Run, recentRuns), map[job.RunID]job.Run{}, map[job.Key][]job.Run{}
		m.outputs = map[job.RunID]*job.Output{}
	}
	for id, output := range b.Outputs {
		m.dropOutput(id)
		m.outputs[id] = output
		m.bytes += len(output.Head) + len(output.Tail)
	}
	for i := range b.Runs {
		run := &b.Runs[i]
		m.last = max(m.last, run.ID)
		slot := &m.recent[run.ID%recentRuns]
		switch {
		case slot.ID > run.ID: // it has taken long, and someone may be waiting for it
			m.keepOlder(run)
			continue
		case slot.ID == run.ID || slot.ID == 0:
		case m.skip > 0 && slot.Outcome != job.Running:
			m.skip--
			m.dropOutput(slot.ID)
		default:
			m.keepOlder(slot)
		}
		*slot = *run
	}
	if m.bytes > outputBytes {
		m.pruneOutputs()
	}
	return nil
}

// keepOlder keeps a run that has no place in the ring.
func (m *Memory) keepOlder(run *job.Run) {
	if run.Outcome == job.Running {
		m.going[run.ID] = *run
		return
	}
	delete(m.going, run.ID)
	runs := m.older[run.Job]
	if len(runs) == 0 && m.kept >= olderRuns {
		m.evictAJob()
	}
	if len(runs) == 0 || len(runs) < olderRunsPerJob && m.kept < olderRuns {
		m.older[run.Job] = append(runs, *run)
		m.kept++
		return
	}
	oldest := &runs[0]
	for i := range runs {
		if runs[i].ID < oldest.ID {
			oldest = &runs[i]
		}
	}
	m.dropOutput(oldest.ID)
	*oldest = *run
}

// evictAJob forgets the older runs of any one job.
func (m *Memory) evictAJob() {
	for key, runs := range m.older {
		for i := range runs {
			m.dropOutput(runs[i].ID)
		}
		delete(m.older, key)
		m.kept, m.skip = m.kept-len(runs), crowdedRuns
		return
	}
}

// all yields every run, in no order.
func (m *Memory) all() iter.Seq[*job.Run] {
	return func(yield func(*job.Run) bool) {
		for _, runs := range append(slices.Collect(maps.Values(m.older)), slices.Collect(maps.Values(m.going)), m.recent) {
			for i := range runs {
				if runs[i].ID != 0 && !yield(&runs[i]) {
					return
				}
			}
		}
	}
}

// pruneOutputs drops outputs, oldest first, sparing each job's latest for as long as it can.
func (m *Memory) pruneOutputs() {
	runs := slices.SortedFunc(m.all(), func(a, b *job.Run) int { return cmp.Compare(a.ID, b.ID) })
	latest := map[job.Key]job.RunID{}
	for _, run := range runs {
		if m.outputs[run.ID] != nil {
			latest[run.Job] = run.ID
		}
	}
	for _, spare := range [...]bool{true, false} {
		for _, run := range runs {
			if m.bytes > outputBytes*3/4 && (!spare || latest[run.Job] != run.ID) {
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
func (m *Memory) History(_ context.Context, q Query) (page []job.Run, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	limit, edge := cmp.Or(q.Limit, DefaultLimit), max(0, m.last-recentRuns)
	for id := m.last; id > edge && len(page) < limit; id-- {
		if run := &m.recent[id%recentRuns]; run.ID == id && q.matches(run) {
			page = append(page, *run)
		}
	}
	if len(page) == limit || edge == 0 {
		return page, nil
	}
	var rest []*job.Run
	for run := range m.all() {
		if run.ID <= edge && q.matches(run) {
			rest = append(rest, run)
		}
	}
	slices.SortFunc(rest, func(a, b *job.Run) int { return cmp.Compare(b.ID, a.ID) })
	for _, run := range rest[:min(len(rest), max(0, limit-len(page)))] {
		page = append(page, *run)
	}
	return page, nil
}

func (q *Query) matches(run *job.Run) bool {
	return (q.ID == 0 || q.ID == run.ID) &&
		(q.Before == 0 || q.Before > run.ID) &&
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
	if output := m.outputs[id]; output != nil {
		return output, nil
	}
	for run := range m.all() {
		if run.ID == id {
			return &job.Output{}, nil
		}
	}
	return nil, fmt.Errorf("%w: %d", ErrNoRun, id)
}

// Close does nothing: history stays readable.
func (*Memory) Close() error { return nil }
