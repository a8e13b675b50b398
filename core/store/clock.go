package store

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/trigger"
)

// longStep is the backward step of the clock that is too long to wait out in silence.
const longStep = 3 * time.Hour

// ClockBehind returns how far now lies before the latest fire, if that is hours,
// or else 0. Triggers wait for the clock to catch up, as only a person can tell
// whether it is wrong now or was wrong then.
func (s *Store) ClockBehind(now trigger.Instant) time.Duration {
	if behind := s.counters.Latest.Sub(now); behind > longStep {
		return behind
	}
	return 0
}

// HastenManualRuns keeps manual runs from waiting out a backward step of the clock.
func (s *Store) HastenManualRuns(now trigger.Instant) {
	for _, e := range s.repeats.manual {
		if e.due > now {
			s.alter(e, func() { e.cursor.Slot, e.rare.repeat.Scheduled = now, now })
		}
	}
}

// rewind has the triggers that have passed slots later than now go on from now.
func (s *Store) rewind(now trigger.Instant) {
	s.counters.Latest = now
	for e := range s.entries() {
		if e.status != completed && e.marks().repeat == nil && e.cursor.Previous > now {
			s.alter(e, func() {
				e.cursor.Previous = now
				e.cursor = s.series(e).Seek(e.cursor, now)
			})
		}
	}
}

// Boot arms the triggers that fire once a boot, if id names another boot than last time.
func (s *Store) Boot(id string, now trigger.Instant) {
	if id == s.counters.Boot {
		return
	}
	s.counters.Boot = id
	for e := range s.entries() {
		if e.atBoot() && e.status == live && e.due == 0 {
			s.alter(e, func() { e.cursor = s.series(e).Begin(now) })
		}
	}
}
