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
	"sync"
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

	host   *host.Host
	config host.Config
	grace  time.Duration
	warned sync.Once

	mu      sync.Mutex
	serving bool
	closing bool
	closed  chan struct{}
	err     error // of the closing; readable once closed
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
