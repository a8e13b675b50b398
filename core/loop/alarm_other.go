//go:build !linux

package loop

import "time"

func newWallAlarm(ring func()) alarm { return newTimerAlarm(time.Now, ring) }

func sleepExactly(d time.Duration) { time.Sleep(d) }
