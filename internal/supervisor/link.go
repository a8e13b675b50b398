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

	"github.com/belfry-scheduler/belfry/internal/socket"
)

// helloWait is how long a supervisor has to greet a scheduler that comes to collect.
const helloWait = 10 * time.Second

// spawnAttempts is how many supervisors in a row may die as they start before a run fails.
const spawnAttempts = 3

// A link is a scheduler's connection to one supervisor.
type link struct {
	*outbox[request]
	hello
	reports *json.Decoder
	hangUp  func()
	process *os.Process   // nil if it cannot be found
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
	cmd.Stdout, cmd.Stderr = theirs, theirs // so that the last words of a crash are heard
	err = cmd.Start()
	theirs.Close()
	l := newLink(out, in, func() { in.Close(); out.Close() })
	if err != nil {
		l.hangUp()
		return nil, err
	}
	l.process = cmd.Process
	l.send(request{Setup: &setup{State: state}})
	if err := l.awaitHello(); err != nil {
		l.hangUp()
		return nil, errors.Join(err, cmd.Wait())
	}
	return l, nil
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
	l.process, _ = os.FindProcess(l.PID) // it is our child if this program took the place of its scheduler
	return l, nil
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
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		text, _ := io.ReadAll(io.LimitReader(l.reports.Buffered(), 500))
		return r, fmt.Errorf("it said %q", text)
	}
	return r, err
}

// reap collects a supervisor that is exiting, if it is a child of this process.
func (l *link) reap() {
	if l.process != nil {
		_, _ = l.process.Wait() // fails at once for another's child
		_ = l.process.Release()
	}
}
