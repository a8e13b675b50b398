package host

import (
	"bytes"
	"encoding/binary"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A writeLog follows, through inotify, which files have been written to and not
// closed since. A nil log knows of none.
type writeLog struct {
	fd      int
	folders map[int32]string // by watch descriptor
	files   map[string]writeState
	events  []byte
}

type writeState int

const (
	fileClosed writeState = iota
	fileOpened
	fileWritten
)

// openWriteLog returns nil if the system has no inotify instance to spare.
func openWriteLog() *writeLog {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &writeLog{fd: fd, folders: map[int32]string{}, files: map[string]writeState{}, events: make([]byte, 16<<10)}
}

func (l *writeLog) close() {
	if l != nil {
		unix.Close(l.fd)
	}
}

// add follows files by their folders, so that one that is made anew is seen from its start.
func (l *writeLog) add(paths []string) {
	if l == nil {
		return
	}
	const events = unix.IN_OPEN | unix.IN_MODIFY | unix.IN_CLOSE | unix.IN_MOVE | unix.IN_DELETE | unix.IN_EXCL_UNLINK
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		watch, err := unix.InotifyAddWatch(l.fd, filepath.Dir(path), events)
		if err != nil {
			continue // the other ways to find a writer remain
		}
		l.folders[int32(watch)] = filepath.Dir(path)
		if _, followed := l.files[path]; !followed {
			l.files[path] = fileClosed
		}
	}
}

func (l *writeLog) remove(path string) {
	if l != nil {
		delete(l.files, path)
	}
}

func (l *writeLog) isBeingWritten(path string) bool {
	l.catchUp()
	return l != nil && l.files[path] == fileWritten
}

// catchUp takes in the events that the kernel has queued.
func (l *writeLog) catchUp() {
	for l != nil {
		n, err := unix.Read(l.fd, l.events)
		if err != nil {
			return // there are no more
		}
		for rest := l.events[:n]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, _ := binary.Decode(rest, binary.NativeEndian, &event) // a read returns whole events
			name := bytes.TrimRight(rest[size:][:event.Len], "\x00")
			l.record(filepath.Join(l.folders[event.Wd], string(name)), event.Mask)
			rest = rest[size+int(event.Len):]
		}
	}
}

func (l *writeLog) record(path string, event uint32) {
	state, followed := l.files[path]
	switch {
	case event&unix.IN_Q_OVERFLOW != 0: // a close may have been lost, and must not be awaited for ever
		for path := range l.files {
			l.files[path] = fileClosed
		}
	case !followed:
	case event&unix.IN_OPEN != 0:
		l.files[path] = max(state, fileOpened)
	case event&unix.IN_MODIFY != 0:
		// A change by path, as of the file's time, opens nothing and so has no close.
		if state == fileOpened {
			l.files[path] = fileWritten
		}
	case event&unix.IN_CLOSE_NOWRITE != 0 && state == fileWritten: // only a reader has left
	default:
		l.files[path] = fileClosed
	}
}
