package host

import (
	"fmt"
	"os"
	"slices"
)

// checkOwner keeps root from running, with its own rights, the jobs that another
// user has stored. The database's mode keeps everyone else out.
func (f folder) checkOwner() error {
	if owner, ok := f.otherOwner(); ok {
		return fmt.Errorf("%s belongs to user %d, whose jobs would run as root: start belfry as that user, or chown the state", f, owner)
	}
	return nil
}

// checkNothingPlanted refuses a folder that others can write to, if one of the state's
// files is theirs. SQLite would take the jobs in a stranger's write-ahead log for its own.
func (f folder) checkNothingPlanted() error {
	dir, err := os.Stat(string(f))
	if err != nil || dir.Mode()&0o022 == 0 {
		return err
	}
	names, err := f.names()
	owner, _ := f.otherOwner()
	trusted := []int{0, os.Geteuid(), owner}
	for _, name := range slices.DeleteFunc(names, isForeignName) {
		info, err := os.Lstat(f.path(name))
		if err == nil && !slices.Contains(trusted, ownerOf(info)) {
			return fmt.Errorf("%s belongs to user %d, and so could hold planted jobs: delete it or, if you trust it, chown it", f.path(name), ownerOf(info))
		}
	}
	return err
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
