//go:build !linux

package shell

// RunAsInit does nothing here: only on Linux can a scheduler be PID 1.
func RunAsInit() (exitCode int, wasInit bool) { return 0, false }
