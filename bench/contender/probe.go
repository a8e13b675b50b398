package contender

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A probe measures a contender that runs in this process.
type probe struct {
	jobs  []Job
	tasks []task
}

// A task is the body of one job. Tasks share nothing, so that they do not contend.
type task struct {
	index  int
	starts atomic.Int64
	first  atomic.Int64
}

func (t *task) Run() {
	t.first.CompareAndSwap(0, time.Now().UnixNano())
	t.starts.Add(1)
}

func newProbe(jobs []Job) probe {
	tasks := make([]task, len(jobs))
	for i := range tasks {
		tasks[i].index = i
	}
	return probe{jobs, tasks}
}

func (probe) Heap() (int64, error) {
	runtime.GC()
	runtime.GC() // the second empties sync.Pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc), nil
}

func (p probe) Await(before, deadline time.Time) ([]Tally, error) {
	for i := range p.jobs {
		for p.jobs[i].Due.Before(before) && p.tasks[i].starts.Load() == 0 && time.Now().Before(deadline) {
			time.Sleep(20 * time.Millisecond)
		}
	}
	tallies := make([]Tally, len(p.tasks))
	for i := range p.tasks {
		tallies[i] = Tally{int(p.tasks[i].starts.Load()), time.Unix(0, p.tasks[i].first.Load())}
	}
	return tallies, nil
}

// timeEach times the calls for the numbers from one up to another.
func timeEach(from, to int, call func(i int) error) (time.Duration, error) {
	began := time.Now()
	for i := from; i < to; i++ {
		if err := call(i); err != nil {
			return 0, err
		}
	}
	return time.Since(began), nil
}

// rowsOf converts a stretch of a library's own list.
func rowsOf[T any](list []T, offset, limit int, convert func(T) Row) []Row {
	var rows []Row
	for _, item := range list[min(offset, len(list)):min(offset+limit, len(list))] {
		rows = append(rows, convert(item))
	}
	return rows
}
