package host

import "io/fs"

// ownerOf takes every file to be the administrator's, as Windows has no user IDs.
func ownerOf(fs.FileInfo) int { return 0 }

// otherWriters knows of none, as Windows gives every folder the same mode.
func otherWriters(fs.FileInfo) string { return "" }
