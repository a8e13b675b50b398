package host

import (
	"runtime"
	"runtime/debug"
	"time"
)

// largeLoad is the number of jobs past which a load leaves so much garbage that it
// is worth handing back. An idle process would keep it for many minutes.
const largeLoad = 5000

func releaseMemoryAfterLoading(jobs int) {
	if jobs >= largeLoad {
		time.AfterFunc(time.Second, func() {
			runtime.GC() // it takes two collections to empty the pools of buffers
			debug.FreeOSMemory()
		})
	}
}

// collectLess has the garbage collector run less often, until restore is called.
// While a state loads it finds little to free: at 100,000 jobs this saves a sixth
// of a start, for a sixth more memory at the peak. GOMEMLIMIT still holds.
func collectLess() (restore func()) {
	const relaxed = 400
	usual := debug.SetGCPercent(relaxed)
	if usual < 0 || usual > relaxed {
		debug.SetGCPercent(usual)
	}
	return func() { debug.SetGCPercent(usual) }
}
