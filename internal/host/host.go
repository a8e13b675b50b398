package host

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/alert"
	"github.com/belfry-scheduler/belfry/internal/httpjob"
	"github.com/belfry-scheduler/belfry/internal/shell"
	"github.com/belfry-scheduler/belfry/internal/socket"
)

// A Holder is a kind of process that runs a scheduler.
type Holder string

// The holders.
const (
	Serve   Holder = "serve"
	Console Holder = "console"
)

// Config says what to host, and how.
type Config struct {
	State  State
	Holder Holder
	// Files is the whole set of job files, or nil for those the state remembers.
	Files []FileSpec
	// Workers overrides what the files say. Zero is no limit.
	Workers *int
	// Node, Queues and Lease describe this process to a cluster.
	Node   string
	Queues []string
	Lease  time.Duration
	Logger *slog.Logger
}

// A Scheduler is what a [Host] runs: a [core.Scheduler], or a cluster's node.
type Scheduler interface {
	Target
	Register(name string, fn job.Func)
	Listen(core.Listener) (stop func())
	Shutdown(ctx context.Context) error
}

// A Host is a scheduler with all that surrounds it in the belfry program: its
// state, its job files, its kinds of job, its alerts and its socket.
type Host struct {
	Scheduler
	config   Config
	files    *fileSet
	listener net.Listener // nil unless the state is a folder
	unwatch  func()
	closers  []func() // run last to first, once the scheduler has stopped
}

// Open takes hold of a state and loads its job files. Nothing fires until
// [Host.Start], and commands wait until [Host.Serve]. If a file that is new to
// the state does not load, Open returns all its errors and has changed nothing.
func Open(ctx context.Context, config Config) (_ *Host, err error) {
	h := &Host{config: config, files: newFileSet(config), unwatch: func() {}}
	defer func() {
		if err != nil {
			_ = h.Close(ctx) // err says more
		}
	}()

	f, onDisk := config.State.folder()
	if onDisk {
		if err := h.hold(ctx, f); err != nil {
			return nil, err
		}
	}
	runner := shell.New(shell.Options{State: config.State.identity(), Logger: config.Logger})
	scheduler, err := openScheduler(ctx, config, core.Options{Logger: config.Logger, Node: config.Node, Boot: shell.BootID(), Adopt: runner.Adopt})
	if err != nil {
		return nil, err
	}
	h.Scheduler = scheduler
	h.Register(job.ShellFunc, runner.Run)
	h.Register(job.HTTPFunc, httpjob.Run)
	if err := h.files.open(ctx, fileTarget(scheduler)); err != nil {
		return nil, err
	}

	notifier := alert.New(config.Logger)
	h.closers = append(h.closers, notifier.Close)
	h.Listen(core.Listener{Event: notifier.Observe})
	if onDisk {
		if err := f.setHolder(config.Holder); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// openScheduler returns an idle scheduler on each kind of state.
func openScheduler(ctx context.Context, config Config, opts core.Options) (Scheduler, error) {
	switch {
	case config.State.IsCluster():
		return joinCluster(ctx, config, opts)
	case config.State == Memory:
		return core.New(opts), nil
	}
	return folder(config.State).load(ctx, opts)
}

// hold takes a folder's locks and its socket. The socket comes before the
// database, so that new commands queue there rather than compete for the lock.
func (h *Host) hold(ctx context.Context, f folder) error {
	if exists, err := f.exists(); err != nil {
		return err
	} else if !exists {
		if err := h.files.preread(); err != nil {
			return err
		}
	}
	if err := f.checkOwner(); err != nil {
		return err
	}
	if err := f.prepare(); err != nil {
		return err
	}
	claim, err := f.claim(ctx)
	if err != nil {
		return err
	}
	database := flock.New(f.path(databaseLock))
	h.closers = append(h.closers, func() { database.Close(); claim.Close() })

	if h.listener, err = socket.Listen(f.path(socketFile)); err != nil {
		return err
	}
	h.closers = append(h.closers, func() { h.listener.Close() })
	_, err = database.TryLockContext(ctx, lockInterval)
	return err
}

// Serve lets commands attach, and reloads job files as they change.
func (h *Host) Serve() {
	if h.listener != nil {
		h.closers = append(h.closers, socket.Serve(h.listener, h, h.info, h.config.Logger))
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		h.files.watch(ctx)
	}()
	h.unwatch = func() { cancel(); <-done }
}

// info reads the state's note rather than the file set, which a reload keeps locked.
func (h *Host) info() Info {
	info, _ := storedInfo(h.Scheduler) // Open has read the same note
	info.Holder, info.PID, info.Workers = string(h.config.Holder), os.Getpid(), cmp.Or(h.config.Workers, info.Workers)
	return info
}

// Start starts firing, and notes that the job files have now been run.
func (h *Host) Start(ctx context.Context) error {
	if err := h.files.markRun(ctx); err != nil {
		return err
	}
	return h.Scheduler.Start(ctx)
}

// Reload has every job file read again once it is still, even if it looks the same.
func (h *Host) Reload() { h.files.requestReload() }

// NewCrontabs returns the crontabs that have never been run on this state.
func (h *Host) NewCrontabs() []string { return h.files.newCrontabs() }

// LeftOut says, a line for each, which remembered files Open dropped.
func (h *Host) LeftOut() []string { return h.files.leftOut }

// Close stops firing and waits for running jobs, which it interrupts once ctx is
// done. Commands can attach until they are over. Then it lets go of the state.
func (h *Host) Close(ctx context.Context) (err error) {
	h.unwatch()
	if h.Scheduler != nil {
		err = h.Shutdown(ctx)
	}
	for _, closer := range slices.Backward(h.closers) {
		closer()
	}
	return err
}
