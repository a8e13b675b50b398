package shell

import (
	"context"
	"time"
)

const (
	// killDelay is how long a session has between being asked and being made to end.
	killDelay = 5 * time.Second
	// slowestPoll bounds the wait to notice that a session is gone: only a
	// parent is told of a process's end.
	slowestPoll = 100 * time.Millisecond
)

// An entry is a line of the system's process table.
type entry struct {
	pid, group, session int
	started             int64 // in the system's own unit; no other process of this boot shares it and pid
	dead                bool  // a zombie
}

// A session is a command and what it started. That is wider than its process
// group, which programs such as timeout(1) leave. The system gives out no
// process ID that a session still bears, so id means the same for as long as
// the session is seen to last.
type session struct {
	id      int
	witness int // the member last seen alive, which spares a search of the table
}

func (s *session) has(e entry) bool { return e.session == s.id && !e.dead }

func (s *session) members() []entry {
	var members []entry
	for e := range processes {
		if s.has(e) {
			members = append(members, e)
		}
	}
	return members
}

func (s *session) alive() bool {
	if e, ok := findProcess(s.witness); ok && s.has(e) {
		return true
	}
	// Reading the table is not atomic: one pass misses a member that forks and exits meanwhile.
	for range 2 {
		for e := range processes {
			if s.has(e) {
				s.witness = e.pid
				return true
			}
		}
	}
	return false
}

// await reports whether the session is gone before ctx is done.
func (s *session) await(ctx context.Context) bool {
	for interval := time.Millisecond; s.alive(); interval = min(2*interval, slowestPoll) {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(interval):
		}
	}
	return true
}

// stop ends the session by first, or by force after killDelay, and returns once it is gone.
func (s *session) stop(first func(*session)) {
	gone := func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), killDelay)
		defer cancel()
		return s.await(ctx)
	}
	for first(s); !gone(); {
		s.kill()
	}
}
