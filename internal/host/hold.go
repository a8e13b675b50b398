package host

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/internal/idle"
	"github.com/belfry-scheduler/belfry/internal/socket"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// onRealClock is off in tests, as a goroutine that waits for the kernel stops a fake clock.
var onRealClock = true

// A hold is a scheduler's possession of a state folder: its locks and its socket.
// All three are files, so it makes them again if someone deletes them.
type hold struct {
	folder folder
	holder Holder
	logger *slog.Logger

	claim, database *flock.Flock
	server          *socket.Server

	stopRepairs context.CancelFunc
	repairing   sync.WaitGroup
}

// takeHold binds the socket before it waits for the database, so that new
// commands queue at the socket rather than compete for the lock.
func takeHold(ctx context.Context, f folder, config Config) (*hold, error) {
	if err := f.checkOwner(); err != nil {
		return nil, err
	}
	if err := f.prepare(); err != nil {
		return nil, err
	}
	claim, server, err := claimAndListen(ctx, f, config)
	if err != nil {
		return nil, err
	}
	if onRealClock {
		server.Accept()
	}
	h := &hold{
		folder: f, holder: config.Holder, logger: config.Logger,
		claim: claim, database: flock.New(f.path(databaseLock)), server: server, stopRepairs: func() {},
	}
	if err := h.awaitDatabase(ctx); err != nil {
		h.release()
		return nil, err
	}
	return h, nil
}

// claimAndListen lets go of the claim again while the socket is alive. That is a
// scheduler's which is restarting, and has no lock for the moment.
func claimAndListen(ctx context.Context, f folder, config Config) (*flock.Flock, *socket.Server, error) {
	path := f.path(socketFile)
	for began := time.Now(); time.Since(began) < claimTimeout; time.Sleep(lockInterval) {
		claim, err := f.claim(ctx)
		if err != nil {
			return nil, nil, err
		}
		var server *socket.Server
		switch {
		case config.Handover != nil && config.Handover.Socket != nil:
			server, err = socket.Resume(config.Handover.Socket, path, config.Logger)
		case !socket.NewClient(path, true).Listening(ctx):
			server, err = socket.Open(path, config.Logger)
		}
		if server != nil {
			return claim, server, nil
		}
		claim.Close()
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("%w %s", ErrHeld, f)
}

func (h *hold) awaitDatabase(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, socket.BusyLimit, h.folder.keptByCommand())
	defer cancel()
	_, err := h.database.TryLockContext(ctx, lockInterval)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (f folder) keptByCommand() error {
	return fmt.Errorf("another belfry command has kept %s to itself for %s: it may be suspended", f, timetext.Brief(socket.BusyLimit))
}

// serve lets commands attach, and keeps them able to.
func (h *hold) serve(scheduler Scheduler, info func() Info) {
	h.server.Serve(scheduler, info)

	// A journal that has made its deleted folder again ends its fault.
	faultChanged := make(chan struct{}, 1)
	scheduler.Listen(core.Listener{Event: func(e event.Event) {
		if e.Kind == event.Fault && len(faultChanged) == 0 {
			faultChanged <- struct{}{}
		}
	}})
	ctx, cancel := context.WithCancel(context.Background())
	h.stopRepairs = cancel
	h.repairing.Go(func() {
		for {
			select {
			case <-idle.After():
			case <-faultChanged:
			case <-ctx.Done():
				return
			}
			h.repair(ctx, scheduler)
		}
	})
}

// repair makes again what has been deleted. What fails is tried again next time.
func (h *hold) repair(ctx context.Context, scheduler core.Viewer) {
	if !inPlace(h.claim) {
		// While the journal fails, the folder may hold another state, which is not ours to claim.
		snapshot, _ := scheduler.Snapshot(ctx, core.View{}) // a status alone cannot fail
		if snapshot.Status.Fault != "" {
			return
		}
		relock(ctx, h.claim)
		if !h.claim.Locked() {
			return
		}
		_ = h.folder.setHolder(h.holder) // only a console's prompt depends on it
	}
	if !inPlace(h.database) {
		relock(ctx, h.database)
	}
	if h.server.Reachable() {
		return
	}
	if err := h.server.Rebind(); err != nil {
		h.logger.Debug("cannot make the socket again", "error", err)
		return
	}
	h.logger.Warn("the socket was deleted, and has been made again", "state", string(h.folder))
}

// inPlace reports whether lock is held on the file that is now at its path.
func inPlace(lock *flock.Flock) bool {
	locked, err := lock.Stat()
	if err != nil || !lock.Locked() {
		return false
	}
	present, err := os.Stat(lock.Path())
	return err == nil && os.SameFile(locked, present)
}

// relock moves lock to the file that is now at its path, unless another process
// keeps that. A command that has just made the file soon lets go of it.
func relock(ctx context.Context, lock *flock.Flock) {
	lock.Close()
	limited, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	_, _ = lock.TryLockContext(limited, lockInterval) // an error leaves it unlocked too
}

func (h *hold) release() {
	h.stopRepairs()
	h.repairing.Wait()
	h.server.Close()
	h.unlock()
}

// handOver stops answering, and returns the socket, at which commands now wait.
func (h *hold) handOver() (*os.File, error) {
	h.stopRepairs()
	h.repairing.Wait()
	return h.server.HandOver()
}

func (h *hold) unlock() {
	h.database.Close()
	h.claim.Close()
}
