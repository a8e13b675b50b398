package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/remote"
	"github.com/belfry-scheduler/belfry/internal/actor"
	"github.com/belfry-scheduler/belfry/internal/socket"
)

const (
	// idleTimeout is how long the stored state stays open after a call. A command that
	// then waits, for an answer or for its reader, holds up no scheduler.
	idleTimeout = 250 * time.Millisecond
	// waitNoticeDelay is how long a call waits before it says so.
	waitNoticeDelay = 2 * time.Second
)

// errStopping is a call's refusal by a scheduler that is about to let go of the state.
var errStopping = fmt.Errorf("%w", ErrNoScheduler)

// A folderTransport is the [remote.Transport] to a state folder. It takes each call
// to the folder's scheduler or, if there is none, to the stored state.
type folderTransport struct {
	folder folder
	access Access
	client *socket.Client

	mu     sync.Mutex
	lock   *flock.Flock
	stored *core.Scheduler // set while this process has the database open; never started
	idle   *time.Timer     // closes it
}

func newFolderTransport(f folder, access Access) *folderTransport {
	return &folderTransport{
		folder: f,
		access: access,
		client: socket.NewClient(f.path(socketFile), access.ReadOnly),
		lock:   flock.New(f.path(databaseLock)),
	}
}

func (t *folderTransport) Call(ctx context.Context, method string, request []byte) (response []byte, err error) {
	live := func() (err error) {
		response, err = t.client.Call(ctx, method, request)
		if err == nil && errors.Is(remote.Refused(response), core.ErrStopped) {
			return errStopping
		}
		return err
	}
	offline := func(stored *core.Scheduler) error {
		control := core.Control(stored)
		if t.access.ReadOnly {
			control = remote.ReadOnly(stored)
		}
		command := actor.Actor{User: actor.Of(ctx).User, Outside: true}
		response = remote.Serve(actor.With(ctx, command), control, method, request)
		return nil
	}
	err = t.do(ctx, live, offline)
	return response, err
}

func (t *folderTransport) Info(ctx context.Context) (info Info, err error) {
	live := func() (err error) {
		info, err = t.client.Info(ctx)
		return err
	}
	offline := func(stored *core.Scheduler) error {
		records, err := parseRecords(stored.Note(filesNote))
		info = infoOf(records)
		return err
	}
	err = t.do(ctx, live, offline)
	return info, err
}

// Events goes on through a restart, which counts as a lost event.
func (t *folderTransport) Events(ctx context.Context) iter.Seq2[event.Batch, error] {
	return func(yield func(event.Batch, error) bool) {
		missed := false
		err := t.throughRestart(ctx, func() error {
			for batch, err := range t.client.Events(ctx) {
				if err != nil {
					missed = true
					return err
				}
				if missed {
					batch.Lost++
					missed = false
				}
				if !yield(batch, nil) {
					break
				}
			}
			return nil
		})
		if err != nil {
			yield(event.Batch{}, err)
		}
	}
}

// throughRestart repeats live while its scheduler has dropped it and the socket lives on.
func (t *folderTransport) throughRestart(ctx context.Context, live func() error) error {
	for {
		err := live()
		dropped := errors.Is(err, ErrNoScheduler) && !errors.Is(err, errStopping)
		if !dropped || !t.client.Listening(ctx) {
			return err
		}
		time.Sleep(lockInterval)
	}
}

// do carries out one of two ways to do the same thing: live, which fails with
// ErrNoScheduler if it has done nothing, or else offline.
func (t *folderTransport) do(ctx context.Context, live func() error, offline func(*core.Scheduler) error) error {
	if t.access.LiveOnly {
		return t.throughRestart(ctx, live)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stored != nil && t.client.Listening(ctx) { // a new scheduler waits for the database
		if err := t.closeStored(); err != nil {
			return err
		}
	}
	if t.stored == nil {
		err := t.liveOrOpen(ctx, live)
		if t.stored == nil {
			return err
		}
	}
	t.idle.Stop()
	defer t.idle.Reset(idleTimeout)
	return offline(t.stored)
}

// liveOrOpen tries by turns to carry out live and to open the stored state, until
// one of them works or nothing has moved for too long.
func (t *folderTransport) liveOrOpen(ctx context.Context, live func() error) error {
	if t.access.Waiting != nil {
		stop := callAfter(waitNoticeDelay, t.access.Waiting)
		defer stop()
	}
	began := time.Now()
	wait := stallDetector{folder: t.folder}
	for {
		refusal := t.throughRestart(ctx, live)
		if !errors.Is(refusal, ErrNoScheduler) {
			return refusal
		}
		if errors.Is(refusal, fs.ErrPermission) {
			return t.folder.denied()
		}
		err := t.tryOpen(ctx)
		if err != nil || t.stored != nil {
			return err
		}
		if err := wait.check(errors.Is(refusal, errStopping)); err != nil {
			return err
		}
		select {
		case <-time.After(min(lockInterval+time.Since(began)/20, idleTimeout)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// callAfter is [time.AfterFunc], but stop also waits for a call that has begun.
func callAfter(d time.Duration, f func()) (stop func()) {
	done := make(chan struct{})
	timer := time.AfterFunc(d, func() {
		defer close(done)
		f()
	})
	return func() {
		if !timer.Stop() {
			<-done
		}
	}
}

// tryOpen opens the stored state, unless another belfry process has it.
func (t *folderTransport) tryOpen(ctx context.Context) error {
	if err := t.ensureState(); err != nil {
		return err
	}
	locked, err := t.lock.TryLock()
	if !locked {
		return err
	}
	_ = os.Chtimes(t.lock.Path(), time.Time{}, time.Now()) // shows those who wait that the queue moves

	stored, err := t.folder.load(ctx, core.Options{Logger: slog.New(slog.DiscardHandler)})
	if errors.Is(err, ErrHeld) && t.client.Listening(ctx) { // its scheduler has made its deleted files again
		return t.lock.Unlock()
	}
	if err != nil {
		return errors.Join(err, t.lock.Unlock())
	}
	t.stored = stored
	t.idle = time.AfterFunc(idleTimeout, func() { _ = t.release() }) // each change was durable when it returned
	return nil
}

func (t *folderTransport) ensureState() error {
	exists, err := t.folder.exists()
	switch {
	case err != nil || exists:
		return err
	case t.access.Create:
		return t.folder.prepare()
	}
	return fmt.Errorf("%w at %s", ErrNoState, t.folder)
}

func (t *folderTransport) Close() error {
	t.client.Close()
	return t.release()
}

// release closes the stored state, if it is open.
func (t *folderTransport) release() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.closeStored()
}

func (t *folderTransport) closeStored() error {
	if t.stored == nil {
		return nil
	}
	t.idle.Stop()
	err := t.stored.Shutdown(context.Background())
	t.stored = nil
	return errors.Join(err, t.lock.Unlock())
}
