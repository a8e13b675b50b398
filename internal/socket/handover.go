package socket

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"time"
)

// handOverTime is how long calls have to end before a handover. Those that arrive meanwhile wait.
const handOverTime = 3 * time.Second

// HandOver is [Server.Close], but the socket stays, and clients queue at it until
// another server has resumed the file that it returns.
func (s *Server) HandOver() (*os.File, error) {
	defer s.disconnect(handOverTime)
	listener, ok := s.socket.listener.(*net.UnixListener)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return listener.File()
}

// Resume is [Open] for a socket that has been handed over. The caller keeps file.
func Resume(file *os.File, path string, logger *slog.Logger) (*Server, error) {
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	info, _ := os.Lstat(path) // if it has been deleted, the server is not Reachable
	return newServer(&Listener{listener: listener, path: path, file: info}, logger), nil
}
