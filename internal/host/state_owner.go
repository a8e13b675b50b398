package host

import (
	"fmt"
	"os"
)

// checkOwner keeps root from running, with its own rights, the jobs that another
// user has stored. The database's mode keeps everyone else out.
func (f folder) checkOwner() error {
	if owner, ok := f.otherOwner(); ok {
		return fmt.Errorf("%s belongs to user %d, whose jobs would run as root: start belfry as that user, or chown the state", f, owner)
	}
	return nil
}

// otherOwner returns the database's owner, if this process is root and that is another user.
func (f folder) otherOwner() (owner int, ok bool) {
	info, err := os.Stat(f.path(databaseFile))
	if err != nil || os.Geteuid() != 0 {
		return 0, false
	}
	return ownerOf(info), ownerOf(info) != 0
}

// giveToOwner hands files that root has made for another user's state to that user.
func (f folder) giveToOwner(paths ...string) {
	owner, ok := f.otherOwner()
	if !ok {
		return
	}
	for _, path := range paths {
		_ = os.Lchown(path, owner, -1) // some file systems have no owners
	}
}
