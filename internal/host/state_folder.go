package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
)

// What a state folder holds, besides the files of the database's journal. That
// has a lock of its own, which refuses a second holder. The two locks here tell
// belfry's processes who that is: they wait for a command, but not for a scheduler.
const (
	filePrefix    = "belfry."
	databaseFile  = filePrefix + "db"
	databaseLock  = filePrefix + "turn" // held by the belfry process whose turn it is to open the database
	schedulerLock = filePrefix + "lock" // held by a scheduler for life; it owns the socket
	partialCopy   = databaseFile + ".partial"
	socketFile    = filePrefix + "sock"
	holderFile    = filePrefix + "holder" // names the latest scheduler's Holder
)

const (
	lockInterval = 10 * time.Millisecond
	// claimTimeout is how long to wait for a lock whose holder may just have been killed.
	claimTimeout = time.Second
)

// ErrHeld is returned by [Open] for a state that has a scheduler.
var ErrHeld = errors.New("another scheduler holds the state")

// A folder is a [State] on this machine's disk.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// exists reports whether a schedule has been stored in f.
func (f folder) exists() (bool, error) {
	_, err := os.Stat(f.path(databaseFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, f.checkNoPartialCopy()
	case errors.Is(err, fs.ErrPermission):
		return false, f.denied()
	case errors.Is(err, syscall.ENOTDIR):
		return false, fmt.Errorf("%s is not a folder, so it cannot be a state", f)
	default:
		return err == nil, err
	}
}

// checkNoPartialCopy keeps a copy that was cut short from passing for an empty state.
func (f folder) checkNoPartialCopy() error {
	if _, err := os.Stat(f.path(partialCopy)); err == nil {
		return fmt.Errorf("the copy to %s is not finished: wait for it or, if it was killed, delete the folder and copy again", f)
	}
	return nil
}

func (f folder) denied() error {
	return fmt.Errorf("%s: %w; is it another user's state?", f, fs.ErrPermission)
}

// prepare creates f and makes it owner-only. A folder that also holds other
// things keeps its mode, as others may rely on it; belfry's files are private anyway.
func (f folder) prepare() error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return fmt.Errorf("create the state folder: %w", err)
	}
	info, err := os.Stat(string(f))
	if err != nil || info.Mode().Perm() == 0o700 {
		return err
	}
	names, err := f.names()
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(names, isForeignName) {
		if err := os.Chmod(string(f), 0o700); err == nil {
			return nil
		}
	}
	who := otherWriters(info)
	if who != "" {
		return fmt.Errorf("%s can write to %s, and so could plant jobs there: take that right away, or give the state a folder of its own, such as %s",
			who, f, f.path("belfry"))
	}
	return nil
}

// names lists f, but for what the root of a new file system has.
func (f folder) names() (names []string, _ error) {
	entries, err := os.ReadDir(string(f))
	for _, entry := range entries {
		if entry.Name() != "lost+found" {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func isForeignName(name string) bool { return !strings.HasPrefix(name, filePrefix) }

// claim makes this process the folder's one scheduler, until the lock is closed.
func (f folder) claim(ctx context.Context) (*flock.Flock, error) {
	limited, cancel := context.WithTimeoutCause(ctx, claimTimeout, fmt.Errorf("%w %s", ErrHeld, f))
	defer cancel()
	lock := flock.New(f.path(schedulerLock))
	_, err := lock.TryLockContext(limited, lockInterval)
	if err == nil {
		return lock, nil
	}
	if limited.Err() != nil {
		return nil, context.Cause(limited)
	}
	return nil, err
}

// load reads the stored schedule. The caller has locked databaseLock.
func (f folder) load(ctx context.Context, opts core.Options) (*core.Scheduler, error) {
	f.giveToOwner(f.path(databaseLock))
	if err := f.checkNothingPlanted(); err != nil {
		return nil, err
	}
	journal, err := f.openJournal(ctx)
	if err != nil {
		return nil, err
	}
	opts.AcceptAll = true
	scheduler, err := core.Open(ctx, journal, opts)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", f.path(databaseFile), err)
	}
	return scheduler, nil
}

// openJournal fails with [ErrHeld] if a program that takes no turns has the database.
func (f folder) openJournal(ctx context.Context) (*sqlite.Journal, error) {
	for began := time.Now(); ctx.Err() == nil; time.Sleep(lockInterval) {
		journal, err := sqlite.Open(ctx, f.path(databaseFile))
		if !errors.Is(err, sqlite.ErrHeld) {
			return journal, err
		}
		if time.Since(began) > claimTimeout {
			return nil, fmt.Errorf("%w %s: a program has %s open and takes no commands; stop it, or go through that program", ErrHeld, f, databaseFile)
		}
	}
	return nil, ctx.Err()
}

func (f folder) lastHolder() Holder {
	text, _ := os.ReadFile(f.path(holderFile)) // with no file, nobody has held it
	return Holder(text)
}

func (f folder) setHolder(h Holder) error {
	if f.lastHolder() == h { // so that a full disk does not prevent a restart
		return nil
	}
	return os.WriteFile(f.path(holderFile), []byte(h), 0o600)
}
