package host

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"
)

const (
	pollInterval = 200 * time.Millisecond
	// stillTime is how long a changed file must stay the same before it is read,
	// since the first half of a file often parses.
	stillTime = 600 * time.Millisecond
	// retryInterval spaces new tries of a file that does not load. The cause may
	// lie elsewhere: in another file, a job added by hand, a full disk.
	retryInterval = 2 * time.Second
	// retryShare makes the wait that many times as long as the last try took, if
	// that is longer, so that a huge broken file does not hog a core.
	retryShare = 100
)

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

// watched is what is known of the changes to one file and its includes.
type watched struct {
	paths     []string // the file, then its includes
	read      version  // as last read
	seen      version  // as last polled
	seenSince time.Time
	retryAt   time.Time
	loaded    bool // by this process
}

// mark notes the version that is about to be read.
func (w *watched) mark(r record) {
	w.paths = append([]string{r.Path}, r.Includes...)
	w.read = versionOf(w.paths)
	w.seen = w.read
}

// follow starts to watch the includes that a reading turned up.
func (w *watched) follow(r record) {
	if !slices.Equal(w.paths[1:], r.Includes) {
		w.paths = append(w.paths[:1], r.Includes...)
		w.read = append(w.read[:1:1], versionOf(r.Includes)...)
	}
}

func (w *watched) changedSinceMark() bool { return !w.read.equal(versionOf(w.paths)) }

// isSpecial reports a pipe, a device or a folder, some of which block a reader for ever.
func (w *watched) isSpecial() bool { return w.read[0] != nil && !w.read[0].Mode().IsRegular() }

// due reports whether f should be read now.
func (f *file) due(now time.Time) bool {
	w := &f.watched
	if v := versionOf(w.paths); !v.equal(w.seen) {
		w.seen, w.seenSince = v, now
	}
	if now.Sub(w.seenSince) < stillTime {
		return false
	}
	return !w.seen.equal(w.read) || f.failure != "" && !now.Before(w.retryAt)
}

func (s *fileSet) requestReload() {
	select {
	case s.reloads <- struct{}{}:
	default: // one is pending
	}
}

// watch reloads files until ctx is done.
func (s *fileSet) watch(ctx context.Context) {
	if len(s.files) == 0 {
		return
	}
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			now := time.Now()
			s.reload(ctx, func(f *file) bool { return f.due(now) })
		case <-s.reloads:
			s.reload(ctx, func(*file) bool { return true })
		case <-ctx.Done():
			return
		}
	}
}

// reload loads the files that pick chooses.
func (s *fileSet) reload(ctx context.Context, pick func(*file) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	due := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return !pick(f) })
	if len(due) == 0 {
		return
	}
	// A failing file may wait for just this change, as when a job moves between two.
	for _, f := range s.files {
		if f.failure != "" && !slices.Contains(due, f) && !f.watched.changedSinceMark() {
			due = append(due, f)
		}
	}
	began := time.Now()
	err := s.load(ctx, due, nil)
	if err == nil {
		err = s.resize(ctx)
	}
	if err != nil && ctx.Err() == nil {
		for _, f := range due {
			s.reportFailure(f, err)
		}
	}
	for _, f := range due {
		f.watched.retryAt = time.Now().Add(max(retryInterval, retryShare*time.Since(began)))
	}
}
