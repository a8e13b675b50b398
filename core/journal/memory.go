package journal

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
)

// The bounds of a [Memory].
const (
	maxRecentRuns  = 4096
	maxOutputBytes = 32 << 20
)

// Memory is the journal of a scheduler that stores nothing: it ignores records
// and keeps a bounded history. That is the latest runs and, so that a busy job
// does not push out a rare one, a few older runs of each job and a few older flows
// of each root. The zero value is ready to use.
type Memory struct {
	mu      sync.Mutex
	lastID  job.RunID
	recent  []job.Run // a ring, indexed by ID
	older   olderRuns // what has left the ring
	outputs outputCache
}

// Load returns nothing.
func (*Memory) Load(context.Context) (*Batch, error) { return &Batch{}, nil }

// Commit adds the batch's runs and outputs to history.
func (m *Memory) Commit(_ context.Context, b *Batch) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.recent == nil {
		m.recent = make([]job.Run, maxRecentRuns)
		m.outputs.byRun = map[job.RunID]*job.Output{}
		m.older = newOlderRuns(&m.outputs)
	}
	for id, output := range b.Outputs {
		m.outputs.put(id, output)
	}
	for i := range b.Runs {
		m.put(&b.Runs[i])
	}
	if m.outputs.bytes > maxOutputBytes {
		m.pruneOutputs()
	}
	return nil
}

func (m *Memory) put(run *job.Run) {
	m.lastID = max(m.lastID, run.ID)
	slot := &m.recent[run.ID%maxRecentRuns]
	if slot.ID > run.ID { // it ran so long that the ring has moved on, and someone may be waiting for it
		m.older.keep(run)
		return
	}
	if slot.ID != 0 && slot.ID != run.ID {
		m.older.offer(slot)
	}
	*slot = *run
}

// all yields every run, in no order.
func (m *Memory) all() iter.Seq[*job.Run] {
	return func(yield func(*job.Run) bool) {
		lists := [][]job.Run{m.recent, slices.Collect(maps.Values(m.older.running))}
		lists = slices.AppendSeq(lists, maps.Values(m.older.flows.runs))
		for _, runs := range slices.AppendSeq(lists, maps.Values(m.older.byJob)) {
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
		if m.outputs.has(run.ID) {
			latest[run.Job] = run.ID
		}
	}
	for _, spareLatest := range [...]bool{true, false} {
		for _, run := range runs {
			spared := spareLatest && latest[run.Job] == run.ID
			if m.outputs.bytes > maxOutputBytes*3/4 && !spared {
				m.outputs.empty(run.ID)
			}
		}
	}
}

// History returns the runs that match q, highest ID first.
func (m *Memory) History(_ context.Context, q Query) (page []job.Run, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	limit := cmp.Or(max(q.Limit, 0), DefaultLimit)
	beforeRing := max(0, m.lastID-maxRecentRuns)
	newest := m.lastID
	if q.Before > 0 {
		newest = min(newest, q.Before-1)
	}
	for id := newest; id > max(beforeRing, q.After) && len(page) < limit; id-- {
		run := &m.recent[id%maxRecentRuns]
		if run.ID == id && m.matches(&q, run) {
			page = append(page, *run)
		}
	}
	if len(page) >= limit || beforeRing <= q.After {
		return page, nil
	}
	var older []*job.Run
	for run := range m.all() {
		if run.ID <= beforeRing && m.matches(&q, run) {
			older = append(older, run)
		}
	}
	slices.SortFunc(older, func(a, b *job.Run) int { return cmp.Compare(b.ID, a.ID) })
	for _, run := range older[:min(len(older), limit-len(page))] {
		page = append(page, *run)
	}
	return page, nil
}

func (m *Memory) matches(q *Query, run *job.Run) bool {
	return q.matches(run) && (!q.HasOutput || run.Outcome == job.Running || m.outputs.has(run.ID))
}

// Outputs returns what some runs wrote.
func (m *Memory) Outputs(_ context.Context, ids ...job.RunID) (map[job.RunID]*job.Output, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	outputs := make(map[job.RunID]*job.Output, len(ids))
	for _, id := range ids {
		if output := m.outputOf(id); output != nil {
			outputs[id] = output
		}
	}
	return outputs, nil
}

// outputOf returns nil for a run that is not in history.
func (m *Memory) outputOf(id job.RunID) *job.Output {
	if output, ok := m.outputs.byRun[id]; ok {
		return output
	}
	for run := range m.all() {
		if run.ID == id {
			return &job.Output{}
		}
	}
	return nil
}

// Close does nothing: history stays readable.
func (*Memory) Close() error { return nil }

// An outputCache holds runs' outputs, and counts their bytes.
type outputCache struct {
	byRun map[job.RunID]*job.Output
	bytes int
}

func (c *outputCache) has(id job.RunID) bool {
	output := c.byRun[id]
	return output != nil && len(output.Head)+len(output.Tail) > 0
}

func (c *outputCache) put(id job.RunID, output *job.Output) {
	c.drop(id)
	c.byRun[id] = output
	c.bytes += len(output.Head) + len(output.Tail)
}

// empty keeps only the size of an output.
func (c *outputCache) empty(id job.RunID) {
	if c.has(id) {
		c.put(id, &job.Output{Total: c.byRun[id].Total})
	}
}

func (c *outputCache) drop(id job.RunID) {
	if output, ok := c.byRun[id]; ok {
		c.bytes -= len(output.Head) + len(output.Tail)
		delete(c.byRun, id)
	}
}
