//go:build !linux

package host

// A changeSignal follows nothing on this system, so files are always polled.
type changeSignal struct{ changed chan struct{} }

func openChangeSignal() *changeSignal      { return nil }
func (*changeSignal) follow([]string) bool { return false }
func (*changeSignal) close()               {}
