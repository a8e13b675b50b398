package loop

import (
	"cmp"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/idle"
)

const (
	// lookAhead is how long before it is due a trigger may be acquired.
	lookAhead = 5 * time.Second
	// maxBatch is the most triggers that are fired under one hold of the lock.
	maxBatch = 256
	// heartbeat is the longest sleep of a scheduler that is at work. One that is not
	// sleeps for an [idle.Interval], which must be less than lookAhead.
	heartbeat = 500 * time.Millisecond
	// stall is how much later than planned a wake must be to count as a suspend or a jump of the clock.
	stall = 2 * time.Second

	// Waking costs far more than firing. So past one wake every wakeGap, kept up
	// for wakeBurst, fires wait to share the next.
	wakeGap   = 500 * time.Microsecond
	wakeBurst = 10 * time.Millisecond
)

// run is the loop's goroutine.
func (l *Loop) run() {
	defer close(l.ended)
	alarm := newAlarm(l.Now, l.results.Wake)
	defer alarm.close()
	for {
		wake, stopped := l.cycle()
		if stopped {
			return
		}
		wake = l.commitOrPostpone(wake)
		if wake != 0 {
			alarm.set(wake)
			<-l.results.wake
		}
	}
}

// commitOrPostpone returns when to wake, given when the next cycle is due: 0 is at once.
func (l *Loop) commitOrPostpone(wake series.Instant) series.Instant {
	if until := l.postponeCommit(); until != 0 {
		return min(wake, until)
	}
	retry := l.commitInTurn()
	if retry == 0 {
		return wake
	}
	return min(cmp.Or(wake, retry), retry)
}

// cycle does what is due, and returns when the next cycle is: 0 is at once.
func (l *Loop) cycle() (wake series.Instant, stopped bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	l.noteStall(now)
	l.applyResults(now)
	wake = l.maintain(now)
	if l.firing() {
		wake = min(wake, cmp.Or(l.fire(now), wake))
	} else {
		l.store.Queue.Release(now)
	}
	// With a full pool a result is about to come, and is more urgent.
	if wake > now && !l.poolFull {
		more := l.store.Queue.FlushPending()
		if more {
			wake = now
		}
	}
	l.meter.noteBusy(l.store.Runs.Count(), now)
	l.wakeAt = wake
	if wake <= now {
		wake = 0
	}
	return wake, l.mode == Stopped
}

// Refill takes the workers' results and dispatches what is due in their place, on the
// caller's goroutine. A worker that has run out of fires calls it before it ends, so
// that a burst of short runs does not pay for two changes of goroutine for each poolful.
//
// It is for a loop that saves nothing, where a commit does not block. Each result
// wakes the loop's goroutine all the same, and that does the rest of a cycle.
func (l *Loop) Refill() {
	l.mu.Lock()
	now := l.now()
	l.noteStall(now)
	l.applyResults(now)
	if l.firing() {
		l.fire(now)
	}
	l.meter.noteBusy(l.store.Runs.Count(), now)
	l.mu.Unlock()
	l.commitInTurn()
}

// noteStall records an outage if the loop should have woken long ago.
func (l *Loop) noteStall(now series.Instant) {
	expected := max(l.wakeAt, l.store.Outages.LastEnd())
	if l.wakeAt != 0 && now.Sub(expected) > stall && l.firing() {
		l.store.Outages.Add("the scheduler was suspended, or the clock jumped", expected, now)
	}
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
	acquired, _ := s.Queue.Acquired()
	if s.Queue.Stale() || acquired > room {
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
	acquired, due := s.Queue.Acquired()
	if acquired == 0 || s.Queue.Stale() {
		return now
	}
	if begins := l.headStart.begins(due, l.unsaved.since); begins > now {
		return max(begins, min(l.earliestWake, now.Add(wakeGap)))
	}
	if due > now {
		l.headStart.take(due)
	}
	l.unsaved.fires = s.Fire(max(due, now), l.Executor.Assign, l.unsaved.fires)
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
