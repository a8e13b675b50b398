package core

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
)

// notices are the texts that [Scheduler.SetNotice] has been given.
type notices struct {
	mu   sync.Mutex
	byID map[string]string
}

// set reports whether anything changed.
func (n *notices) set(id, text string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.byID[id] == text {
		return false
	}
	if n.byID == nil {
		n.byID = map[string]string{}
	}
	n.byID[id] = text
	if text == "" {
		delete(n.byID, id)
	}
	return true
}

func (n *notices) texts() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Values(n.byID))
}

// SetNotice shows a text to operators, in [Status.Notices], in place of any
// earlier one with the same id. An empty text withdraws it. It is not stored.
func (s *Scheduler) SetNotice(id, text string) {
	changed := s.notices.set(id, text)
	if changed {
		s.events.Publish(func() event.Event { return event.Event{Kind: event.Notice, Time: time.Now(), Text: text} })
	}
}
