//go:build unix

package host

import (
	"io/fs"
	"syscall"
)

// ownerOf returns the ID of the user who owns a file.
func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
