package pg

import (
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// limitRetransmission covers what keep-alives do not: a connection with data in flight.
func limitRetransmission(network, _ string, conn syscall.RawConn) error {
	if !strings.HasPrefix(network, "tcp") {
		return nil
	}
	return conn.Control(func(fd uintptr) {
		_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(deadAfter.Milliseconds())) // some sandboxes lack it
	})
}
