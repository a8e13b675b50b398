package loop

// Refill takes the workers' results and dispatches what is due in their place, on the
// caller's goroutine. A worker that has run out of fires calls it before it ends,
// which in a burst saves two changes of goroutine for each poolful.
//
// It is for a loop that saves nothing, where a commit does not block. Each result
// wakes the loop's goroutine as ever, and that sees to all else.
func (l *Loop) Refill() {
	l.mu.Lock()
	now := l.now()
	l.applyResults(now)
	if l.firing() {
		l.fire(now)
	}
	l.meter.noteBusy(l.store.Runs.Count(), now)
	l.mu.Unlock()
	l.commitInTurn()
}
