package supervisor

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

var disregardedSignals = []os.Signal{os.Interrupt}

// Package exec cannot pass another file here, so reports take the standard output.
func passReportPipe(cmd *exec.Cmd, pipe *os.File) { cmd.Stdout = pipe }

func reportPipe() *os.File { return os.Stdout }

func pollable(pipe *os.File) *os.File { return pipe }

func descriptorLimit() int { return unlimited }

// createNameless returns the nearest that Windows has: a file that goes when it is closed.
func createNameless(dir, pattern string) (*os.File, error) {
	path := filepath.Join(cmp.Or(dir, os.TempDir()), strings.Replace(pattern, "*", rand.Text(), 1))
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}

// freeSpace returns how many bytes are left on a file's disk.
func freeSpace(file *os.File) int64 {
	dir, err := windows.UTF16PtrFromString(filepath.Dir(file.Name()))
	if err != nil {
		return 0
	}
	var free uint64
	_ = windows.GetDiskFreeSpaceEx(dir, &free, nil, nil) // if it fails, nothing is free
	return int64(free)
}
