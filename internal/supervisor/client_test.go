//go:build unix

package supervisor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/internal/socket"
)

// untilReleased is a shell fragment that notes its start, and lasts until the file "release" exists.
const untilReleased = `echo >>starts; while [ ! -e release ] && [ -d "$PWD" ]; do sleep 0.02; done`

var slot = time.Date(2027, 3, 1, 2, 30, 0, 0, time.UTC)

// TestMain lets the tests' program serve as a stand-in, which copies its input to a file.
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "stand-in" {
		will, _ := io.ReadAll(os.Stdin)
		_ = os.WriteFile(os.Args[2], will, 0o600) // the test misses it otherwise
		return
	}
	m.Run()
}

type deaf struct{ job.Recorder }

func (deaf) Spawned(string) {}

// A machine has a state folder, and another in which commands run.
type machine struct {
	*testing.T
	state, work string
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	return &machine{t, t.TempDir(), t.TempDir()}
}

// scheduler returns a client whose journal has those runs as unfinished.
func (m *machine) scheduler(unfinished ...job.RunID) *Client {
	c := New(Options{Dir: m.state, State: m.state, Logger: slog.New(slog.DiscardHandler)})
	var runs []job.Run
	for _, id := range unfinished {
		runs = append(runs, job.Run{ID: id, Scheduled: slot})
	}
	c.Recover(runs)
	m.Cleanup(c.Close)
	return c
}

// crash ends a client as the death of its process would.
func crash(c *Client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed, c.keepLedger = true, false
	c.leave()
	for _, l := range c.links {
		l.flush()
		l.hangUp()
	}
}

func (m *machine) command(id job.RunID, line string) job.Execution {
	return job.Execution{ID: id, Scheduled: slot, Started: time.Now(), Recorder: deaf{}, Job: job.Job{Command: &job.Command{Line: line, Dir: m.work}}}
}

func begin(ctx context.Context, fn job.Func, x job.Execution) <-chan error {
	result := make(chan error, 1)
	go func() { result <- fn(ctx, x) }()
	return result
}

func (m *machine) eventually(what string, holds func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatal("gave up waiting until", what)
		}
	}
}

func (m *machine) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(m.work, name))
	return string(text)
}

func (m *machine) awaitStart() {
	m.Helper()
	m.eventually("the command starts", func() bool { return m.read("starts") != "" })
}

func (m *machine) release() {
	if err := os.WriteFile(filepath.Join(m.work, "release"), nil, 0o600); err != nil {
		m.Fatal(err)
	}
}

func (m *machine) files(suffix string) []string {
	paths, _ := folder(m.state).list(suffix)
	return paths
}

func (m *machine) awaitNoSupervisor() {
	m.Helper()
	m.eventually("no supervisor is left", func() bool { return len(m.files(socketSuffix)) == 0 })
}

func (m *machine) wantEnding(c *Client, id job.RunID, want string) {
	m.Helper()
	e := c.Ending(id)
	if e == nil {
		m.Fatalf("run %d has no ending, want %q", id, want)
	}
	got := fmt.Sprintf("%s (%s)", e.Outcome, e.Reason)
	if e.Output != nil {
		got += " " + string(e.Output.Head)
	}
	if got != want {
		m.Errorf("run %d: %q, want %q", id, got, want)
	}
}

func TestAResultIsKeptUntilItIsCommitted(t *testing.T) {
	m := newMachine(t)
	c, x := m.scheduler(), m.command(1, "echo out; exit 3")
	_ = c.Run(t.Context(), x)
	for range 2 {
		crash(c)
		c = m.scheduler(1)
		if err := c.Adopt(t.Context(), x); err == nil || err.Error() != "exit 3" {
			t.Errorf("got %v", err)
		}
		m.wantEnding(c, 1, "failed (exit 3) out\n")
	}
	c.Committed(1)
	c.Close()
	m.awaitNoSupervisor()
	if left := m.files(""); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAResultThatWasCommittedJustBeforeACrashIsDropped(t *testing.T) {
	m := newMachine(t)
	c := m.scheduler()
	_ = c.Run(t.Context(), m.command(1, "true"))
	crash(c)
	m.scheduler().Close()
	m.awaitNoSupervisor()
	if left := m.files(""); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestASuccessorFollowsAndStopsWhatWasLeft(t *testing.T) {
	m := newMachine(t)
	c, x := m.scheduler(), m.command(1, "exec 2>&-; echo early; "+untilReleased)
	result := begin(t.Context(), c.Run, x)
	m.awaitStart()
	c.Leave()
	if err := <-result; !errors.Is(err, pool.ErrLeft) {
		t.Fatalf("got %v", err)
	}
	c.Close()

	c = m.scheduler(1)
	m.eventually("its output shows", func() bool {
		chunk, _ := c.Output(t.Context(), 1, 0)
		return string(chunk.Data) == "early\n"
	})
	ctx, kill := context.WithCancelCause(t.Context())
	kill(&pool.StopError{Outcome: job.Killed, Reason: "on request"})
	_ = c.Adopt(ctx, x)
	m.wantEnding(c, 1, "killed (on request) early\n")
	c.Committed(1)
	m.awaitNoSupervisor()
}

func TestARequestOutlivesItsScheduler(t *testing.T) {
	m := newMachine(t)
	arrived, answer := make(chan struct{}), make(chan struct{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		close(arrived)
		<-answer
		fmt.Fprint(w, "done")
	}))
	defer site.Close()
	c, x := m.scheduler(), m.command(1, "")
	x.Job = job.Job{Request: &job.Request{URL: site.URL}}
	begin(t.Context(), c.Run, x)
	<-arrived
	crash(c)
	close(answer)
	c = m.scheduler(1)
	_ = c.Adopt(t.Context(), x)
	m.wantEnding(c, 1, "ok () HTTP 200 OK\ndone")
}

func TestARunIsSaidNeverToHaveStartedOnlyWithProof(t *testing.T) {
	killSupervisor := func(m *machine, c *Client) {
		_ = c.Run(m.Context(), m.command(1, "true"))
		own := c.own
		c.mu.Lock()
		c.closed = true
		c.mu.Unlock()
		_ = syscall.Kill(own.PID, syscall.SIGKILL)
		<-own.over
	}
	for name, c := range map[string]struct {
		before func(*machine, *Client)
		want   error
	}{
		"no supervisor yet":       {func(*machine, *Client) {}, pool.ErrNeverStarted},
		"its supervisor was idle": {func(m *machine, c *Client) { _ = c.Run(m.Context(), m.command(1, "true")) }, pool.ErrNeverStarted},
		"its supervisor died too": {killSupervisor, pool.ErrLost},
		"an earlier release":      {func(m *machine, _ *Client) { _ = folder(m.state).removeLedger() }, pool.ErrLost},
		"another boot":            {func(m *machine, _ *Client) { _ = folder(m.state).write(ledgerFile, ledger{Boot: "other"}) }, pool.ErrLost},
		"a damaged result":        {func(m *machine, _ *Client) { _ = folder(m.state).write(filePrefix+"2"+resultSuffix, "torn") }, pool.ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			client := m.scheduler()
			c.before(m, client)
			for i := range 2 { // the answer outlasts a second crash
				crash(client)
				client = m.scheduler(2)
				if err := client.Adopt(t.Context(), m.command(2, "true")); !errors.Is(err, c.want) {
					t.Errorf("after crash %d: got %v, want %v", i+1, err, c.want)
				}
			}
		})
	}
}

