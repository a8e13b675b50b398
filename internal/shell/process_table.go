package shell

import (
	"iter"
	"maps"
	"slices"
	"sync/atomic"
)

// A processInfo is a row of the system's process table.
type processInfo struct {
	pid, group, session int
	started             int64 // in the system's own unit; with pid, unique in this boot
	dead                bool  // a zombie
}

// A processTable reads the system's processes. Callers that wait together share one
// pass, as the table grows with the runs: with a pass each, stopping 1,000 took 26 s.
type processTable struct {
	rows  iter.Seq[processInfo]
	begun atomic.Uint64 // counts passes

	// lock is held for a pass, and guards latest. It is no mutex, for which synctest cannot wait.
	lock   chan struct{}
	latest map[int][]processInfo
}

var systemTable = newProcessTable(processes)

func newProcessTable(rows iter.Seq[processInfo]) *processTable {
	return &processTable{rows: rows, lock: make(chan struct{}, 1)}
}

// bySession returns the living processes, from a pass that began after the call.
// The result is shared, and must not be changed.
func (t *processTable) bySession() map[int][]processInfo {
	before := t.begun.Load()
	t.lock <- struct{}{}
	defer func() { <-t.lock }()
	if t.begun.Load() > before {
		return t.latest
	}
	t.begun.Add(1)
	t.latest = map[int][]processInfo{}
	for p := range t.rows {
		if !p.dead {
			t.latest[p.session] = append(t.latest[p.session], p)
		}
	}
	return t.latest
}

// all returns the living processes, in no order.
func (t *processTable) all() []processInfo {
	return slices.Concat(slices.Collect(maps.Values(t.bySession()))...)
}
