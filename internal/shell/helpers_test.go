//go:build unix

package shell

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

const patience = 30 * time.Second

// untilReleased is a shell fragment that lasts until the file "release" exists,
// or the test's folder is gone.
const untilReleased = `while [ ! -e release ] && [ -d "$PWD" ]; do sleep 0.02; done`

var slot = time.Date(2027, 3, 1, 2, 30, 0, 0, time.UTC)

type recorder struct {
	mu      sync.Mutex
	output  job.Output
	spawned func(process string) // may be nil
	exit    *job.Exit
}

func (r *recorder) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.output.Write(p)
}

func (r *recorder) text() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return string(r.output.Head)
}

func (*recorder) Keep(_, _ string)       {}
func (*recorder) Then(job.Instruction)   {}
func (r *recorder) Exited(exit job.Exit) { r.exit = &exit }

func (r *recorder) Spawned(process string) {
	if r.spawned != nil {
		r.spawned(process)
	}
}

func execution(c job.Command) (job.Execution, *recorder) {
	rec := &recorder{}
	return job.Execution{
		ID: 7, Job: job.Job{Key: "nightly/backup", Command: &c}, Trigger: "daily",
		Attempt: 2, Scheduled: slot, Recorder: rec,
	}, rec
}

func newRunner(state string) *Runner {
	return New(Options{State: state, Logger: slog.New(slog.DiscardHandler)})
}

func run(t *testing.T, c job.Command) (*recorder, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	x, rec := execution(c)
	return rec, newRunner("state").Run(ctx, x)
}

func mustRun(t *testing.T, c job.Command) *recorder {
	t.Helper()
	rec, err := run(t, c)
	if err != nil {
		t.Fatalf("%v; output: %s", err, rec.text())
	}
	return rec
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func awaitFile(t *testing.T, dir, name string) (text string) {
	t.Helper()
	eventually(t, name+" is written", func() bool {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		text = string(data)
		return strings.HasSuffix(text, "\n")
	})
	return strings.TrimSpace(text)
}

// awaitProcess returns the process whose ID a command writes to a file, and
// sees that it does not outlive the test.
func awaitProcess(t *testing.T, dir, name string) processIdentity {
	t.Helper()
	pid, _ := strconv.Atoi(awaitFile(t, dir, name))
	id, ok := identify(pid)
	if !ok {
		t.Fatalf("process %s is gone already", name)
	}
	t.Cleanup(func() {
		if lives(id) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return id
}

func lives(id processIdentity) bool {
	e, ok := findProcess(id.pid)
	return ok && e.started == id.started && !e.dead
}

func release(t *testing.T, dir string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "release"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func writeScript(t *testing.T, path, body string) {
	t.Helper()
	// A shell writes it, since a descriptor open here could be inherited by
	// another test's child and make the script "text file busy".
	mustRun(t, job.Command{Args: []string{"sh", "-c", `cat >"$0"; chmod +x "$0"`, path}, Stdin: "#!/bin/sh\n" + body})
}
