package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/socket"
)

// helloWait is how long a supervisor has to greet a scheduler that comes to collect.
const helloWait = 10 * time.Second

// spawnAttempts is how many supervisors in a row may die as they start before a run fails.
const spawnAttempts = 3

const (
	// maxQuoted is how many bytes an error quotes of what a supervisor printed.
	maxQuoted = 500
	// printWait is how long that is awaited after its exit, if another process holds the pipe.
	printWait = 100 * time.Millisecond
)

// A link is a scheduler's connection to one supervisor.
type link struct {
	*outbox[request]
	hello
	reports *json.Decoder
	hangUp  func()
	reap    func() error  // waits for the supervisor to exit, if it is our child, and says what went wrong
	over    chan struct{} // closed once nothing more will be read
}

// spawn starts a supervisor. It returns only once that has its socket, so no run
// is ever sent to one that the next scheduler could overlook.
func spawn(dir folder, state string) (l *link, err error) {
	for range spawnAttempts {
		l, err = spawnOnce(dir, state)
		if _, died := errors.AsType[*exec.ExitError](err); !died {
			break
		}
	}
	return l, err
}

func spawnOnce(dir folder, state string) (*link, error) {
	cmd := self(programName, string(dir))
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, theirs, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close(), cmd.Stdin.(io.Closer).Close())
	}
	printed := new(job.Output)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = printed, printed, printWait
	passReportPipe(cmd, theirs)
	err = cmd.Start()
	theirs.Close()
	l := newLink(out, in, func() { in.Close(); out.Close() })
	if err != nil {
		l.hangUp()
		return nil, err
	}
	l.reap = func() error { return withPrinted(cmd.Wait(), printed) }
	l.send(request{Setup: &setup{State: state}})
	if err := l.awaitHello(); err != nil {
		l.hangUp()
		return nil, errors.Join(err, l.reap())
	}
	return l, nil
}

// withPrinted adds to the error of a process the start of what it printed, where a crash gives its cause.
func withPrinted(err error, printed *job.Output) error {
	if err == nil || printed.Total == 0 {
		return err
	}
	return fmt.Errorf("%w; it printed %.*q", err, maxQuoted, printed.Head)
}

// dial connects to a supervisor that an earlier scheduler started.
func dial(path string) (*link, error) {
	ctx, cancel := context.WithTimeout(context.Background(), helloWait)
	defer cancel()
	conn, err := socket.DialRaw(ctx, path)
	if err != nil {
		return nil, err
	}
	l := newLink(conn, conn, func() { conn.Close() })
	defer context.AfterFunc(ctx, l.hangUp)()
	if err := l.awaitHello(); err != nil {
		l.hangUp()
		return nil, err
	}
	l.reap = reaperOf(l.PID)
	return l, nil
}

// reaperOf returns the reap of a supervisor that an earlier scheduler started. That
// is our child if this program took the place of its scheduler.
func reaperOf(pid int) func() error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return func() error { return nil }
	}
	return func() error {
		_, _ = process.Wait() // fails at once for another's child
		_ = process.Release()
		return nil
	}
}

func newLink(from io.Reader, to io.Writer, hangUp func()) *link {
	return &link{outbox: newOutbox[request](to), reports: json.NewDecoder(from), hangUp: hangUp, over: make(chan struct{})}
}

func (l *link) awaitHello() error {
	r, err := l.receive()
	switch {
	case err != nil:
		return err
	case r.Hello == nil || r.Hello.Version > version:
		return errors.New("it is of a later version")
	}
	l.hello = *r.Hello
	return nil
}

func (l *link) receive() (r report, err error) {
	err = l.reports.Decode(&r)
	return r, err
}
