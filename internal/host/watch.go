package host

import (
	"context"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/internal/idle"
)

const (
	pollInterval = 200 * time.Millisecond
	// startTimeout is how long a start waits for a file that keeps changing.
	startTimeout = 5 * time.Second
	// retryInterval spaces new tries of a file that does not load. The cause may
	// lie elsewhere: in another file, a job added by hand, a full disk.
	retryInterval = 2 * time.Second
	// retryFactor lengthens that wait to this many times what the last try took, so
	// that a huge broken file does not keep a core busy.
	retryFactor = 100
)

// due reports whether f should be read now.
func (f *file) due(now time.Time) bool {
	w := &f.watched
	return w.isStill(now) && (!w.seen.equal(w.read) || f.failure != "" && !now.Before(w.retryAt))
}

// awaitStill returns the files to read at a start. A known file that keeps
// changing is left on its last good schedule until it stops.
func (s *fileSet) awaitStill(ctx context.Context) ([]*file, error) {
	began := time.Now()
	for _, f := range s.files {
		f.watched.begin(f.record, began)
	}
	toRead := slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.isFolderFailing() || s.resuming && f.known })
	for {
		now := time.Now()
		ready := slices.DeleteFunc(slices.Clone(toRead), func(f *file) bool { return f.known && !f.watched.isStill(now) })
		if len(ready) == len(toRead) || now.Sub(began) >= startTimeout {
			return ready, nil
		}
		select {
		case <-time.After(pollInterval / 4):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *fileSet) requestReload() {
	select {
	case s.reloads <- struct{}{}:
	default: // one is pending
	}
}

// watch reloads files until ctx is done.
func (s *fileSet) watch(ctx context.Context) {
	if len(s.files)+len(s.folders) == 0 {
		return
	}
	stop := s.logWrites()
	defer stop()
	var signal *changeSignal
	if onRealClock {
		signal = openChangeSignal()
	}
	defer signal.close()
	for ctx.Err() == nil {
		// The paths are followed before they are looked at, so no change falls between.
		followed := s.isSettled() && signal.follow(s.watchedPaths())
		s.reload(ctx, false)
		poll := !followed || !s.isSettled()
		if !poll {
			poll = s.pause(ctx, idle.After(), signal.changed) // a network's file system signals nothing
		}
		if poll { // also after a signal, as a busy folder sends them without end
			s.pause(ctx, time.After(pollInterval), nil)
		}
	}
}

// pause waits for the end or for a change, and reports the latter. A request to reload ends it too.
func (s *fileSet) pause(ctx context.Context, end <-chan time.Time, changed <-chan struct{}) (signalled bool) {
	select {
	case <-end:
	case <-changed:
		return true
	case <-s.reloads:
		s.reload(ctx, true)
	case <-ctx.Done():
	}
	return false
}

// isSettled reports whether every file had loaded as it was when last polled.
func (s *fileSet) isSettled() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending := func(f *file) bool { return f.failure != "" || !f.watched.seen.equal(f.watched.read) }
	return !slices.ContainsFunc(s.files, pending)
}

func (s *fileSet) watchedPaths() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.files {
		paths = append(paths, f.watched.paths...)
	}
	for _, d := range s.folders {
		paths = append(paths, d.placeholder().Path)
	}
	return paths
}

// logWrites starts to follow who writes to the files.
func (s *fileSet) logWrites() (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes = openWriteLog()
	for _, f := range s.files {
		s.writes.add(f.paths())
	}
	return s.writes.close
}

// reload loads the files that are due. With all, each is due as soon as it is still.
func (s *fileSet) reload(ctx context.Context, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writes.catchUp()
	now := time.Now()
	s.listFolders(now)
	s.reportFolders()
	var due, failing []*file
	for _, f := range s.files {
		if all {
			f.watched.read = nil
		}
		switch {
		case f.isFolderFailing():
		case f.due(now):
			due = append(due, f)
		case f.failure != "" && !f.watched.changedSinceRead():
			failing = append(failing, f)
		}
	}
	if len(due) == 0 {
		return
	}
	// A failing file may wait for just this change, as when a job moves between two.
	due = append(due, failing...)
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
		f.watched.retryAt = time.Now().Add(max(retryInterval, retryFactor*time.Since(began)))
	}
}
