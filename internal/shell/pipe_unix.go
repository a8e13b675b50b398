//go:build unix

package shell

import (
	"io"
	"os"
	"os/exec"
)

// openPipe returns the two ends of a pipe for the output of a command of who's.
func openPipe(who *account) (r, w *os.File, err error) {
	r, w, err = os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	w = reopenReadWrite(w)
	if who.switched {
		_ = w.Chown(int(who.uid), int(who.gid)) // so that the user can open /dev/stderr, on systems where pipes have owners
	}
	return r, w, nil
}

// discard takes over a pipe that background processes still write to, and reads it
// to its end. That is left to cat where there is one, as they may outlive this process.
func discard(pipe *os.File) {
	path, err := findProgram("cat", os.Getenv("PATH"))
	cat := &exec.Cmd{Path: path, Err: err, Args: []string{"cat"}, Env: []string{}, Dir: "/", Stdin: pipe, SysProcAttr: Detached()}
	err = cat.Start()
	go func() {
		if err != nil {
			_, _ = io.Copy(io.Discard, pipe) // an error ends it as well
		}
		pipe.Close()
		_ = reap(cat)
	}()
}
