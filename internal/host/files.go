package host

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

// FileKey is the log attribute that names a job file as it is loaded or left out.
const FileKey = "file"

// A Target is the part of a scheduler that job files are loaded into.
type Target interface {
	core.Control
	Note(name string) string
	SetNotice(id, text string)
}

// A file is a member of a [fileSet].
type file struct {
	record
	known   bool   // it has a last good schedule to fall back on
	failure string // why it does not load, if it does not
	watched watched

	folder *jobFolder // nil for a file that was named by itself
	gone   bool       // its folder no longer lists it
}

// isRequired reports whether a start depends on f: it was named, and has nothing to fall back on.
func (f *file) isRequired() bool { return !f.known && f.folder == nil }

// A fileSet is the job files of a host.
type fileSet struct {
	logger    *slog.Logger
	override  *int // the number of workers, whatever the files say
	reloads   chan struct{}
	given     []FileSpec // files and folders; nil leaves them to the state's memory
	inCluster bool
	resuming  bool // in a restart, whose known files are read once firing has begun
	leftOut   []string
	// remembered is the state's list of files. It can be read while a reload holds mu.
	remembered atomic.Pointer[[]record]

	mu      sync.Mutex
	target  Target
	files   []*file
	folders []*jobFolder
	ahead   *readAhead // nil after the first load
	writes  *writeLog  // nil unless the files are being watched
	workers int        // the size last asked for, which an operator may have changed since
}

func newFileSet(config Config) *fileSet {
	return &fileSet{
		logger: config.Logger, override: config.Workers, reloads: make(chan struct{}, 1),
		given: config.Files, inCluster: config.State.IsCluster(), resuming: config.Handover != nil,
	}
}

// readAhead starts to read the given files, unless they have been read or are to wait.
func (s *fileSet) readAhead() {
	if s.ahead == nil && !s.resuming {
		s.ahead = startReading(s.given, s.inCluster)
	}
}

// open loads the files into target, and stops the jobs of remembered files that
// are no longer among them.
func (s *fileSet) open(ctx context.Context, target Target) error {
	s.target = target
	defer func() { s.ahead = nil }()
	remembered, err := parseRecords(target.Note(filesNote))
	if err != nil {
		return err
	}
	s.remembered.Store(&remembered)
	dropped := s.arrange(remembered)
	ready, err := s.awaitStill(ctx)
	if err != nil {
		return err
	}
	if len(ready)+len(dropped) > 0 {
		if err := s.load(ctx, ready, dropped); err != nil {
			return err
		}
	}
	// A folder is remembered even if none of its files has loaded, and a node must
	// tell its cluster that it still has its files.
	if len(s.folders) > 0 || s.resuming && s.inCluster {
		if err := s.commit(ctx, core.Change{}, nil); err != nil {
			return err
		}
	}
	s.reportFolders()
	return s.resize(ctx)
}

// commit applies change, and in the same commit stores the records of the known
// files, as revised. A file that is revised to nil is known no longer.
func (s *fileSet) commit(ctx context.Context, change core.Change, revised map[*file]*record) error {
	records, filled := []record{}, map[*jobFolder]bool{}
	for _, f := range s.files {
		r, isRevised := revised[f]
		if !isRevised && f.known {
			r = &f.record
		}
		if r != nil {
			records, filled[f.folder] = append(records, *r), true
		}
	}
	for _, d := range s.folders {
		if !filled[d] {
			records = append(records, d.placeholder())
			change.Files = append(change.Files, d.placeholder().Path)
		}
	}
	change.Notes = map[string]string{filesNote: formatRecords(records)}
	if err := s.target.Apply(ctx, change); err != nil {
		return err
	}
	s.remembered.Store(&records)
	for f, r := range revised {
		f.known = r != nil
		if f.known {
			f.record = *r
		}
	}
	return nil
}

// resize gives the pool the size that is asked for, if that has changed.
func (s *fileSet) resize(ctx context.Context) error {
	n := PoolSize(*cmp.Or(s.override, workersOf(*s.remembered.Load()), new(pool.DefaultSize)))
	if n == s.workers {
		return nil
	}
	if err := s.target.Resize(ctx, n); err != nil {
		return err
	}
	s.workers = n
	return nil
}

// PoolSize turns a number of workers as people write it, where 0 is no limit, into core's.
func PoolSize(workers int) int {
	if workers == 0 {
		return core.Unlimited
	}
	return workers
}

func (s *fileSet) markRun(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	revised := map[*file]*record{}
	for _, f := range s.files {
		if f.known && !f.Run {
			revised[f] = new(f.record)
			revised[f].Run = true
		}
	}
	if len(revised) == 0 {
		return nil
	}
	return s.commit(ctx, core.Change{}, revised)
}

func (s *fileSet) newCrontabs() (paths []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.files {
		if !f.Run && jobfile.FormatOf(f.Path) == jobfile.Crontab {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

func (s *fileSet) paths() []string {
	paths := make([]string, len(s.files))
	for i, f := range s.files {
		paths[i] = f.Path
	}
	return paths
}
