// Package e2e tests the belfry binary as its users meet it: through its command
// line, its files, its signals and a terminal.
package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	// So that a change to the program makes the cached results stale.
	_ "github.com/belfry-scheduler/belfry/internal/cli"
)

// belfryPath is the binary under test, which any user may run.
var belfryPath string

func TestMain(m *testing.M) {
	if runtime.GOOS == "windows" {
		fmt.Println("skipped: these tests need a Unix shell and signals")
		return
	}
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "belfry-e2e")
	if err == nil {
		defer os.RemoveAll(dir)
		err = os.Chmod(dir, 0o755)
	}
	if err == nil {
		belfryPath = filepath.Join(dir, "belfry")
		build := exec.Command("go", "build", "-buildvcs=false", "-o", belfryPath, "..")
		build.Stdout, build.Stderr = os.Stderr, os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "build belfry:", err)
		return 1
	}
	return m.Run()
}