func TestASchedulerOutlivesItsSupervisor(t *testing.T) {
	m := newMachine(t)
	c := m.scheduler()
	result := begin(t.Context(), c.Run, m.command(1, "kill -9 $PPID; "+untilReleased+"; echo >finished"))
	m.awaitStart()
	m.awaitNoSupervisor()
	if err := c.Run(t.Context(), m.command(2, "true")); err != nil {
		t.Errorf("the next run: %v", err)
	}
	m.release()
	if err := <-result; !errors.Is(err, pool.ErrLost) || m.read("finished") == "" {
		t.Errorf("got %v, or the command did not get to its end", err)
	}
}

func TestWhenItsSchedulerDiesTheHeirStartsAndTheLeaseHolds(t *testing.T) {
	m := newMachine(t)
	c, x := m.scheduler(), m.command(1, "trap '' TERM; "+untilReleased)
	begin(t.Context(), c.Run, x)
	m.awaitStart()
	c.SetLease(time.Now().Add(200*time.Millisecond), &StandIn{Args: []string{"stand-in", filepath.Join(m.work, "will")}, Stdin: "all I have"})
	crash(c)
	m.eventually("the stand-in has its input", func() bool { return m.read("will") == "all I have" })
	m.awaitNoSupervisor()

	c = m.scheduler(1)
	_ = c.Adopt(t.Context(), x)
	m.wantEnding(c, 1, "interrupted (the node could not renew its lease)")
	c.SetLease(slot.AddDate(-10, 0, 0), nil)
	_ = c.Run(t.Context(), m.command(2, "echo started"))
	m.wantEnding(c, 2, "interrupted (the node could not renew its lease)")
	c.SetLease(time.Now().Add(time.Hour), nil)
	_ = c.Run(t.Context(), m.command(3, "echo started"))
	m.wantEnding(c, 3, "ok () started\n")
}

// These texts are what version 1 writes. Every later version has to take them.
func TestCollectsFromVersion1(t *testing.T) {
	const (
		times  = `"started":"2027-03-01T02:30:01Z","finished":"2027-03-01T02:30:02Z"`
		saved  = `{"version":1,"id":1,"scheduled":"2027-03-01T02:30:00Z","ending":{"outcome":"ok",` + times + `,"output":{"head":"b25l","total":3}}}`
		greets = `{"hello":{"version":1,"pid":1,"runs":[{"id":2,"scheduled":"2027-03-01T02:30:00Z","process":"boot=b pid=9 start=1"}]}}`
		stops  = `{"stop":{"run":2,"outcome":"killed","reason":"why"}}`
		ends   = `{"run":{"id":2,"scheduled":"2027-03-01T02:30:00Z","ending":{"outcome":"killed","reason":"why",` + times + `,"exit":{"code":143}}}}`
	)
	m := newMachine(t)
	if err := os.WriteFile(filepath.Join(m.state, "belfry.supervisor.1-1803868200.result"), []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	listener, err := socket.ListenRaw(filepath.Join(m.state, "belfry.supervisor.old.sock"))
	if err != nil {
		t.Fatal(err)
	}
	heard := make(chan string, 1)
	go func() {
		defer listener.Close()
		conn, _ := listener.Accept()
		defer conn.Close()
		lines := bufio.NewReader(conn)
		fmt.Fprintln(conn, greets)
		first, _ := lines.ReadString('\n')
		fmt.Fprintln(conn, ends)
		second, _ := lines.ReadString('\n')
		heard <- first + second
	}()
	c := m.scheduler(1, 2)
	ctx, kill := context.WithCancelCause(t.Context())
	kill(&pool.StopError{Outcome: job.Killed, Reason: "why"})
	_ = c.Adopt(ctx, m.command(2, ""))
	m.wantEnding(c, 1, "ok () one")
	m.wantEnding(c, 2, "killed (why)")
	c.Committed(2)
	if got := <-heard; got != strings.Join([]string{stops, `{"release":2}`, ""}, "\n") {
		t.Errorf("it was sent %s", got)
	}
}
