//go:build unix

package host

import (
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// ownerOf returns the ID of the user who owns a file.
func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// otherWriters says who else can write to a folder and should not, or returns "".
// The group may where it is named after the user, and so has no other member, and
// where the folder is not ours: that is how a container is given its volume.
func otherWriters(dir fs.FileInfo) string {
	switch {
	case dir.Mode()&0o002 != 0:
		return "anyone"
	case dir.Mode()&0o020 == 0 || ownerOf(dir) != os.Geteuid():
		return ""
	}
	id := strconv.Itoa(int(dir.Sys().(*syscall.Stat_t).Gid))
	group, groupErr := user.LookupGroupId(id)
	current, userErr := user.Current()
	if groupErr == nil && userErr == nil && group.Name == current.Username {
		return ""
	}
	return "group " + id
}
