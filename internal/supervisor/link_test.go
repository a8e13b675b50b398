//go:build unix

package supervisor

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/belfry-scheduler/belfry/core/pool"
)

// A supervisor takes over in init, so only a variable's initializer comes before it.
var _ = dieIfAsked()

// dieIfAsked kills a starting supervisor once for each file "die*" in its folder.
func dieIfAsked() error {
	if os.Args[0] != programName {
		return nil
	}
	requests, err := filepath.Glob(filepath.Join(os.Args[1], "die*"))
	if len(requests) == 0 {
		return err
	}
	if err := os.Remove(requests[0]); err != nil {
		return err
	}
	return syscall.Kill(os.Getpid(), syscall.SIGKILL)
}

func TestASupervisorThatDiesAsItStartsIsStartedAgain(t *testing.T) {
	for deaths := 1; deaths <= spawnAttempts; deaths++ {
		t.Run(fmt.Sprint(deaths), func(t *testing.T) {
			m := newMachine(t)
			c := m.scheduler()
			for i := range deaths {
				if err := os.WriteFile(filepath.Join(m.state, fmt.Sprint("die", i)), nil, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			err := c.Run(t.Context(), m.command(1, "true"))
			c.Committed(1)
			gaveUp := err != nil && strings.Contains(err.Error(), "cannot start the supervisor")
			if gaveUp != (deaths == spawnAttempts) || err != nil && !gaveUp {
				t.Errorf("got %v", err)
			}
		})
	}
}

var _ = printIfAsked()

// printIfAsked has a starting supervisor print, as a library's init may, if its folder has a file "print".
func printIfAsked() error {
	if os.Args[0] != programName {
		return nil
	}
	text, err := os.ReadFile(filepath.Join(os.Args[1], "print"))
	os.Stdout.Write(text)
	os.Stderr.Write(text)
	return err
}

func TestWhatASupervisorPrintsDoesNotDisturbItsRuns(t *testing.T) {
	m := newMachine(t)
	c := m.scheduler()
	if err := os.WriteFile(filepath.Join(m.state, "print"), []byte("settings loaded\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := c.Run(t.Context(), m.command(1, "echo done")); err != nil {
		t.Fatal(err)
	}
	m.wantEnding(c, 1, "ok () done\n")
	c.Committed(1)
}

func TestACommandCannotWriteToItsSupervisorsReports(t *testing.T) {
	m := newMachine(t)
	c := m.scheduler()
	_ = c.Run(t.Context(), m.command(1, "(echo stray >&3) 2>/dev/null || echo closed"))
	m.wantEnding(c, 1, "ok () closed\n")
	c.Committed(1)
}

func TestTheLogSaysHowASupervisorDied(t *testing.T) {
	for signal, want := range map[string]string{"KILL": "signal: killed", "QUIT": "SIGQUIT: quit"} {
		t.Run(signal, func(t *testing.T) {
			m := newMachine(t)
			var log strings.Builder
			c := New(Options{Dir: m.state, State: m.state, Logger: slog.New(slog.NewTextHandler(&log, nil))})
			defer c.Close()
			err := c.Run(t.Context(), m.command(1, "kill -"+signal+" $PPID; sleep 1"))
			if !errors.Is(err, pool.ErrLost) || !strings.Contains(log.String(), want) {
				t.Errorf("got %v, and logged:\n%s", err, &log)
			}
		})
	}
}
