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

// A Listener is an owner-only socket, and the file by which clients find it.
type Listener struct {
	listener net.Listener
	path     string
	file     fs.FileInfo
}

// ListenRaw makes a socket for a protocol of the caller's own. It takes the place of
// any file at path, which may be of any length.
func ListenRaw(path string) (*Listener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := viaShortPath(path, func(short string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Name: short})
	})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	listener.SetUnlinkOnClose(false) // by then the short path is gone, and the real one may be another's
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	file, err := os.Lstat(path)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Listener{listener: listener, path: path, file: file}, nil
}

// Accept waits for the next client.
func (l *Listener) Accept() (net.Conn, error) { return l.listener.Accept() }

// Path returns where the socket was made.
func (l *Listener) Path() string { return l.path }

// InPlace reports whether clients can still find the socket.
func (l *Listener) InPlace() bool {
	present, err := os.Lstat(l.path)
	return err == nil && os.SameFile(present, l.file)
}

// Close removes the socket's file, and only then refuses clients.
func (l *Listener) Close() {
	l.unlink()
	l.listener.Close()
}

func (l *Listener) unlink() {
	if l.InPlace() {
		_ = os.Remove(l.path) // a dead socket misleads nobody
	}
}

// DialRaw connects to a [Listener].
func DialRaw(ctx context.Context, path string) (net.Conn, error) {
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
