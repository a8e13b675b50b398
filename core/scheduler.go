package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/loop"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/internal/graceful"
)

// Unlimited is the number of workers that sets no limit.
const Unlimited = -1

// Options configure a [Scheduler]. The zero value is ready to use.
type Options struct {
	// Workers is how many jobs run at once: 10 if zero, or [Unlimited].
	Workers int
	// Grace is how long [Scheduler.Run] waits for running jobs before it interrupts
	// them. Zero is for as long as they take.
	Grace time.Duration
	// Logger hears of faults and panics. It is slog.Default() if nil.
	Logger *slog.Logger
	// Node names this scheduler in history. It is the host's name if empty.
	Node string
	// Boot identifies this boot of the machine: a trigger on [trigger.AtBoot]
	// fires once for each value. If it is empty, each process counts as a boot.
	Boot string
	// Adopt is called for each run that an earlier scheduler did not see end, and
	// whose job is blocked until it returns. It must return once the run is
	// surely over, and stop the run when ctx is done. It can be nil if no job
	// starts anything that outlives the process.
	Adopt func(ctx context.Context, run job.Run)
	// AcceptAll has the scheduler take jobs with a command, a request, alerts or a
	// ping. It does nothing about those itself, so by default it refuses them. This
	// is for a program that sees to them, or that edits a state for one that does.
	AcceptAll bool
	// Supervisor runs commands and HTTP jobs so that they outlive the process. It is
	// for belfry's own use.
	Supervisor pool.Supervisor
	// Downtime is the reason that history gives for fires that were missed before
	// the first start. If it is empty, that is "the scheduler was not running".
	Downtime string
	// Alerts sends jobs' alerts and pings. Package service sets it.
	Alerts Deliverer
	// Now replaces the machine's wall clock.
	Now func() time.Time
}

// A Scheduler fires triggers and runs their jobs. It is safe for concurrent use,
// also from jobs and listeners.
type Scheduler struct {
	loop      *loop.Loop
	pool      *pool.Pool
	events    event.Bus
	listeners listeners
	grace     time.Duration
	acceptAll bool
	notices   notices
	outbox    Outbox
}

var _ Control = (*Scheduler)(nil)

// New returns a scheduler that keeps its schedule and a bounded history in
// memory. Nothing fires until it is started.
func New(opts Options) *Scheduler {
	s := new(Scheduler)
	s.loop = loop.New(s.configure(opts))
	s.pool.RefillWith(s.loop.Refill)
	return s
}

// Open returns a scheduler on what j holds, and closes j when it is shut down or
// if it fails. Nothing fires until it is started, but changes are saved.
func Open(ctx context.Context, j journal.Journal, opts Options) (s *Scheduler, err error) {
	s = new(Scheduler)
	s.loop, err = loop.Open(ctx, s.configure(opts), j)
	if err != nil {
		return nil, errors.Join(err, j.Close())
	}
	return s, nil
}

func (s *Scheduler) configure(opts Options) loop.Config {
	if opts.Node == "" {
		opts.Node, _ = os.Hostname() // history can do without
	}
	s.grace, s.acceptAll = opts.Grace, opts.AcceptAll
	logger := cmp.Or(opts.Logger, slog.Default())
	s.pool = pool.New(pool.Options{Name: opts.Node, Size: opts.Workers, Logger: logger, Now: opts.Now, Adopt: opts.Adopt, Supervisor: opts.Supervisor})
	config := loop.Config{
		Executor: s.pool, Supervisor: opts.Supervisor,
		Events: &s.events, Logger: logger, Now: opts.Now, Boot: cmp.Or(opts.Boot, processID),
		Downtime: cmp.Or(opts.Downtime, "the scheduler was not running"),
	}
	s.outbox.attach(s, opts.Alerts, &config)
	return config
}

var processID = rand.Text()

// Register gives a function the name by which jobs call for it. Jobs hold only
// the name, so that they can be stored. A job that fires and finds no function
// fails, and its triggers go into error.
func (s *Scheduler) Register(name string, fn job.Func) { s.pool.Register(name, fn) }

// Use puts middleware around the function of every run. It can change the context,
// and sees the error that the function returns. What is added first is outermost.
func (s *Scheduler) Use(middleware func(next job.Func) job.Func) { s.pool.Use(middleware) }

// Inherit gives the values of ctx, but not its end, to the runs that start from now on.
func (s *Scheduler) Inherit(ctx context.Context) { s.pool.Inherit(ctx) }

// Start makes the scheduler fire, from now until [Scheduler.Standby] or
// [Scheduler.Shutdown]. It returns at once, and ctx bounds only this call.
func (s *Scheduler) Start(ctx context.Context) error {
	s.outbox.start()
	return s.loop.Start(ctx)
}

// StartInStandby is [Scheduler.Start] and [Scheduler.Standby] in one step: it
// takes over the runs that are going, and fires nothing.
func (s *Scheduler) StartInStandby(ctx context.Context) error {
	s.outbox.start()
	return s.loop.StartInStandby(ctx)
}

// Standby stops the firing until the next [Scheduler.Start]. Running jobs go on.
func (s *Scheduler) Standby(ctx context.Context) error { return s.loop.Standby(ctx) }

// Run starts the scheduler and, once ctx is done, shuts it down, waiting for
// running jobs as [Options.Grace] says. It also returns if the scheduler is shut down by other means.
// The values of ctx reach every run's context.
func (s *Scheduler) Run(ctx context.Context) error {
	s.Inherit(ctx)
	return graceful.Run(ctx, s.Start, s.Shutdown, s.loop.Done(), s.grace)
}

// Shutdown stops the scheduler for good. It waits for running jobs until ctx is
// done; then it cancels their contexts and records them as interrupted, which is
// not an error. So to shut down without waiting, pass a context that is done.
//
// A job or a listener that calls Shutdown must pass the context that it was
// given, or it waits for itself. The shutdown then goes on in the background.
// [Listener.Event] is given none, and should call it on another goroutine.
func (s *Scheduler) Shutdown(ctx context.Context) error {
	return graceful.Shutdown(ctx, s.pool, s.shutDown)
}

func (s *Scheduler) shutDown(ctx context.Context) error {
	err := s.loop.Shutdown(ctx)
	s.events.Close()
	s.listeners.await()
	return err
}
