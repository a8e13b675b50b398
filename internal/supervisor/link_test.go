//go:build unix

package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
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
