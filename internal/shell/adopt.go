package shell

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// searchRetryDelay is the wait before the search for a run's mark is repeated. A
// process shows no environment for an instant while it loads a program.
const searchRetryDelay = 20 * time.Millisecond

// A processIdentity tells a command from any other process that had or will have its ID.
type processIdentity struct {
	boot    string
	pid     int
	started int64
}

const identityFormat = "boot=%s pid=%d start=%d"

func identify(pid int) (processIdentity, bool) {
	p, ok := findProcess(pid)
	return processIdentity{BootID(), pid, p.started}, ok
}

func (id processIdentity) String() string {
	return fmt.Sprintf(identityFormat, id.boot, id.pid, id.started)
}

func parseIdentity(text string) (id processIdentity, ok bool) {
	_, err := fmt.Sscanf(text, identityFormat, &id.boot, &id.pid, &id.started)
	return id, err == nil
}

// Adopt returns once nothing is left of a run that another process started
// on this state, and stops what is left when ctx is done.
func (r *Runner) Adopt(ctx context.Context, run job.Run) {
	s := r.survivor(&run)
	if s == nil || !s.alive() {
		return
	}
	r.logger.Warn("a command outlived its supervisor; its job waits for it", "job", run.Job.String(), "run", run.ID, "pid", s.id)
	s.discardOutput()
	if !s.await(ctx) {
		s.stop((*session).terminate)
	}
}

// Kill ends what is left of a run with no grace, and returns once it is gone.
// The run may be another process's, as for [Runner.Adopt].
func (r *Runner) Kill(run job.Run) {
	s := r.survivor(&run)
	if s != nil && s.alive() {
		s.stop((*session).kill)
	}
}

// survivor returns the session of a run's command, or nil if none is proven to be it.
// The proof is the recorded process itself or, failing that, the mark in an environment.
func (r *Runner) survivor(run *job.Run) *session {
	candidates := systemTable.all // a command can start and not be recorded
	if id, ok := parseIdentity(run.Process); ok {
		if id.boot != BootID() {
			return nil
		}
		if leader, ok := findProcess(id.pid); ok {
			if leader.started != id.started {
				return nil // the ID has been reused, which it cannot be while the session lasts
			}
			return &session{id: id.pid}
		}
		candidates = (&session{id: id.pid}).members
	}
	mark := markVariable + "=" + r.mark(run.ID, run.Scheduled)
	s := markedSession(mark, candidates())
	if s != nil {
		return s
	}
	time.Sleep(searchRetryDelay)
	return markedSession(mark, candidates())
}

// markedSession returns the session of the oldest candidate with the mark in its
// environment. Younger ones in other sessions are daemons that the command started.
func markedSession(mark string, candidates []processInfo) *session {
	var oldest processInfo
	for _, p := range candidates {
		older := oldest.pid == 0 || p.started < oldest.started || p.started == oldest.started && p.pid < oldest.pid
		if older && p.session > 1 && slices.Contains(environOf(p.pid), mark) {
			oldest = p
		}
	}
	if oldest.pid == 0 {
		return nil
	}
	return &session{id: oldest.session}
}
