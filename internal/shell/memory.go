package shell

import (
	"sync"
	"time"
)

// A command's memory is sampled from firstSample on, at intervals that grow to
// slowestSample. Commands that end sooner cost nothing extra.
const (
	firstSample   = 50 * time.Millisecond
	slowestSample = time.Second
)

// A memorySampler follows the peak memory of a command, for when the system's own
// figure at its exit is of no use: see [peakAtExit].
type memorySampler struct {
	pid int

	mu       sync.Mutex
	peak     int64
	interval time.Duration
	timer    *time.Timer // nil once stopped
}

func sampleMemory(pid int) *memorySampler {
	m := &memorySampler{pid: pid, interval: firstSample}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(m.interval, m.sample)
	return m
}

// sample takes a sample now, and plans the next.
func (m *memorySampler) sample() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer == nil {
		return
	}
	m.peak = max(m.peak, peakSoFar(m.pid))
	m.interval = min(m.interval*3/2, slowestSample)
	m.timer.Reset(m.interval)
}

// stop returns the highest sample.
func (m *memorySampler) stop() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer.Stop()
	m.timer = nil
	return m.peak
}
