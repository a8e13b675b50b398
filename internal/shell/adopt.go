package shell

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// secondLook is the wait between two searches for a run's mark. A process
// shows no environment for an instant while it loads a program.
const secondLook = 20 * time.Millisecond

// An identity tells a command from any other process that had or will have its ID.
type identity struct {
	boot    string
	pid     int
	started int64
}

const identityFormat = "boot=%s pid=%d start=%d"

func identify(pid int) (identity, bool) {
	e, ok := findProcess(pid)
	return identity{BootID(), pid, e.started}, ok
}

func (id identity) String() string { return fmt.Sprintf(identityFormat, id.boot, id.pid, id.started) }

func parseIdentity(text string) (id identity, ok bool) {
	_, err := fmt.Sscanf(text, identityFormat, &id.boot, &id.pid, &id.started)
	return id, err == nil
}

// Adopt returns once nothing is left of a run that an earlier scheduler started
// on this state, and stops what is left when ctx is done.
func (r *Runner) Adopt(ctx context.Context, run job.Run) {
	s := r.survivor(&run)
	if s == nil || !s.alive() {
		return
	}
	r.logger.Warn("a command outlived the last scheduler; its job waits for it", "job", run.Job.String(), "run", run.ID, "pid", s.id)
	if !s.await(ctx) {
		s.stop((*session).terminate)
	}
}

// Kill ends what is left of a run with no grace, and returns once it is gone.
// The run may be another process's, as for [Runner.Adopt].
func (r *Runner) Kill(run job.Run) {
	if s := r.survivor(&run); s != nil && s.alive() {
		s.stop((*session).kill)
	}
}

// survivor returns the run's session if there is proof that it is the run's.
func (r *Runner) survivor(run *job.Run) *session {
	candidate := func(entry) bool { return true } // it may have started and not been recorded
	if id, recorded := parseIdentity(run.Process); recorded {
		if id.boot != BootID() {
			return nil
		}
		if leader, ok := findProcess(id.pid); ok {
			if leader.started != id.started {
				return nil // the ID was free to be used again, so the session had ended
			}
			return &session{id: id.pid}
		}
		candidate = func(e entry) bool { return e.session == id.pid }
	}
	mark := markVariable + "=" + r.mark(run.ID, run.Scheduled)
	if s := markedSession(mark, candidate); s != nil {
		return s
	}
	time.Sleep(secondLook)
	return markedSession(mark, candidate)
}

// markedSession returns the session of the oldest candidate that bears the
// mark. Younger ones in other sessions are daemons that the command started.
func markedSession(mark string, candidate func(entry) bool) *session {
	var oldest entry
	for e := range processes {
		older := oldest.pid == 0 || e.started < oldest.started || e.started == oldest.started && e.pid < oldest.pid
		if older && e.session > 1 && candidate(e) && slices.Contains(environOf(e.pid), mark) {
			oldest = e
		}
	}
	if oldest.pid == 0 {
		return nil
	}
	return &session{id: oldest.session}
}
