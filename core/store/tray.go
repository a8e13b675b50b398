package store

import "github.com/belfry-scheduler/belfry/core/trigger"

// A tray holds the entries that have moved on, mostly by firing, and are not back
// in the queue yet. Filing them can wait until the runs that are due have started.
type tray struct {
	entries  []*entry        // any whose place is not inTray has been dealt with
	earliest trigger.Instant // none is due before it
}

func (s *Store) putInTray(e *entry) {
	t := &s.tray
	if len(t.entries) == 0 || e.due < t.earliest {
		t.earliest = e.due
	}
	e.place, t.entries = inTray, append(t.entries, e)
	if e.due != 0 {
		s.batch.notice(item{at: e.due, entry: e})
	}
}

// File puts a few of the triggers that have fired back in the queue, and reports
// whether there are more. It is work for an idle moment: whatever needs them
// in the queue sooner files them itself.
func (s *Store) File() (more bool) {
	t := &s.tray
	n := min(len(t.entries), stride)
	for _, e := range t.entries[:n] {
		if e.place == inTray {
			s.link(e, s.home(e))
		}
	}
	clear(t.entries[:n])
	if n == len(t.entries) {
		t.entries = t.entries[:0]
	} else {
		t.entries = t.entries[n:]
	}
	return len(t.entries) > 0
}

// fileDueBy makes the queue whole up to limit.
func (s *Store) fileDueBy(limit trigger.Instant) {
	for more := s.tray.earliest <= limit; more; {
		more = s.File()
	}
}

// fileAll makes the queue whole.
func (s *Store) fileAll(breathe Breathe) error {
	for left := len(s.tray.entries); left > stride && s.File(); left -= stride {
		if err := breathe(); err != nil {
			return err
		}
	}
	s.fileDueBy(lastTime)
	return nil
}
