// Package socket offers a scheduler to its owner's other processes: HTTP on a
// Unix socket that nobody else can open.
//
//	GET  /info           who answers here, as JSON
//	GET  /events         a batch of events a line, for as long as the client reads
//	POST /call/{method}  one call of package remote
//
// A client that stalls delays no fire, and a call that fails with
// [ErrNoScheduler] has surely not been carried out.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
)

// readOnlyHeader marks the requests of a client that must change nothing.
const readOnlyHeader = "Belfry-Read-Only"

// Info says which process holds a state.
type Info struct {
	Holder string   `json:"holder"` // the kind of process
	PID    int      `json:"pid"`
	Files  []string `json:"files,omitempty"` // the job files that it runs
	// Workers is the size of pool that a flag or the files ask for, if any; 0 is no limit.
	Workers *int `json:"workers,omitzero"`
}

// Listen binds an owner-only socket at path, in place of any that is there: the
// caller must hold the lock that proves such a socket dead. Clients that connect
// before [Serve] is called wait for it.
func Listen(path string) (net.Listener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l, err := viaShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	l.SetUnlinkOnClose(false)
	bound := listener{l, path}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, bound.Close())
	}
	return bound, nil
}

// A listener removes its socket by the real path, as the one it was bound by may be gone.
type listener struct {
	net.Listener
	path string
}

func (l listener) Close() error {
	if err := l.Listener.Close(); err != nil {
		return err
	}
	return os.Remove(l.path)
}

func dial(ctx context.Context, path string) (net.Conn, error) {
	return viaShortPath(path, func(short string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", short)
	})
}

// maxAddress is the longest socket path that every system takes.
const maxAddress = 103

// viaShortPath calls use with a name for path that fits a socket address: if
// need be, one through a link in a private folder that lasts for the call.
func viaShortPath[T any](path string, use func(short string) (T, error)) (zero T, _ error) {
	if len(path) <= maxAddress {
		return use(path)
	}
	temp := os.TempDir()
	if len(temp) > maxAddress/2 {
		temp = "/tmp"
	}
	private, err := os.MkdirTemp(temp, "belfry")
	if err != nil {
		return zero, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "s")
	if err := os.Symlink(filepath.Dir(path), link); err != nil {
		return zero, err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
