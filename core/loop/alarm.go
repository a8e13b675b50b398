package loop

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// An alarm rings once the wall clock reaches the time it was last set to. It
// may also ring for no reason.
type alarm interface {
	set(series.Instant)
	close()
}

// newAlarm returns an alarm on the given clock or, if that is nil, on the machine's.
func newAlarm(now func() time.Time, ring func()) alarm {
	if now == nil {
		return newWallAlarm(ring)
	}
	return newTimerAlarm(now, ring)
}

// A timerAlarm works everywhere, and under testing/synctest. It is blind to
// steps of the clock, and may ring up to a millisecond late.
type timerAlarm struct {
	now   func() time.Time
	ring  func()
	timer *time.Timer
}

func newTimerAlarm(now func() time.Time, ring func()) alarm {
	return timerAlarm{now, ring, time.AfterFunc(heartbeat, ring)}
}

func (a timerAlarm) set(at series.Instant) {
	wait := at.Time().Sub(a.now())
	if wait <= 0 {
		a.ring() // under synctest, a timer that is due at once can crash the race detector
		return
	}
	a.timer.Reset(min(wait, heartbeat))
}

func (a timerAlarm) close() { a.timer.Stop() }
