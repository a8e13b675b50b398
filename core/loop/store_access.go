package loop

import (
	"context"
	"fmt"
	"runtime"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/internal/actor"
)

// Change calls change on the store, and returns once what it did is durable.
// If the journal fails on the way, the change stands and is saved by a retry.
func (l *Loop) Change(ctx context.Context, change func(*store.Store, series.Instant) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.durable && l.awaitsRetry() {
		l.commitInTurn()
	}
	number, err := l.change(actor.Of(ctx), change)
	if number == 0 {
		return err
	}
	if err := l.awaitCommit(ctx, number); err != nil {
		return fmt.Errorf("%w: %w", ErrUnsaved, err)
	}
	return nil
}

// awaitsRetry reports whether a commit has failed, with no goroutine started yet to retry it.
func (l *Loop) awaitsRetry() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fault != nil && l.ended == nil
}

// change returns the number of the batch to wait for, or 0 if there is none.
func (l *Loop) change(by actor.Actor, change func(*store.Store, series.Instant) error) (number uint64, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mode == Stopped {
		return 0, ErrStopped
	}
	if l.fault != nil {
		return 0, l.fault
	}
	now := l.now()
	l.store.Settle(now)
	l.store.Audit.Actor = by
	err = change(l.store, now)
	l.store.Audit.Actor = actor.Actor{}
	if l.durable { // reading the clock is a tenth of a change in memory
		l.noteIfLong("the scheduler was applying a large change", now)
	}
	if err != nil {
		return 0, err
	}
	end := l.store.Settle(now)
	if l.store.Queue.Stale() || end != 0 && end < l.wakeAt || l.maintainAt.Sub(now) > heartbeat {
		l.results.Wake()
	}
	if !l.durable && !l.store.Unsaved() {
		return 0, nil
	}
	return l.latestBatch(), nil // even with nothing unsaved, it may repeat a change that is being written
}

// latestBatch returns the number of the batch with which all that has happened is durable.
func (l *Loop) latestBatch() uint64 {
	if l.store.Unsaved() {
		return l.unsaved.number + 1
	}
	return l.unsaved.number
}

// Read calls read with a view of the store. A long read lets fires through now
// and then, and fails once ctx is done.
func (l *Loop) Read(ctx context.Context, read func(*store.View)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	l.store.Settle(now)
	read(l.store.View(now, func() error {
		l.mu.Unlock()
		runtime.Gosched()
		l.mu.Lock()
		return ctx.Err()
	}))
}

// Journal returns the journal for reading, once it holds all that has happened
// so far or, if it cannot be written, all that it can.
func (l *Loop) Journal(ctx context.Context) (journal.Journal, error) {
	l.mu.Lock()
	now := l.now()
	l.noteStall(now)
	applied := l.applyResults(now)
	if applied {
		l.results.Wake()
	}
	number, faulty := l.latestBatch(), l.fault != nil
	l.mu.Unlock()
	if !faulty {
		_ = l.awaitCommit(ctx, number) // a fault is for those who write to report
	}
	return l.journal, ctx.Err()
}
