package host

import (
	"os"
	"path/filepath"
)

// checkOwner returns an error if a stranger may have put f in the place of the file that
// was loaded, or into a folder of job files. A state remembers a path for good, and in a
// folder such as /tmp anyone can take a name that is free, and so run commands as the scheduler.
func (f *file) checkOwner() error {
	owner := f.watched.owner()
	switch {
	case f.isRequired(), owner == f.Owner, owner == 0, owner == os.Geteuid():
		return nil
	case f.folder != nil && f.folder.owners[owner], !isBelowPublicFolder(f.Path):
		return nil
	case !f.known:
		return problem(f.Path, "it belongs to user %d, below a folder that anyone can write to; if you trust it, give it to the scheduler's user", owner)
	}
	return problem(f.Path, "it now belongs to user %d, below a folder that anyone can write to; if you trust it, give it back to user %d", owner, f.Owner)
}

func isBelowPublicFolder(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(filepath.Dir(path)); err == nil && info.Mode()&0o002 != 0 {
			return true
		}
	}
	return false
}

// owner returns who owns the file as last read, or root if there was none.
func (w *watched) owner() int {
	if w.read[0] == nil {
		return 0
	}
	return ownerOf(w.read[0])
}
