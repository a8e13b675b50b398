package supervisor

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"
)

const (
	// A run is reckoned to need a shell and a pipeline of three, and in the
	// supervisor two pipes and two handles on its process.
	processesPerRun   = 4
	descriptorsPerRun = 4
	// The spares are for a supervisor's own needs, alerts, and the operator's commands.
	spareProcesses   = 24
	spareDescriptors = 32
	// One descriptor in spoolShare is for the spools of runs that have ended.
	spoolShare = 8

	// With fewer than scarceProcesses to spare, a process makes its threads in
	// advance: one for each processor, and blockedThreads for system calls.
	scarceProcesses = 1000
	blockedThreads  = 8

	measureInterval = time.Second
	measureDelay    = 2 * time.Millisecond // lets the run that sets it off start first

	unlimited = 1 << 30
)

// A limit is how many runs the system has room for, and what it would run short of.
type limit struct {
	runs   int
	scarce string
}

// measureLimit is given how many runs are going, each of which has a process at least.
func measureLimit(going int) limit {
	byProcesses := (freeProcesses() + going - spareProcesses) / processesPerRun
	descriptors := descriptorLimit()
	byDescriptors := (descriptors - descriptors/spoolShare - spareDescriptors) / descriptorsPerRun
	if byProcesses < byDescriptors {
		return limit{max(byProcesses, 1), "processes"}
	}
	return limit{max(byDescriptors, 1), "open files"}
}

// A capacity admits runs, in order, while they fit under the system's limits.
// Waiting for a start to fail would be too late: the commands that had started
// could not fork, and the Go runtime aborts if it is refused a thread.
type capacity struct {
	measure func(going int) limit

	mu       sync.Mutex
	limit    limit
	measured time.Time
	going    int
	waiters  []chan struct{}
}

func newCapacity(measure func(going int) limit) *capacity {
	return &capacity{measure: measure, limit: measure(0), measured: time.Now()}
}

// enter waits for room, until the run is stopped or the scheduler has left.
func (c *capacity) enter(ctx, left context.Context) error {
	turn := make(chan struct{})
	c.change(func() { c.waiters = append(c.waiters, turn) })
	var err error
	select {
	case <-turn:
		return nil
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-left.Done():
		err = context.Cause(left)
	}
	c.change(func() {
		if i := slices.Index(c.waiters, turn); i >= 0 {
			c.waiters = slices.Delete(c.waiters, i, i+1)
		} else {
			c.going--
		}
	})
	return err
}

// add counts a run that is going already.
func (c *capacity) add() { c.change(func() { c.going++ }) }

func (c *capacity) exit() { c.change(func() { c.going-- }) }

func (c *capacity) current() (runs int, scarce string) {
	c.change(func() { runs, scarce = c.limit.runs, c.limit.scarce })
	return runs, scarce
}

// change calls edit under the lock, and admits those for whom there is room. While
// there are runs it has the limit measured now and then, out of their way.
func (c *capacity) change(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	for len(c.waiters) > 0 && c.going < c.limit.runs {
		close(c.waiters[0])
		c.waiters = c.waiters[1:]
		c.going++
	}
	if going := c.going; going > 0 && time.Since(c.measured) >= measureInterval {
		c.measured = time.Now()
		time.AfterFunc(measureDelay, func() {
			measured := c.measure(going)
			c.change(func() { c.limit = measured })
		})
	}
}

// reserveThreads has the runtime make threads while it can, if processes are
// scarce: they count against the same limit, and it keeps those that are idle.
func reserveThreads() {
	free := freeProcesses()
	if free >= scarceProcesses {
		return
	}
	if most := max(free/32, maxProcessors); runtime.GOMAXPROCS(0) > most {
		runtime.GOMAXPROCS(most)
	}
	n := min(runtime.GOMAXPROCS(0)+blockedThreads, free/4)
	var locked, unlocked sync.WaitGroup
	locked.Add(max(n, 0))
	for range n {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
}
