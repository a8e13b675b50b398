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
	"time"

	"github.com/belfry-scheduler/belfry/core/cluster"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/shell"
)

// GuardCommand is the argument with which the program is to call [Guard].
const GuardCommand = "guard"

const (
	// killLead is how long before a lease ends its commands are killed outright.
	killLead = time.Second
	// orphanGrace is how long a dead node's commands have to end by themselves.
	orphanGrace = time.Second
)

// A briefing is what a node tells its guard. One field is set.
type briefing struct {
	State State         `json:",omitzero"` // first, and here rather than where ps shows it
	Lease cluster.Lease `json:",omitzero"`
	Run   job.Run       `json:",omitzero"` // as it starts, and again with its process
	Ended job.RunID     `json:",omitzero"`
}

// A guard is a node's end of the pipe to its [Guard].
type guard struct {
	cmd    *exec.Cmd
	pipe   io.WriteCloser
	logger *slog.Logger

	mu     sync.Mutex
	closed bool
}

func startGuard(state State, logger *slog.Logger) (*guard, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	g := &guard{cmd: exec.Command(program, GuardCommand), logger: logger}
	detach(g.cmd)
	if g.pipe, err = g.cmd.StdinPipe(); err == nil {
		err = g.cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the node's guard: %w", err)
	}
	g.tell(briefing{State: state})
	return g, nil
}

func (g *guard) tell(b briefing) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	if err := json.NewEncoder(g.pipe).Encode(b); err != nil {
		g.closed = true
		g.logger.Error("the node's guard has gone: until the node is restarted, its commands would outlive its death", "error", err)
	}
}

func (g *guard) renewed(l cluster.Lease) { g.tell(briefing{Lease: l}) }

// watch has the guard know of each command that run starts.
func (g *guard) watch(run job.Func) job.Func {
	return func(ctx context.Context, x job.Execution) error {
		w := watchedRun{x.Recorder, g, job.Run{ID: x.ID, Job: x.Job.Key, Scheduled: x.Scheduled}}
		g.tell(briefing{Run: w.run})
		defer g.tell(briefing{Ended: x.ID})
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
	w.guard.tell(briefing{Run: w.run})
	w.Recorder.Spawned(process)
}

// release lets the guard finish, and waits for it.
func (g *guard) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	g.pipe.Close()
	_ = g.cmd.Wait() // at worst the lease runs its full time
}

// Guard is a process beside a cluster's node, which sees to it that the node's
// commands do not outlast its lease. The node cannot, when it is frozen or dead.
// Once a node is dead and its commands are gone, Guard ends the lease, so that
// their jobs need not wait.
func Guard(ctx context.Context, node io.Reader) error {
	in := json.NewDecoder(node)
	var first briefing
	if err := in.Decode(&first); err != nil {
		return err
	}
	w := &ward{
		runner: shell.New(shell.Options{State: first.State.identity(), Logger: slog.New(slog.DiscardHandler)}),
		runs:   map[job.RunID]wardRun{},
	}
	for b := (briefing{}); in.Decode(&b) == nil; b = (briefing{}) {
		w.note(b)
	}
	w.stopAll(ctx)
	if w.lease == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cluster.StopTime)
	defer cancel()
	client, err := cluster.Connect(ctx, string(first.State), cluster.ClientOptions{})
	if err != nil {
		return err
	}
	defer client.Close()
	return client.EndLease(ctx, w.lease.id)
}

// A ward is the commands that a [Guard] answers for.
type ward struct {
	runner *shell.Runner
	lease  *wardLease // the latest
	runs   map[job.RunID]wardRun
}

type wardLease struct {
	id     int64
	ending context.Context // done when its commands are to be killed
	timer  *time.Timer
}

type wardRun struct {
	job.Run
	lease *wardLease
	spare func() bool
}

func (w *ward) note(b briefing) {
	if b.Lease.ID != 0 {
		left := time.Until(b.Lease.Until) - killLead
		if w.lease == nil || w.lease.id != b.Lease.ID {
			ending, end := context.WithCancel(context.Background())
			w.lease = &wardLease{b.Lease.ID, ending, time.AfterFunc(left, end)}
		}
		w.lease.timer.Reset(left)
		return
	}
	id := max(b.Run.ID, b.Ended)
	run, known := w.runs[id]
	if delete(w.runs, id); known {
		run.spare()
	} else {
		run.lease = w.lease
	}
	if b.Ended == 0 && run.lease != nil {
		w.runs[id] = wardRun{b.Run, run.lease, context.AfterFunc(run.lease.ending, func() { w.runner.Kill(b.Run) })}
	}
}

func (w *ward) stopAll(ctx context.Context) {
	now, stop := context.WithCancel(ctx)
	stop()
	var commands sync.WaitGroup
	for _, run := range w.runs {
		commands.Go(func() {
			defer time.AfterFunc(orphanGrace, func() { w.runner.Kill(run.Run) }).Stop()
			w.runner.Adopt(now, run.Run)
		})
	}
	commands.Wait()
}
