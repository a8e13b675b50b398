package host

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync"

	"github.com/belfry-scheduler/belfry/core/cluster"
	"github.com/belfry-scheduler/belfry/core/job"
)

// GuardCommand is the argument with which the program is to call [Guard].
const GuardCommand = "guard"

// A briefing is what a node tells its guard. One field is set.
type briefing struct {
	State State         `json:",omitzero"` // first, and here rather than where ps shows it
	Lease cluster.Lease `json:",omitzero"`
	Run   job.Run       `json:",omitzero"` // as it starts, and again with its process
	Ended job.RunID     `json:",omitzero"`
}

// A guard is a node's end of the pipe to its [Guard]. It replaces one that has gone.
type guard struct {
	state  State
	logger *slog.Logger

	mu       sync.Mutex
	cmd      *exec.Cmd // nil while there is no process
	pipe     io.WriteCloser
	lease    cluster.Lease
	runs     map[job.RunID]job.Run
	released bool
}

func startGuard(state State, logger *slog.Logger) (*guard, error) {
	g := &guard{state: state, logger: logger, runs: map[job.RunID]job.Run{}}
	if err := g.start(); err != nil {
		return nil, fmt.Errorf("start the node's guard: %w", err)
	}
	return g, nil
}

// start starts a process, and tells it all that there is to know.
func (g *guard) start() (err error) {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(program, GuardCommand)
	detach(cmd)
	if g.pipe, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	g.cmd = cmd
	g.send(briefing{State: g.state})
	g.send(briefing{Lease: g.lease})
	for _, run := range g.runs {
		g.send(briefing{Run: run})
	}
	return nil
}

// send needs the lock.
func (g *guard) send(b briefing) {
	if g.cmd == nil {
		return
	}
	if err := json.NewEncoder(g.pipe).Encode(b); err != nil {
		g.logger.Warn("the node's guard has gone", "error", err)
		g.wait()
	}
}

// wait lets the process finish.
func (g *guard) wait() {
	if g.cmd != nil {
		g.pipe.Close()
		_ = g.cmd.Wait() // at worst the lease runs its full time
		g.cmd = nil
	}
}

func (g *guard) renewed(l cluster.Lease) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lease = l
	if g.send(briefing{Lease: l}); g.cmd == nil && !g.released && g.start() == nil { // or at the next renewal
		g.logger.Info("the node's guard has been replaced")
	}
}

func (g *guard) began(run job.Run) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.runs[run.ID] = run
	g.send(briefing{Run: run})
}

func (g *guard) ended(id job.RunID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.runs, id)
	g.send(briefing{Ended: id})
}

// watch has the guard know of each command that run starts.
func (g *guard) watch(run job.Func) job.Func {
	return func(ctx context.Context, x job.Execution) error {
		w := watchedRun{x.Recorder, g, job.Run{ID: x.ID, Job: x.Job.Key, Scheduled: x.Scheduled}}
		g.began(w.run)
		defer g.ended(x.ID)
		x.Recorder = w
		return run(ctx, x)
	}
}

type watchedRun struct {
	job.Recorder
	guard *guard
	run   job.Run
}

func (w watchedRun) Spawned(process string) {
	w.run.Process = process
	w.guard.began(w.run)
	w.Recorder.Spawned(process)
}

// release lets the guard finish, and waits for it.
func (g *guard) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.released = true
	g.wait()
}
