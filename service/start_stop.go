package service

import (
	"context"
	"errors"
	"os"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/graceful"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// Start has the scheduler fire, and returns at once. The first call also lets
// commands attach, which wait until then: so register every function before it.
func (s *Service) Start(ctx context.Context) error {
	s.warned.Do(s.warn)
	err := s.host.Start(ctx)
	gaveUpWaiting := errors.Is(err, core.ErrUnsaved) && ctx.Err() != nil // the start stands
	if err != nil && !gaveUpWaiting {
		return err
	}
	first := s.serveOnce()
	if first {
		s.logStart(ctx)
	}
	return err
}

// warn logs what is about to go wrong.
func (s *Service) warn() {
	for _, path := range s.host.NewCrontabs() {
		s.config.Logger.Warn(host.CronMayRunToo, host.FileKey, path)
	}
	if s.config.Holder != host.GoProgram {
		return // belfry serve has refused any job that it cannot run
	}
	if jobs := s.host.Unrunnable(); len(jobs) > 0 {
		s.config.Logger.Warn("some jobs have no registered function, and will fail",
			"jobs", len(jobs), "job", jobs[0].Key.String(), "func", jobs[0].FuncName())
	}
}

// serveOnce lets commands attach, unless they can already or s is closing.
func (s *Service) serveOnce() (first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.serving || s.closing {
		return false
	}
	s.serving = true
	s.host.Serve()
	return true
}

func (s *Service) logStart(ctx context.Context) {
	snapshot, _ := s.Snapshot(ctx, core.View{}) // the log can do without the figures
	status := snapshot.Status
	s.config.Logger.Info("scheduler started", "state", s.config.State.String(), "jobs", status.Jobs, "triggers", status.Triggers,
		"workers", wording.Workers(status.Workers), "pid", os.Getpid(), "version", s.config.Version)
}

// Run starts the service and, once ctx is done, shuts it down, waiting for running
// jobs as [Options.Grace] says. It also returns if the service is shut down by
// other means. The values of ctx reach every run's context.
func (s *Service) Run(ctx context.Context) error {
	s.Inherit(ctx)
	return graceful.Run(ctx, s.Start, s.close, s.closed, s.grace)
}

// Shutdown is [core.Scheduler.Shutdown], and then lets go of the state.
func (s *Service) Shutdown(ctx context.Context) error { return graceful.Shutdown(ctx, s, s.close) }

// close closes the host. A second call waits for the first, and interrupts the
// running jobs once its own ctx is done.
func (s *Service) close(ctx context.Context) error {
	s.mu.Lock()
	first := !s.closing
	s.closing = true
	s.mu.Unlock()
	if first {
		s.err = s.host.Close(ctx)
		s.config.Logger.Info("scheduler stopped")
		close(s.closed)
	}
	select {
	case <-s.closed:
	case <-ctx.Done():
		_ = s.host.Shutdown(ctx) // the first call has the error
		<-s.closed
	}
	return s.err
}
