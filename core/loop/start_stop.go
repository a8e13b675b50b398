package loop

import (
	"context"
	"errors"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A Mode says whether the loop fires.
type Mode string

// The modes.
const (
	Idle     Mode = "idle"
	Running  Mode = "running"
	Standby  Mode = "standby"
	Stopping Mode = "stopping"
	Stopped  Mode = "stopped"
)

var (
	// ErrJournal is wrapped while the journal cannot be written. Nothing fires
	// and changes are refused until a retry gets through.
	ErrJournal = errors.New("the journal cannot be written")
	// ErrUnsaved is wrapped, along with the cause, for a change that has been made
	// and is not committed yet. It is saved by a retry: do not make it again.
	ErrUnsaved = errors.New("the change is not saved yet, and is lost if the scheduler ends first")
	// ErrStopped is returned after a shutdown.
	ErrStopped = errors.New("the scheduler has stopped")
)

var wholeScheduler = store.Subject{Name: "the scheduler"}

// Start makes the loop fire.
func (l *Loop) Start(ctx context.Context) error { return l.start(ctx, Running) }

// StartInStandby is Start and Standby at once.
func (l *Loop) StartInStandby(ctx context.Context) error { return l.start(ctx, Standby) }

func (l *Loop) start(ctx context.Context, mode Mode) error {
	return l.Change(ctx, func(s *store.Store, now series.Instant) error {
		switch l.mode {
		case Idle:
			s.Outages.Add(l.Downtime, 0, now)
		case Standby:
			s.Outages.Add("the scheduler was in standby", l.since, now)
		case Running:
			if mode == Running {
				return nil
			}
		case Stopping, Stopped:
			return ErrStopped
		}
		if l.ended == nil {
			s.Boot(l.Boot, now)
			for _, a := range l.adopted {
				s.CheckMisfire(a.fire, now) // in case it never started
				l.Executor.Adopt(a.fire, a.process)
			}
			for _, id := range s.Runs.Killed() { // the kill may not have reached it
				go l.Executor.Kill(l.commits.ctx, id) //nolint:errcheck // it fails only if the run has ended
			}
			l.adopted, l.ended = nil, make(chan struct{})
			go l.run()
		}
		s.Audit.Record(store.Started, wholeScheduler, now)
		l.setMode(mode, now)
		return nil
	})
}

// Standby stops the firing until the next Start. Running jobs go on.
func (l *Loop) Standby(ctx context.Context) error {
	return l.Change(ctx, func(s *store.Store, now series.Instant) error {
		if l.mode == Stopping {
			return ErrStopped
		}
		if l.mode == Running {
			s.Audit.Record(store.Stopped, wholeScheduler, now)
			l.setMode(Standby, now)
		}
		return nil
	})
}

// Shutdown stops the firing, waits for running jobs until ctx is done, then
// interrupts them, saves what came of them and closes the journal. It may be
// called again, to cut short the wait of an earlier call.
func (l *Loop) Shutdown(ctx context.Context) error {
	l.mu.Lock()
	first := l.mode != Stopping && l.mode != Stopped
	if first {
		l.setMode(Stopping, l.now())
	}
	l.mu.Unlock()
	if first {
		l.stopErr = l.stop(ctx)
		close(l.done)
	} else {
		defer context.AfterFunc(ctx, l.cutShort)()
		<-l.done
	}
	return l.stopErr
}

func (l *Loop) stop(ctx context.Context) error {
	c := &l.commits
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.stopWaiting, cancel)()
	defer c.abandon()
	go func() {
		<-ctx.Done()
		select {
		case <-time.After(commitTimeout):
			c.abandon()
		case <-c.ctx.Done():
		}
	}()

	c.turn <- struct{}{}
	_ = l.commit(true) // what is fired starts if it can; the last commit reports a fault
	c.draining = true
	<-c.turn

	drainErr := l.Executor.Drain(ctx)
	if l.Drained != nil {
		l.Drained()
	}

	c.turn <- struct{}{}
	commitErr := l.commitLast()
	c.closed = true
	<-c.turn
	if l.ended != nil {
		<-l.ended
	}
	return errors.Join(drainErr, commitErr, l.journal.Close())
}

// commitLast commits until nothing is unsaved or the journal fails, and then stops for good.
func (l *Loop) commitLast() error {
	for {
		err := l.commit(true)
		l.mu.Lock()
		now := l.now()
		l.applyResults(now)
		last := err != nil || !l.store.Unsaved()
		if last {
			l.setMode(Stopped, now)
		}
		l.mu.Unlock()
		if last {
			return err
		}
	}
}

// Done is closed once a shutdown is over.
func (l *Loop) Done() <-chan struct{} { return l.done }

func (l *Loop) setMode(mode Mode, now series.Instant) {
	l.mode, l.since = mode, now
	l.Events.Publish(func() event.Event {
		return event.Event{Kind: event.ModeChanged, Time: now.Time(), Text: string(mode)}
	})
	l.results.Wake()
}
