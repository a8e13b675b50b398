package host

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/alert"
	"github.com/belfry-scheduler/belfry/internal/shell"
	"github.com/belfry-scheduler/belfry/internal/supervisor"
)

// unwatchWait bounds how long a stop waits for a reload, which a dead file server can hold up for ever.
const unwatchWait = time.Second

// A Holder is a kind of process that runs a scheduler.
type Holder string

// The holders.
const (
	Serve   Holder = "serve"
	Console Holder = "console"
	// GoProgram is a user's program, on package service.
	GoProgram Holder = "Go program"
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
	// Metrics is the address at which to serve them, if any.
	Metrics string
	// Version is the program's, for whoever asks for a restart.
	Version string
	// Handover is set if the program is taking another's place, in a restart.
	Handover *Handover
}

// A Scheduler is what a [Host] runs: a [core.Scheduler], or a cluster's node.
type Scheduler interface {
	Target
	Register(name string, fn job.Func)
	Use(middleware func(job.Func) job.Func)
	Inherit(context.Context)
	Listen(core.Listener) (stop func())
	Shutdown(ctx context.Context) error
}

// A Host is a scheduler with all that surrounds it in the belfry program: its
// state, its job files, its kinds of job, its alerts and its socket.
type Host struct {
	Scheduler
	config     Config
	files      *fileSet
	funcs      sync.Map           // has the names that are registered
	hold       *hold              // nil unless the state is a folder
	supervisor *supervisor.Client // nil in a cluster, where the node has it
	restarter  *restarter
	metrics    *metricsPort
	notifier   *alert.Notifier
	unwatch    func()
}

// Open takes hold of a state and loads its job files. Nothing fires until
// [Host.Start], and commands wait until [Host.Serve]. If a file that is new to
// the state does not load, Open returns all its errors and has changed nothing.
// Any holder but a Go program is refused a state with the jobs of one.
func Open(ctx context.Context, config Config) (*Host, error) {
	h := &Host{
		config: config, files: newFileSet(config), notifier: NewNotifier(config.State, config.Logger),
		restarter: newRestarter(config), unwatch: func() {},
	}
	if err := h.open(ctx); err != nil {
		_ = h.Abandon(ctx) // err says more
		return nil, err
	}
	return h, nil
}

func (h *Host) open(ctx context.Context) (err error) {
	config := h.config
	f, onDisk := config.State.folder()
	if onDisk {
		if err := h.holdFolder(ctx, f); err != nil {
			return err
		}
	}
	h.files.readAhead()
	// The port is opened once the folder is held, as its last holder may have had it.
	h.metrics, err = openMetrics(config)
	if err != nil {
		return err
	}
	opts := core.Options{AcceptAll: true, Alerts: h.notifier, Logger: config.Logger, Node: config.Node, Boot: shell.BootID()}
	if err := h.openScheduler(ctx, opts); err != nil {
		return err
	}
	if err := h.openFiles(ctx); err != nil {
		return err
	}
	h.Listen(core.Listener{Event: h.notifier.Observe})
	h.metrics.observe(h)
	if onDisk {
		return f.setHolder(config.Holder)
	}
	return nil
}

// openScheduler gives h an idle scheduler, with its supervisor, on each kind of state.
func (h *Host) openScheduler(ctx context.Context, opts core.Options) (err error) {
	config := h.config
	if config.State.IsCluster() {
		h.Scheduler, err = joinCluster(ctx, config, opts, h.restarter.answer)
		return err
	}
	if config.Holder != GoProgram { // whose collector is its own affair
		restore := collectLess()
		defer restore()
	}
	f, onDisk := config.State.folder()
	options := supervisor.Options{State: config.State.identity(), Logger: config.Logger}
	if onDisk {
		options.Dir = string(f)
	}
	h.supervisor = supervisor.New(options)
	opts.Supervisor = h.supervisor
	var s *core.Scheduler
	if onDisk {
		s, err = f.load(ctx, opts)
	} else {
		s = core.New(opts)
	}
	if err != nil {
		return err
	}
	snapshot, _ := s.Snapshot(ctx, core.View{}) // a status alone cannot fail
	releaseMemoryAfterLoading(snapshot.Status.Jobs)
	h.Scheduler = s
	h.Register(job.ShellFunc, h.supervisor.Run)
	h.Register(job.HTTPFunc, h.supervisor.Run)
	return nil
}

// holdFolder creates the folder only once the job files are known to be good.
func (h *Host) holdFolder(ctx context.Context, f folder) error {
	exists, err := f.exists()
	if err != nil {
		return err
	}
	if !exists {
		if err := h.files.check(); err != nil {
			return err
		}
	}
	h.hold, err = takeHold(ctx, f, h.config)
	return err
}

// Serve lets commands attach, and reloads job files as they change.
func (h *Host) Serve() {
	h.restarter.start()
	h.metrics.serve()
	if h.hold != nil {
		h.hold.server.Handle(restartMethod, h.restarter.answer)
		h.hold.serve(h, h.info)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		h.files.watch(ctx)
	}()
	h.unwatch = func() {
		cancel()
		select {
		case <-done:
		case <-time.After(unwatchWait):
		}
	}
}

func (h *Host) info() Info {
	info := infoOf(*h.files.remembered.Load())
	info.Holder = string(h.config.Holder)
	info.PID = os.Getpid()
	info.Workers = cmp.Or(h.config.Workers, info.Workers)
	return info
}

// Start starts firing, and notes that the job files have now been run.
func (h *Host) Start(ctx context.Context) error {
	if err := h.files.markRun(ctx); err != nil {
		return err
	}
	if h.config.Handover != nil && h.restarter.started.Err() == nil { // later starts are an operator's
		return h.resume(ctx, h.config.Handover)
	}
	return h.Scheduler.Start(ctx)
}

// Reload has every job file read again once it is still, even if it looks the same.
func (h *Host) Reload() { h.files.requestReload() }

// CronMayRunToo is to be said of each of [Host.NewCrontabs].
const CronMayRunToo = "cron may be running this crontab too, and then every job would run twice"

// NewCrontabs returns the crontabs that have never been run on this state.
func (h *Host) NewCrontabs() []string { return h.files.newCrontabs() }

// LeftOut says, a line for each, which remembered files Open dropped.
func (h *Host) LeftOut() []string { return h.files.leftOut }

// Close stops firing and waits for running jobs, which it interrupts once ctx is
// done. Commands can attach until they are over. Then it lets go of the state.
func (h *Host) Close(ctx context.Context) (err error) {
	h.restarter.close(errIsStopping)
	h.unwatch()
	if h.Scheduler != nil {
		err = h.Shutdown(ctx)
	}
	if h.supervisor != nil {
		h.supervisor.Close()
	}
	h.metrics.close()
	if h.hold != nil {
		h.hold.release()
	}
	return err
}
