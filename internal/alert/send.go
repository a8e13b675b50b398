package alert

import (
	"context"
	"errors"
	"slices"
	"time"
)

const (
	sendTimeout = 30 * time.Second
	// failurePause spaces the attempts at a receiver that fails, however many reports wait.
	failurePause = time.Second
	// giveUpAfter is how long a report is tried at a URL.
	giveUpAfter = 72 * time.Hour
)

// The waits after each failed attempt at one report. A URL's last is repeated. A
// command is given up after its last, as it may have done its work all the same.
var (
	urlDelays     = []time.Duration{time.Second, 2 * time.Second, 4 * time.Second, 8 * time.Second, 15 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute}
	commandDelays = []time.Duration{2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}
)

var errTimeout = errors.New("no answer in " + sendTimeout.String())

func (d *dispatcher) startDeliveries() {
	if d.notifier.settled.Load() || d.ctx.Err() != nil {
		return
	}
	for q := range d.queues.active {
		wait := time.Until(latest(q.pausedUntil, q.RetryAfter))
		if wait > 0 {
			d.resumeAfter(q, wait)
			continue
		}
		for len(q.ready) > 0 && d.queues.hasRoom(q) {
			s := q.ready[0]
			q.ready = q.ready[1:]
			d.send(q, s)
		}
		if len(q.ready) == 0 {
			delete(d.queues.active, q)
			d.queues.removeIfEmpty(q)
		}
	}
}

func (d *dispatcher) resumeAfter(q *queue, wait time.Duration) {
	if q.timer != nil {
		q.timer.Stop()
	}
	q.timer = d.after(wait, func() {})
}

// A result is what came of one attempt.
type result struct {
	queue   *queue
	stream  *stream
	report  *report
	dropped int // how many lost alerts the attempt reported
	err     error
}

func (d *dispatcher) send(q *queue, s *stream) {
	r := result{queue: q, stream: s, report: s.Due[0]}
	if q.sending == 0 {
		r.dropped = q.Dropped
	}
	q.sending++
	d.queues.sending++
	to, sent := s.To, *r.report
	sent.Dropped = r.dropped
	d.senders.Go(func() {
		ctx, cancel := context.WithTimeoutCause(d.sendCtx, sendTimeout, errTimeout)
		defer cancel()
		sent.Output = lastLines(ctx, d.outbox, &sent, to.outputLines())
		_, r.err = d.notifier.deliver(ctx, &to, sent.worded())
		d.results <- r
	})
}

// applyResult takes the result of an attempt.
func (d *dispatcher) applyResult(r result) {
	q, s := r.queue, r.stream
	q.sending--
	d.queues.sending--
	s.ready = false
	if r.err != nil && d.sendCtx.Err() != nil { // the receiver is not to blame
		return
	}
	current := s.queue == q && s.Due[0] == r.report
	if r.err == nil && r.dropped > 0 {
		q.Dropped = max(0, q.Dropped-r.dropped)
		d.markQueue(q)
	}
	d.noteAnswer(q, r.err)
	switch {
	case !current: // an edit has overtaken it, so no job may name this receiver any more
		d.noteEdit()
	case r.err == nil:
		d.removeFirst(s)
	case !s.planRetry(r.err, time.Now()):
		d.removeFirst(s)
		d.drop(q, 1)
		d.notifier.logger.Error("an alert is lost", "job", r.report.Job.String(), "event", r.report.Event, "receiver", q.Name, "error", r.err)
	}
	d.schedule(s)
	d.queues.removeIfEmpty(q)
}

func (d *dispatcher) removeFirst(s *stream) {
	s.Due, d.mustSave = slices.Delete(s.Due, 0, 1), true
	s.resetRetries()
}

func (s *stream) resetRetries() { s.failures, s.failing, s.retryAt = 0, time.Time{}, time.Time{} }

// planRetry sets the time of the next attempt, or reports that there is to be none.
func (s *stream) planRetry(err error, now time.Time) bool {
	if s.failures == 0 {
		s.failing = now
	}
	s.failures++
	failure := failureOf(err)
	switch {
	case failure.refused, now.Sub(s.failing) > giveUpAfter, s.To.Command != nil && s.failures > len(commandDelays):
		return false
	case failure.retryAfter > 0:
		s.retryAt = time.Time{} // its whole queue waits
	case s.To.Command != nil:
		s.retryAt = now.Add(commandDelays[s.failures-1])
	default:
		s.retryAt = now.Add(urlDelays[min(s.failures, len(urlDelays))-1])
	}
	return true
}

// noteAnswer takes what an attempt, or a test, says of a receiver's health.
func (d *dispatcher) noteAnswer(q *queue, err error) {
	if err == nil {
		d.noteWorking(q)
		return
	}
	now := time.Now()
	if q.Problem == "" {
		d.notifier.logger.Error("cannot send an alert", "receiver", q.Name, "error", err)
	}
	if q.Problem != err.Error() {
		d.queues.setProblem(q, err.Error())
		d.markQueue(q)
		d.mustSave = true
	}
	failure := failureOf(err)
	if failure.retryAfter > 0 {
		q.RetryAfter = now.Add(failure.retryAfter)
		d.markQueue(q)
		d.mustSave = true
	}
	q.pausedUntil = now.Add(failurePause)
}

// noteWorking ends a receiver's problem, and with it the waits of its other reports.
func (d *dispatcher) noteWorking(q *queue) {
	if q.Problem == "" || q.RetryAfter.After(time.Now()) { // an earlier request's success does not end that wait
		return
	}
	d.notifier.logger.Info("alerts get through again", "receiver", q.Name)
	d.queues.setProblem(q, "")
	q.pausedUntil = time.Time{}
	d.markQueue(q)
	for s := range q.waiting {
		if s.To.Command == nil && s.retryAt.After(time.Now()) {
			s.retryAt = time.Time{}
			d.schedule(s)
		}
	}
}

// drop counts alerts that a receiver will never get.
func (d *dispatcher) drop(q *queue, n int) {
	q.Dropped += n
	d.dropped += n
	d.markQueue(q)
}
