package shell

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// linger is how long output is awaited after a command's exit, if something
	// still holds its pipe: the last words of a tee, say.
	linger = 100 * time.Millisecond
	// A command's memory is looked at from firstLook on, at intervals that grow to
	// slowestLook. Those that end sooner cost nothing extra.
	firstLook   = 50 * time.Millisecond
	slowestLook = time.Second

	maxWaitingThreads = 64
)

// A process is a command that has started.
type process struct {
	cmd     *exec.Cmd
	capture *capture
}

func start(ctx context.Context, c *job.Command, vars map[string]string, output io.Writer) (*process, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	who, err := findAccount(c.User)
	if err != nil {
		return nil, err
	}
	cmd, err := prepare(c, who, vars)
	if err != nil {
		return nil, err
	}
	capture, err := startCaptured(cmd, who, output)
	if err != nil {
		return nil, startError(cmd, err)
	}
	return &process{cmd, capture}, nil
}

// wait returns when the command has exited or, once ctx is done, when all of
// its session is gone. Nothing is written to the output after that.
func (p *process) wait(ctx context.Context) (job.Exit, error) {
	var (
		exited  = make(chan struct{})
		watched = make(chan struct{})
		seen    int64
		stopped error
	)
	go func() {
		defer close(watched)
		seen, stopped = p.watch(ctx, exited)
	}()
	err := reap(p.cmd)
	close(exited)
	<-watched
	p.capture.finish()

	state := p.cmd.ProcessState
	if state == nil {
		return job.Exit{Code: -1}, err
	}
	code, failure := verdict(state.Sys().(syscall.WaitStatus))
	if stopped != nil {
		failure = stopped
	}
	return job.Exit{
		Code:       code,
		CPU:        state.UserTime() + state.SystemTime(),
		PeakMemory: max(seen, peakAtExit(state)),
	}, failure
}

// waiting counts the calls of reap in progress.
var waiting atomic.Int64

// reap is cmd.Wait. That holds a thread, which is the quickest way, but the
// runtime dies at 10,000 threads and a job that hangs can pile up that far.
func reap(cmd *exec.Cmd) error {
	defer waiting.Add(-1)
	if waiting.Add(1) > maxWaitingThreads {
		awaitExit(cmd.Process.Pid)
	}
	return cmd.Wait()
}

// watch looks after the command until it has exited, and stops it if ctx is
// done first. It returns the most memory that it saw in use, and ctx's cause.
func (p *process) watch(ctx context.Context, exited <-chan struct{}) (peak int64, stopped error) {
	pid := p.cmd.Process.Pid
	for interval := firstLook; ; interval = min(interval*3/2, slowestLook) {
		select {
		case <-exited:
			return peak, nil
		case <-ctx.Done():
			peak = max(peak, peakSoFar(pid))
			(&session{id: pid}).stop((*session).terminate)
			return peak, context.Cause(ctx)
		case <-time.After(interval):
			peak = max(peak, peakSoFar(pid))
		}
	}
}

// verdict returns a process's exit code, as a shell reports it, and an error unless that is 0.
func verdict(status syscall.WaitStatus) (int, error) {
	switch {
	case status.Signaled():
		return 128 + int(status.Signal()), fmt.Errorf("signal %d (%v)", status.Signal(), status.Signal())
	case status.ExitStatus() != 0:
		return status.ExitStatus(), fmt.Errorf("exit %d", status.ExitStatus())
	}
	return 0, nil
}
