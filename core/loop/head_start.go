package loop

import (
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

const (
	// maxHeadStart is the longest before it is due that a trigger is fired.
	maxHeadStart = 20 * time.Millisecond
	// headStartRest is how long after a commit there is no head start. Nothing else is
	// committed during one, which would slow a busy scheduler by up to a third.
	headStartRest = 2 * maxHeadStart
)

// A headStart has a trigger fired and committed just before it is due, and holds its
// run back until then. So a run is not late by the time of a commit, which is a third
// of a command's lateness on a fast disk, and most of it on a slow one.
//
// Meanwhile the store's time stands at the due time, so that it never goes back.
type headStart struct {
	length atomic.Int64 // a time.Duration: twice what the last commit of fires took
	until  atomic.Int64 // a series.Instant: the due time of the last that was taken
}

// storeTime returns what time it is for the store.
func (h *headStart) storeTime(clock series.Instant) series.Instant {
	return clock.Add(timeLeft(series.Instant(h.until.Load()), clock))
}

// begins returns when to fire what is due then.
func (h *headStart) begins(due series.Instant, lastCommit time.Time) series.Instant {
	rested := series.InstantOf(lastCommit).Add(headStartRest)
	return min(due, max(due.Add(-time.Duration(h.length.Load())), rested))
}

// take moves the store's time on to due.
func (h *headStart) take(due series.Instant) { h.until.Store(int64(due)) }

// await is called when a commit of fires has done its work. It returns when they are due.
func (h *headStart) await(began time.Time, fired series.Instant) {
	h.length.Store(int64(min(2*time.Since(began), maxHeadStart)))
	for {
		left := timeLeft(fired, series.InstantOf(time.Now()))
		if left == 0 {
			return
		}
		sleepExactly(left)
	}
}

// timeLeft returns how long the clock has to go to reach the end of a head start. It is 0
// once that has passed, and if the clock is too far behind, as it has then been set back.
func timeLeft(end, clock series.Instant) time.Duration {
	left := end.Sub(clock)
	if left < 0 || left > maxHeadStart {
		return 0
	}
	return left
}
