package shell

import (
	"cmp"
	"context"
	"time"
)

const (
	// killDelay is the wait between TERM and KILL.
	killDelay = 5 * time.Second
	// slowestPoll is the longest interval between checks that a session is gone.
	// It has to be polled, as only a parent is told of a process's end.
	slowestPoll = 100 * time.Millisecond
)

// A session is a command and what it started. That is wider than its process
// group, which programs such as timeout(1) leave. The system does not reuse
// a process ID while a session has it, so id is safe to signal for as long as
// the session has members.
type session struct {
	id       int
	lastSeen int // the member last seen alive; checking it first saves a search of the table
}

func (s *session) members() []processInfo { return systemTable.bySession()[s.id] }

func (s *session) alive() bool {
	p, ok := findProcess(cmp.Or(s.lastSeen, s.id))
	if ok && p.session == s.id && !p.dead {
		return true
	}
	// Reading the table is not atomic: one pass misses a member that forks and exits meanwhile.
	for range 2 {
		if members := s.members(); len(members) > 0 {
			s.lastSeen = members[0].pid
			return true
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

// stop signals the session, kills it if it outlasts killDelay, and returns once it is gone.
func (s *session) stop(signal func(*session)) {
	gone := func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), killDelay)
		defer cancel()
		return s.await(ctx)
	}
	signal(s)
	for !gone() {
		s.kill()
	}
}
