package host

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/telemetry"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// A Daemon is a [Host] with no screen, as belfry serve and package service run it.
// It logs what happens, and may be started and closed from any goroutine.
type Daemon struct {
	*Host
	warned sync.Once

	mu      sync.Mutex
	serving bool
	closing bool
	closed  chan struct{}
	err     error // of the closing; readable once closed
}

// OpenDaemon is [Open] for a daemon.
func OpenDaemon(ctx context.Context, config Config) (*Daemon, error) {
	h, err := Open(ctx, config)
	if err != nil {
		return nil, err
	}
	h.Listen(core.Listener{Event: telemetry.LogEvents(config.Logger)})
	return &Daemon{Host: h, closed: make(chan struct{})}, nil
}

// Start is [Host.Start] and, the first time, [Host.Serve].
func (d *Daemon) Start(ctx context.Context) error {
	d.warned.Do(d.warn)
	err := d.Host.Start(ctx)
	gaveUpWaiting := errors.Is(err, core.ErrUnsaved) && ctx.Err() != nil // the start stands
	if err != nil && !gaveUpWaiting {
		return err
	}
	first := d.serveOnce()
	if first {
		d.logStart(ctx)
	}
	return err
}

// warn logs what is about to go wrong.
func (d *Daemon) warn() {
	for _, path := range d.NewCrontabs() {
		d.config.Logger.Warn(CronMayRunToo, FileKey, path)
	}
	if d.config.Holder != GoProgram {
		return // Open has refused any job that it cannot run
	}
	if jobs := d.unrunnable(); len(jobs) > 0 {
		d.config.Logger.Warn("some jobs have no registered function, and will fail",
			"jobs", len(jobs), "job", jobs[0].Key.String(), "func", jobs[0].FuncName())
	}
}

// serveOnce lets commands attach, unless they can already or d is closing.
func (d *Daemon) serveOnce() (first bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.serving || d.closing {
		return false
	}
	d.serving = true
	d.Serve()
	return true
}

func (d *Daemon) logStart(ctx context.Context) {
	snapshot, _ := d.Snapshot(ctx, core.View{}) // the log can do without the figures
	status := snapshot.Status
	d.config.Logger.Info("scheduler started", "state", d.config.State.String(), "jobs", status.Jobs, "triggers", status.Triggers,
		"workers", wording.Workers(status.Workers), "pid", os.Getpid(), "version", d.config.Version)
}

// Close is [Host.Close]. A second call waits for the first, and interrupts the
// running jobs once its own ctx is done.
func (d *Daemon) Close(ctx context.Context) error {
	d.mu.Lock()
	first := !d.closing
	d.closing = true
	d.mu.Unlock()
	if first {
		d.err = d.Host.Close(ctx)
		d.config.Logger.Info("scheduler stopped")
		close(d.closed)
	}
	select {
	case <-d.closed:
	case <-ctx.Done():
		_ = d.Shutdown(ctx) // the first call has the error
		<-d.closed
	}
	return d.err
}

// Closed is closed once d has let go of its state.
func (d *Daemon) Closed() <-chan struct{} { return d.closed }
