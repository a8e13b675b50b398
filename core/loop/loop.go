// Package loop is the scheduler loop, Quartz's QuartzSchedulerThread. It drives a
// store in real time: it acquires what is due next, waits, fires it, commits, and
// dispatches it to the workers.
//
// It is the only way to the store, and holds the one lock. A fire is committed
// before it is dispatched, and a change before it is acknowledged. While the
// journal fails nothing fires, changes are refused, and the same batch is retried.
package loop

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// Config is what a [Loop] works with.
type Config struct {
	Executor   pool.Executor
	Supervisor pool.Supervisor // of the executor's commands; may be nil
	Events     *event.Bus
	Logger     *slog.Logger
	Now        func() time.Time // nil is the machine's clock
	Boot       string           // identifies this boot of the machine
	Downtime   string           // why nothing fired before the first start

	// Both are set if the outbox has a deliverer. Posted hears of each message, and must
	// not block. Drained is called in a shutdown, between the last run and the last commit.
	Posted, Drained func()
}

// A Distributor is a journal that also takes fires to other machines, as a cluster's does.
type Distributor interface {
	journal.Journal
	// Executor returns what follows the runs there, in place of this process's pool.
	Executor() pool.Executor
	// CommitFires is Commit for a batch whose fires leave with it. It calls awaitDue
	// when all is written, and commits once that returns.
	CommitFires(ctx context.Context, b *journal.Batch, fires []*dispatch.Fire, awaitDue func()) error
}

// A Loop runs one store.
type Loop struct {
	Config
	journal     journal.Journal
	durable     bool
	results     resultQueue
	commits     committer
	headStart   headStart
	done        chan struct{}   // closed once the mode is Stopped
	stopErr     error           // readable after that
	stopWaiting context.Context // done when a shutdown is to stop waiting
	cutShort    context.CancelFunc

	mu      sync.Mutex
	store   *store.Store
	mode    Mode
	since   series.Instant
	fault   error
	adopted []adoption // to hand over at the first start
	unsaved unsaved
	meter   meter
	ended   chan struct{} // closed when the goroutine ends; nil until it starts

	wakeAt       series.Instant
	maintained   series.Instant // when maintenance was last done
	maintainAt   series.Instant // when maintenance is next due
	earliestWake series.Instant // that the budget of wakes allows
	poolFull     bool
}

type adoption struct {
	fire    *dispatch.Fire
	process string
}

// New returns an idle loop on an empty store, which saves nothing.
func New(config Config) *Loop {
	return newLoop(config, store.New(config.Events), new(journal.Memory))
}

// Open returns an idle loop on what j holds.
func Open(ctx context.Context, config Config, j journal.Journal) (*Loop, error) {
	loaded, err := j.Load(ctx)
	if err != nil {
		return nil, err
	}
	state, err := decode(loaded.Records)
	if _, badZone := errors.AsType[*wall.TZError](err); badZone {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("the stored state is damaged: %w", err)
	}
	s, err := store.Restore(state, config.Events, config.clock())
	if err != nil {
		return nil, fmt.Errorf("the stored state is damaged: %w", err)
	}
	if d, ok := j.(Distributor); ok {
		config.Executor = d.Executor()
	}
	l := newLoop(config, s, j)
	l.durable = true
	for i := range loaded.Runs {
		run := &loaded.Runs[i]
		l.adopted = append(l.adopted, adoption{s.Adopt(run, l.now()), run.Process})
	}
	if l.Supervisor != nil {
		l.Supervisor.Recover(loaded.Runs)
	}
	return l, nil
}

func newLoop(config Config, s *store.Store, j journal.Journal) *Loop {
	l := &Loop{Config: config, journal: j, store: s, mode: Idle, meter: newMeter(), done: make(chan struct{})}
	l.since = l.now()
	s.Outbox.Open(config.Posted)
	l.stopWaiting, l.cutShort = context.WithCancel(context.Background())
	l.results.wake = make(chan struct{}, 1)
	l.commits.turn = make(chan struct{}, 1)
	l.commits.ctx, l.commits.abandon = context.WithCancel(context.Background())
	l.Executor.Attach(&l.results)
	return l
}

// now returns the store's time.
func (l *Loop) now() series.Instant { return l.headStart.storeTime(l.clock()) }

func (c *Config) clock() series.Instant {
	if c.Now == nil {
		return series.InstantOf(time.Now())
	}
	return series.InstantOf(c.Now())
}
