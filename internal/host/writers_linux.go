package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// A writerSearch finds who has the files of one load open for writing.
//
// No one way tells in every case. A lease is exact, but only for the file's owner
// or root, on a local disk. /proc names the writer, but shows only our own user's
// processes. The log sees every local writer, but only while it is kept.
type writerSearch struct {
	log         *writeLog
	descriptors func() map[string][]string // /proc is read once, however many files there are
}

func newWriterSearch(log *writeLog) *writerSearch {
	return &writerSearch{log: log, descriptors: sync.OnceValue(descriptorsByTarget)}
}

// of says who has a file open for writing, or returns "" if nobody is known to.
func (s *writerSearch) of(path string) string {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "" // reading the file will name the error
	}
	open, certain := askByLease(path)
	if certain && !open {
		return ""
	}
	process := writerAmong(s.descriptors()[path])
	if process != "" {
		return process
	}
	if open || s.log.isBeingWritten(path) {
		return "another program"
	}
	return ""
}

// askByLease takes a read lease and gives it back at once. The kernel refuses one
// while the file is open for writing.
func askByLease(path string) (open, certain bool) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false, false
	}
	defer unix.Close(fd)
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		// Closing is not enough: a command that is just starting may share the descriptor.
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
		return false, true
	}
	refused := errors.Is(err, unix.EAGAIN) && !isOnNetwork(fd)
	return refused, refused
}

// isOnNetwork picks the file systems that also refuse a lease for reasons of their own.
func isOnNetwork(fd int) bool {
	var fs unix.Statfs_t
	if err := unix.Fstatfs(fd, &fs); err != nil {
		return true
	}
	kind := uint32(fs.Type)
	return kind == unix.NFS_SUPER_MAGIC || kind == unix.CIFS_SUPER_MAGIC || kind == unix.SMB2_SUPER_MAGIC
}

// descriptorsByTarget returns the links in /proc to each file that is open.
func descriptorsByTarget() map[string][]string {
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is valid
	byTarget := map[string][]string{}
	for _, link := range links {
		target, _ := os.Readlink(link) // it may just have been closed
		byTarget[target] = append(byTarget[target], link)
	}
	return byTarget
}

// writerAmong names the process of the first descriptor that is open for writing, or returns "".
func writerAmong(descriptors []string) string {
	for _, link := range descriptors {
		// The link's own mode says how the file was opened.
		info, err := os.Lstat(link)
		if err == nil && info.Mode()&0o200 != 0 {
			process := filepath.Dir(filepath.Dir(link))
			name, _ := os.ReadFile(filepath.Join(process, "comm")) // it may just have ended
			return fmt.Sprintf("process %s (%q)", filepath.Base(process), strings.TrimSpace(string(name)))
		}
	}
	return ""
}
