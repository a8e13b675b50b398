package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/remote"
	"github.com/belfry-scheduler/belfry/internal/socket"
)

var (
	// ErrNoState is returned by [Connect] where nothing has been stored yet.
	ErrNoState = errors.New("there is no state")
	// ErrNoScheduler is returned by a connection that needs a running scheduler.
	ErrNoScheduler = socket.ErrNoScheduler
)

// Info says who holds a state. Holder is empty if no scheduler is running.
type Info = socket.Info

// A Conn is a way to a state, wherever its scheduler is.
type Conn interface {
	core.Control
	Info(ctx context.Context) (Info, error)
	Close() error
}

// Access says what a connection may do.
type Access struct {
	ReadOnly bool
	// Create stores an empty state if there is none.
	Create bool
	// LiveOnly fails with [ErrNoScheduler] rather than open the stored state.
	LiveOnly bool
	// Waiting, if set, is called when the state has been out of reach for a while.
	Waiting func()
}

// Connect returns a connection to state. For a folder, each call goes to the
// scheduler that holds it at that moment, waiting for one that is starting or
// stopping, or else to the stored state.
func Connect(ctx context.Context, state State, access Access) (Conn, error) {
	switch {
	case state.IsCluster():
		return connectCluster(ctx, state, access)
	case state == Memory:
		return nil, fmt.Errorf("%w to reach in another process's memory: give the scheduler a folder as its --state", ErrNoState)
	}
	f := folder(state)
	l := &link{folder: f, access: access, client: socket.NewClient(f.path(socketFile), access.ReadOnly), lock: flock.New(f.path(databaseLock))}
	conn := folderConn{remote.NewClient(l), l}
	if _, err := conn.Info(ctx); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

type folderConn struct {
	core.Control
	link *link
}

func (c folderConn) Info(ctx context.Context) (info Info, err error) {
	err = c.link.reach(ctx,
		func() (err error) { info, err = c.link.client.Info(ctx); return err },
		func(stored *core.Scheduler) (err error) { info, err = storedInfo(stored); return err })
	return info, err
}

func (c folderConn) Close() error {
	c.link.client.Close()
	return c.link.release()
}

const (
	// linger is how long the stored state stays open after a call. A command that
	// then waits, for an answer or for its reader, holds up no scheduler.
	linger = 250 * time.Millisecond
	// quietWait is how long a call waits before it says so.
	quietWait = 2 * time.Second
)

// A link is the [remote.Transport] to a state folder.
type link struct {
	folder folder
	access Access
	client *socket.Client

	mu     sync.Mutex
	lock   *flock.Flock
	stored *core.Scheduler // set while this process has the database open; never started
	idle   *time.Timer
}

func (l *link) Call(ctx context.Context, method string, request []byte) (response []byte, err error) {
	live := func() (err error) {
		if response, err = l.client.Call(ctx, method, request); err != nil {
			return err
		}
		if errors.Is(remote.Refused(response), core.ErrStopped) {
			return ErrNoScheduler
		}
		return nil
	}
	err = l.reach(ctx, live, func(stored *core.Scheduler) error {
		control := core.Control(stored)
		if l.access.ReadOnly {
			control = remote.ReadOnly(stored)
		}
		response = remote.Serve(ctx, control, method, request)
		return nil
	})
	return response, err
}

func (l *link) Events(ctx context.Context) iter.Seq2[event.Batch, error] { return l.client.Events(ctx) }

// reach carries out one of two ways to do the same thing: live, which fails with
// ErrNoScheduler if it has done nothing, or offline.
func (l *link) reach(ctx context.Context, live func() error, offline func(*core.Scheduler) error) error {
	if l.access.LiveOnly {
		return live()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stored != nil && l.client.Listening(ctx) { // it is waiting for the database
		if err := l.releaseLocked(); err != nil {
			return err
		}
	}
	if l.stored == nil {
		if done, err := l.await(ctx, live); done || err != nil {
			return err
		}
		stored, err := l.folder.load(ctx, core.Options{Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return errors.Join(err, l.lock.Unlock())
		}
		l.stored = stored
		l.idle = time.AfterFunc(linger, func() { _ = l.release() }) // each change was durable when it returned
	}
	l.idle.Stop()
	defer l.idle.Reset(linger)
	return offline(l.stored)
}

// await returns once live is done, or else with the database's lock.
func (l *link) await(ctx context.Context, live func() error) (done bool, _ error) {
	if l.access.Waiting != nil {
		defer time.AfterFunc(quietWait, l.access.Waiting).Stop()
	}
	for began := time.Now(); ; {
		if err := live(); !errors.Is(err, ErrNoScheduler) {
			return true, err
		} else if errors.Is(err, fs.ErrPermission) {
			return false, l.folder.denied()
		}
		if locked, err := l.tryLock(); locked || err != nil {
			return false, err
		}
		select {
		case <-time.After(min(lockInterval+time.Since(began)/20, linger)):
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}
}

func (l *link) tryLock() (bool, error) {
	switch exists, err := l.folder.exists(); {
	case err != nil:
		return false, err
	case !exists && !l.access.Create:
		return false, fmt.Errorf("%w at %s", ErrNoState, l.folder)
	case !exists:
		if err := l.folder.prepare(); err != nil {
			return false, err
		}
	}
	return l.lock.TryLock()
}

// release closes the stored state, if it is open.
func (l *link) release() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.releaseLocked()
}

func (l *link) releaseLocked() error {
	if l.stored == nil {
		return nil
	}
	l.idle.Stop()
	err := l.stored.Shutdown(context.Background())
	l.stored = nil
	return errors.Join(err, l.lock.Unlock())
}
