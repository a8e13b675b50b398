package shell

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// outputGrace is how long output is awaited after a command's exit, if something
// still holds its pipe: a tee that has yet to flush, say.
const outputGrace = 100 * time.Millisecond

// A process is a command that has started.
type process struct {
	cmd     *exec.Cmd
	capture *capture
}

// start waits its turn if the system has no process or descriptor to spare.
func start(ctx context.Context, c *job.Command, vars map[string]string, output io.Writer) (p *process, err error) {
	err = RetryWhileShort(ctx, func() error {
		p, err = tryStart(c, vars, output)
		return err
	})
	return p, err
}

// Detached returns the attributes of a process that is to have no terminal, and outlive this one.
func Detached() *syscall.SysProcAttr { return inNewSession(&account{}) }

func tryStart(c *job.Command, vars map[string]string, output io.Writer) (*process, error) {
	who, err := findAccount(c.User)
	if err != nil {
		return nil, err
	}
	cmd, err := buildCommand(c, who, vars)
	if err != nil {
		return nil, err
	}
	capture, err := startCaptured(cmd, who, output)
	if err != nil {
		return nil, startError(cmd, err)
	}
	cmd.Env = nil // most of what a running command would hold in memory
	return &process{cmd, capture}, nil
}

// wait returns when the command has exited or, once ctx is done, when all of
// its session is gone. Nothing is written to the output after that.
func (p *process) wait(ctx context.Context) (job.Exit, error) {
	pid := p.cmd.Process.Pid
	memory := sampleMemory(pid)
	gone := make(chan struct{})
	cancelStop := context.AfterFunc(ctx, func() {
		defer close(gone)
		memory.sample()
		(&session{id: pid}).stop((*session).terminate)
	})
	err := reap(p.cmd)
	var stopped error
	if !cancelStop() {
		<-gone
		stopped = context.Cause(ctx)
	}
	sampledPeak := memory.stop()
	p.capture.finish()

	state := p.cmd.ProcessState
	if state == nil {
		return job.Exit{Code: -1}, err
	}
	code, failure := exitStatus(state.Sys().(syscall.WaitStatus))
	if stopped != nil {
		failure = stopped
	}
	return job.Exit{
		Code:       code,
		CPU:        state.UserTime() + state.SystemTime(),
		PeakMemory: max(sampledPeak, peakAtExit(state)),
	}, failure
}

// reap is cmd.Wait without a thread, which would count against the limit on processes.
func reap(cmd *exec.Cmd) error {
	if cmd.Process != nil {
		awaitExit(cmd.Process.Pid)
	}
	return cmd.Wait()
}

// exitStatus returns a process's exit code, as a shell reports it, and an error unless that is 0.
func exitStatus(status syscall.WaitStatus) (int, error) {
	switch {
	case status.Signaled():
		return 128 + int(status.Signal()), fmt.Errorf("signal %d (%v)", status.Signal(), status.Signal())
	case status.ExitStatus() != 0:
		return status.ExitStatus(), fmt.Errorf("exit %d", status.ExitStatus())
	}
	return 0, nil
}
