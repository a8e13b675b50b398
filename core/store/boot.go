package store

import "github.com/belfry-scheduler/belfry/core/internal/series"

// Boot arms the triggers that fire once a boot, if id names another boot than last time.
func (s *Store) Boot(id string, now series.Instant) {
	if id == s.counters.Boot {
		return
	}
	s.counters.Boot = id
	for e := range s.index.entries() {
		if e.atBoot() && e.status == live && e.due == 0 {
			s.update(e, func() { e.cursor = e.series().Begin(now) })
		}
	}
}
