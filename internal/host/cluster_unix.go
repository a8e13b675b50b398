//go:build unix

package host

import (
	"os/exec"
	"syscall"
)

// detach keeps the signals that are meant for this process's group from cmd.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
