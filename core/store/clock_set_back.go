package store

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// longSetback is how far the clock must be set back for that to raise a notice.
const longSetback = 3 * time.Hour

// ClockBehind returns how far the clock lies before the latest fire, if that is
// hours, or else 0. Triggers wait for it to catch up, as only a person can tell
// whether it is wrong now or was wrong then.
func (v *View) ClockBehind() time.Duration { return v.store.clockBehind(v.now) }

func (s *Store) clockBehind(now series.Instant) time.Duration {
	behind := s.counters.Latest.Sub(now)
	if behind <= longSetback {
		return 0
	}
	return behind
}

// hastenExtraRuns keeps the extra runs that were due at once from waiting for a clock that was set back.
func (s *Store) hastenExtraRuns(now series.Instant) {
	for e := range s.extraRuns.all {
		if e.due <= now || !e.kind().newFire {
			continue
		}
		s.update(e, func() { e.cursor.Slot = now })
		if extra := e.extras.ExtraRun; extra.Origin == job.Manual && !extra.Step {
			extra.Scheduled = now
		}
	}
}

// rewind has the triggers that have passed slots later than now go on from now.
func (s *Store) rewind(now series.Instant) {
	s.counters.Latest = now
	for e := range s.index.entries() {
		if e.status != completed && e.isTrigger() && e.cursor.Previous > now {
			s.update(e, func() {
				e.cursor = e.series().Rewind(e.cursor, now)
			})
		}
	}
}
