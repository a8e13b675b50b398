package host

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// A changeSignal says, through inotify, that something has changed in the folders
// of some files, so that nobody need poll them meanwhile. A nil one never does.
//
// It cannot share the instance of a [writeLog], which must hear of every open: in a
// folder such as /etc those never stop, and each would wake an idle scheduler.
type changeSignal struct {
	fd      int
	file    *os.File
	changed chan struct{}
	closed  chan struct{}
}

// openChangeSignal returns nil if the system has no inotify instance to spare.
func openChangeSignal() *changeSignal {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	s := &changeSignal{fd, os.NewFile(uintptr(fd), "inotify"), make(chan struct{}), make(chan struct{})}
	go s.relay()
	return s
}

// relay reads no more until it is heard, so a busy folder costs no more than polling.
func (s *changeSignal) relay() {
	events := make([]byte, 32<<10)
	for {
		_, _ = s.file.Read(events) // it fails only once it is closed
		select {
		case s.changed <- struct{}{}:
		case <-s.closed:
			return
		}
	}
}

// follow watches where each path lies, and each link on the way to it. It reports
// whether it can do so for all.
func (s *changeSignal) follow(paths []string) bool {
	if s == nil {
		return false
	}
	folders := map[string]bool{}
	for _, path := range paths {
		folders[filepath.Dir(path)] = true
		if target, err := filepath.EvalSymlinks(path); err == nil {
			folders[filepath.Dir(target)] = true
		}
	}
	for _, folder := range slices.Collect(maps.Keys(folders)) {
		for _, link := range linksIn(folder) {
			folders[filepath.Dir(link)] = true
		}
	}
	const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF
	for folder := range folders {
		if _, err := unix.InotifyAddWatch(s.fd, folder, events); err != nil {
			return false
		}
	}
	return true
}

// linksIn returns the symbolic links that a folder's path goes through.
func linksIn(folder string) (links []string) {
	for dir := folder; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Readlink(dir); err == nil {
			links = append(links, dir)
		}
	}
	return links
}

func (s *changeSignal) close() {
	if s != nil {
		close(s.closed)
		s.file.Close()
	}
}
