package shell

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// reopenReadWrite returns a pipe's writing end, opened for reading too. So the
// pipe has a reader even if this process is killed, and a command that writes to it
// does not die. If it fills the pipe, it waits for [session.discardOutput].
func reopenReadWrite(w *os.File) *os.File {
	path := "/proc/self/fd/" + strconv.Itoa(int(w.Fd()))
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return w
	}
	w.Close()
	return os.NewFile(uintptr(fd), path)
}

// discardOutput gives a reader to the output of a session whose own has died. No
// other pipe is open for both reading and writing, so none of a pipeline is taken for it.
func (s *session) discardOutput() {
	for _, p := range s.members() {
		for _, fd := range numberedFiles(procPath(p.pid, "fd")) {
			path := procPath(p.pid, "fd/"+strconv.Itoa(fd))
			target, _ := os.Readlink(path)
			link, err := os.Lstat(path)
			if err != nil || !strings.HasPrefix(target, "pipe:") || link.Mode()&0o600 != 0o600 {
				continue
			}
			if pipe, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
				_ = syscall.SetNonblock(int(pipe.Fd()), false) // as cat expects
				discard(pipe)
				return
			}
		}
	}
}
