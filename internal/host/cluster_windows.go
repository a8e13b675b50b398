package host

import (
	"os/exec"
	"syscall"
)

// detach keeps a Ctrl-C from cmd.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
