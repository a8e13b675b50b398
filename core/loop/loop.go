// Package loop is the scheduler loop, Quartz's QuartzSchedulerThread. It drives a
// store in real time: it acquires what is due next, waits, fires it, commits, and
// dispatches it to the workers.
//
// It is the only way to the store, and holds the one lock. A fire is committed
// before it is dispatched, and a change before it is acknowledged. While the
// journal fails nothing fires, changes are refused, and the same batch is retried.
package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/pool"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/internal/idle"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

const (
	// lookAhead is how long before it is due a trigger may be acquired.
	lookAhead = 5 * time.Second
	// maxBatch is the most triggers that are fired under one hold of the lock.
	maxBatch = 256
	// heartbeat is the longest sleep of a scheduler that is at work. One that is not
	// sleeps for an [idle.Interval], which must be less than lookAhead.
	heartbeat = 500 * time.Millisecond
	// stall is how much later than planned a wake must be to count as a suspend or a step.
	stall = 2 * time.Second

	// Waking costs far more than firing. So past one wake every wakeGap, kept up
	// for wakeBurst, fires wait to share the next.
	wakeGap   = 500 * time.Microsecond
	wakeBurst = 10 * time.Millisecond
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
	// CommitFires is Commit for a batch whose fires leave with it.
	CommitFires(ctx context.Context, b *journal.Batch, fires []*dispatch.Fire) error
}

// A Loop runs one store.
type Loop struct {
	Config
	journal     journal.Journal
	durable     bool
	results     resultQueue
	commits     committer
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
	s, err := store.Restore(state, config.Events, config.now())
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

func (c *Config) now() series.Instant {
	if c.Now == nil {
		return series.InstantOf(time.Now())
	}
	return series.InstantOf(c.Now())
}

func (l *Loop) run() {
	defer close(l.ended)
	alarm := newAlarm(l.Now, l.results.Wake)
	defer alarm.close()
	for {
		wake, stopped := l.step()
		if stopped {
			return
		}
		if until := l.postponeCommit(); until != 0 {
			wake = min(wake, until)
		} else if retry := l.commitInTurn(); retry != 0 {
			wake = min(cmp.Or(wake, retry), retry)
		}
		if wake != 0 {
			alarm.set(wake)
			<-l.results.wake
		}
	}
}

// step does what is due, and returns when to take the next one: 0 is at once.
func (l *Loop) step() (wake series.Instant, stopped bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	expected := max(l.wakeAt, l.store.Outages.LastEnd())
	if l.wakeAt != 0 && now.Sub(expected) > stall && l.firing() {
		l.store.Outages.Add("the scheduler was suspended, or the clock jumped", expected, now)
	}
	l.applyResults(now)
	wake = l.maintain(now)
	if l.firing() {
		wake = min(wake, cmp.Or(l.fire(now), wake))
	} else {
		l.store.Queue.Release(now)
	}
	// With a full pool a result is about to come, and is more urgent.
	spare := wake > now && !l.poolFull
	if spare && l.store.Queue.FlushPending() {
		wake = now
	}
	l.meter.noteBusy(l.store.Runs.Count(), now)
	l.wakeAt = wake
	if wake <= now {
		wake = 0
	}
	return wake, l.mode == Stopped
}

// maintain does what the passing of time calls for, and returns when to do so again.
func (l *Loop) maintain(now series.Instant) (next series.Instant) {
	if now >= l.maintainAt || now < l.maintained {
		l.maintained, l.maintainAt = now, now.Add(heartbeat)
		l.store.Maintain(now, l.firing())
		if check := series.InstantOf(idle.Next(now.Time())); l.store.IdleUntil(check) {
			l.maintainAt = check
		}
	} else {
		l.maintainAt = min(l.maintainAt, now.Add(heartbeat)) // whatever woke the loop may need it
	}
	return min(l.maintainAt, cmp.Or(l.store.Settle(now), l.maintainAt))
}

func (l *Loop) firing() bool { return l.mode == Running && l.fault == nil }

// fire acquires the head of the queue, and fires it if it is due. It returns
// when to come back, or 0 if nothing is in sight.
func (l *Loop) fire(now series.Instant) series.Instant {
	s := l.store
	if l.poolFull {
		s.Queue.NoteFullPool(now)
	}
	room := min(l.Executor.Free(s.Runs.Count()), maxBatch)
	s.Queue.WakeForNodes(l.Executor.Room)
	if l.Supervisor != nil {
		s.Runs.SetCapacity(l.Supervisor.Capacity())
	}
	held, _ := s.Queue.Acquired()
	if s.Queue.Stale() || held > room {
		s.Queue.Release(now)
	}
	l.poolFull = room <= 0
	if l.poolFull {
		return 0
	}
	head := s.Queue.Head(now, now.Add(lookAhead))
	if head == 0 || head > now {
		s.Queue.NoteNoBacklog()
	}
	if head == 0 {
		return 0
	}
	s.Queue.Acquire(now, max(head, now), room)
	held, due := s.Queue.Acquired()
	if held == 0 || s.Queue.Stale() {
		return now
	}
	if due > now {
		return max(due, min(l.earliestWake, now.Add(wakeGap)))
	}
	l.unsaved.fires = s.Fire(now, l.Executor.Assign, l.unsaved.fires)
	l.earliestWake = min(max(l.earliestWake, now.Add(-wakeBurst)), now).Add(wakeGap)
	l.poolFull = l.Executor.Free(s.Runs.Count()) <= 0
	return now
}

// applyResults hands the workers' results to the store, and reports whether there were any.
func (l *Loop) applyResults(now series.Instant) bool {
	results := l.results.take()
	lateness := l.meter.lateness.at(now)
	for i := range results {
		r := &results[i]
		if r.Output != nil {
			l.unsaved.addOutput(r.Fire.ID, r.Output)
		}
		if r.Outcome != job.Running {
			lateness.add(r.Late())
		}
		l.store.Complete(r, now)
	}
	clear(results)
	return len(results) > 0
}
