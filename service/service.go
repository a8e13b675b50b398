// Package service runs a scheduler inside a program, with all that "belfry serve"
// has: a stored state, job files, commands and HTTP jobs, alerts, metrics, and the
// socket by which the console and every belfry command attach to it.
//
//	s, err := service.Open(ctx, "state", service.Options{})
//	...
//	err = s.Func(ctx, "reports/daily", "30 2 * * *", sendReport)
//	...
//	err = s.Run(ctx)
//
// Commands run under a supervisor, which is the program's own binary started
// again. That needs no preparation: it takes over before main is called.
package service

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/graceful"
	"github.com/belfry-scheduler/belfry/internal/host"
)

// A Service is a scheduler that holds a state. It has the methods of a
// [core.Scheduler], and is safe for concurrent use.
type Service struct {
	core.Control
	core.Editor

	host  *host.Daemon
	grace time.Duration
}

// Register is [core.Scheduler.Register].
func (s *Service) Register(name string, fn job.Func) { s.host.Register(name, fn) }

// Func is [core.Scheduler.Func].
func (s *Service) Func(ctx context.Context, key job.Key, schedule string, fn job.Func) error {
	return s.FuncOn(ctx, s.Register, key, schedule, fn)
}

// Use is [core.Scheduler.Use]. The middleware also surrounds commands and requests.
func (s *Service) Use(middleware func(next job.Func) job.Func) { s.host.Use(middleware) }

// Inherit is [core.Scheduler.Inherit].
func (s *Service) Inherit(ctx context.Context) { s.host.Inherit(graceful.ForRuns(ctx, s)) }

// Listen is [core.Scheduler.Listen].
func (s *Service) Listen(l core.Listener) (stop func()) { return s.host.Listen(l) }

// Start has the scheduler fire, and returns at once. The first call also lets
// commands attach, which wait until then: so register every function before it.
func (s *Service) Start(ctx context.Context) error { return s.host.Start(ctx) }

// Run starts the service and, once ctx is done, shuts it down, waiting for running
// jobs as [Options.Grace] says. It also returns if the service is shut down by
// other means. The values of ctx reach every run's context.
func (s *Service) Run(ctx context.Context) error {
	s.Inherit(ctx)
	return graceful.Run(ctx, s.Start, s.host.Close, s.host.Closed(), s.grace)
}

// Shutdown is [core.Scheduler.Shutdown], and then lets go of the state.
func (s *Service) Shutdown(ctx context.Context) error {
	return graceful.Shutdown(ctx, s, s.host.Close)
}
