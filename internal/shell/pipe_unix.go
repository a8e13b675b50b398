//go:build unix

package shell

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const (
	// keeperScript waits for its stdin to close, and then reads descriptor 3 to the end.
	keeperScript = "read _; exec cat <&3"
	// spareTime is how long a pipe waits for another command.
	spareTime = time.Second
)

// A pipe is the reading end of a command's stdout and stderr.
//
// Writing to a pipe that has no reader kills the writer. So each has a keeper:
// a small process that holds it too, and drains it once the scheduler lets go or
// dies. To spare starting one for every command, pipes are used again.
type pipe struct {
	*os.File
	keeper   *exec.Cmd
	lifeline io.Closer // the keeper's stdin
	private  bool      // it belongs to another user, and is not for the next command
}

// spares offers the pipes that have no writer left.
var spares = make(chan *pipe)

// openPipe returns a pipe for a command of who's, and the end to write to.
func openPipe(who *account) (*pipe, *os.File, error) {
	if !who.switched {
		select {
		case p := <-spares:
			if w, err := p.reopen(); err == nil {
				return p, w, nil
			}
			p.abandon()
		default:
		}
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	if who.switched {
		_ = w.Chown(int(who.uid), int(who.gid)) // lets it open /dev/stderr, where pipes have owners
	}
	p := &pipe{File: r, private: who.switched}
	p.startKeeper()
	return p, w, nil
}

// startKeeper may fail: the run does not depend on it, so a system with no shell goes without.
func (p *pipe) startKeeper() {
	p.keeper = &exec.Cmd{
		Path:        defaultShell,
		Args:        []string{"sh", "-c", keeperScript, "belfry-output-keeper"},
		Env:         []string{"PATH=" + cronPath + ":" + os.Getenv("PATH")},
		Dir:         "/",
		ExtraFiles:  []*os.File{p.File},
		SysProcAttr: isolated(&account{}),
	}
	if lifeline, err := p.keeper.StdinPipe(); err == nil && p.keeper.Start() == nil {
		p.lifeline = lifeline
	}
}

// reopen returns a new end to write to, which only Linux can make.
func (p *pipe) reopen() (*os.File, error) {
	path := "/proc/self/fd/" + strconv.Itoa(int(p.Fd()))
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// release offers p to the next command, unless something may still write to it.
func (p *pipe) release(ended bool) {
	if !ended || p.private || runtime.GOOS != "linux" {
		p.abandon()
		return
	}
	_ = p.SetReadDeadline(time.Time{}) // cannot fail on an open pipe
	go func() {
		select {
		case spares <- p:
		case <-time.After(spareTime):
			p.abandon()
		}
	}()
}

// abandon leaves the pipe to its keeper.
func (p *pipe) abandon() {
	p.Close()
	if p.lifeline != nil {
		p.lifeline.Close()
		go func() { _ = reap(p.keeper) }()
	}
}
