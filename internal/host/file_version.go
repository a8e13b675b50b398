package host

import (
	"io/fs"
	"os"
	"slices"
	"time"
)

// stillTime is how long a changed file must stay the same before it is read,
// since the first half of a file often parses.
const stillTime = 600 * time.Millisecond

// A version is how some paths looked at one moment: nil where there was nothing.
// It follows links and compares identities, so it sees a rename or a link swap.
type version []fs.FileInfo

func versionOf(paths []string) version {
	v := make(version, len(paths))
	for i, path := range paths {
		v[i], _ = os.Stat(path) // reading the file will name the error
	}
	return v
}

func (v version) equal(other version) bool {
	return slices.EqualFunc(v, other, func(a, b fs.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
	})
}

// modified returns the latest modification time of the paths.
func (v version) modified() (latest time.Time) {
	for _, info := range v {
		if info != nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// watched is what is known of the changes to one file and its includes.
type watched struct {
	paths     []string // the file, then its includes
	read      version  // as last read; nil if it is to be read whatever it is
	seen      version  // as last polled
	seenSince time.Time
	retryAt   time.Time
	loaded    bool // by this process
}

// begin notes the first version. With none to compare it to, it takes the files to
// have been still since their modification time.
func (w *watched) begin(r record, now time.Time) {
	w.paths = r.paths()
	w.seen, w.seenSince = versionOf(w.paths), now
	modified := w.seen.modified()
	if modified.Before(now) {
		w.seenSince = modified
	}
}

// isStill looks again, and reports whether nothing has changed for stillTime.
func (w *watched) isStill(now time.Time) bool {
	v := versionOf(w.paths)
	if !v.equal(w.seen) {
		w.seen, w.seenSince = v, now
	}
	return now.Sub(w.seenSince) >= stillTime
}

// noteReading notes the version that is about to be read.
func (w *watched) noteReading(r record) {
	w.paths = r.paths()
	w.read = versionOf(w.paths)
	w.seen = w.read
}

// follow starts to watch the includes that the file was found to have.
func (w *watched) follow(r record) {
	if !slices.Equal(w.paths[1:], r.Includes) {
		w.paths = append(w.paths[:1], r.Includes...)
		w.read = append(w.read[:1:1], versionOf(r.Includes)...)
	}
}

func (w *watched) changedSinceRead() bool { return !w.read.equal(versionOf(w.paths)) }

// isSpecial reports whether the file is a pipe, a device or a folder. Reading one may block for ever.
func (w *watched) isSpecial() bool { return w.read[0] != nil && !w.read[0].Mode().IsRegular() }
