//go:build unix

package supervisor

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

var disregardedSignals = []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE}

// passReportPipe gives a supervisor the pipe for its reports. That is not its standard
// output, to which any package of the program may print.
func passReportPipe(cmd *exec.Cmd, pipe *os.File) { cmd.ExtraFiles = []*os.File{pipe} }

// reportPipe returns the pipe that was passed, and keeps it from commands.
func reportPipe() *os.File {
	const firstExtraFile = 3
	syscall.CloseOnExec(firstExtraFile)
	return os.NewFile(firstExtraFile, "reports")
}

// pollable returns a pipe that is read without a thread of its own.
func pollable(pipe *os.File) *os.File {
	fd := pipe.Fd()
	_ = syscall.SetNonblock(int(fd), true) // otherwise it takes that thread
	return os.NewFile(fd, pipe.Name())
}

func softLimit(resource int) int {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return unlimited
	}
	return int(min(limit.Cur, unlimited))
}

func descriptorLimit() int { return softLimit(syscall.RLIMIT_NOFILE) }

func createNameless(dir, pattern string) (*os.File, error) {
	file, err := os.CreateTemp(dir, pattern)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // or the next scheduler does
	return file, nil
}

// freeSpace returns how many bytes are left on a file's disk.
func freeSpace(file *os.File) int64 {
	var disk unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &disk); err != nil {
		return 0
	}
	return int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // the types differ between systems
}
