// Package alert tells people of a job's trouble, by a command or a JSON POST.
//
// Observing an event never waits for a delivery. Each of a job's alerts is told
// things in order and at a limited rate: what comes faster is summed up, and
// the job's final state is always among what is sent. Memory grows with the
// number of jobs that have had trouble, not with the number of events.
package alert

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	maxSenders   = 8
	sendTimeout  = 30 * time.Second
	closeTimeout = 10 * time.Second
)

var (
	errTimeout = errors.New("no answer in " + sendTimeout.String())
	errClosed  = errors.New("the scheduler stopped")
)

// A Notifier turns events into alerts. It is safe for concurrent use.
type Notifier struct {
	logger  *slog.Logger
	deliver func(context.Context, *job.Alert, *report) error
	ctx     context.Context // of every delivery
	cancel  context.CancelCauseFunc
	working sync.WaitGroup

	mu      sync.Mutex
	lines   map[job.Key][]*line // in the order of the job's alerts
	ready   []*line
	senders int
	closed  bool
}

// A line is a channel and its place in the Notifier's work.
type line struct {
	channel
	timer *time.Timer // set while it waits for its next report's time
	busy  bool        // ready, or with a sender
	final bool        // its job is gone or the Notifier closed: no more waiting, no retries
}

// New returns a Notifier that logs the alerts it cannot deliver. A nil logger is [slog.Default].
func New(logger *slog.Logger) *Notifier {
	n := &Notifier{logger: cmp.Or(logger, slog.Default()), deliver: deliver, lines: map[job.Key][]*line{}}
	n.ctx, n.cancel = context.WithCancelCause(context.Background())
	return n
}

// Observe takes a scheduler's next event. It never blocks.
func (n *Notifier) Observe(e event.Event) {
	kind, relevant := classify(&e)
	if e.Kind != event.JobRemoved && (!relevant || len(e.Notify) == 0) {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return
	}
	if e.Kind == event.JobRemoved {
		n.flush(n.lines[e.Job])
		delete(n.lines, e.Job)
		return
	}
	// A recovery from trouble that was never seen here ends what was told before a restart.
	inherited := kind == job.OnRecovered && n.lines[e.Job] == nil && e.Run != nil && e.Run.Origin != job.Retry
	r := newReport(kind, &e)
	for _, l := range n.linesFor(e.Job, e.Notify) {
		if inherited {
			l.told = []job.Trouble{job.OnFailed}
		}
		if kind == job.OnRecovered {
			l.noteRecovery(*r)
		} else if kind != "" {
			l.noteTrouble(*r)
		}
		n.schedule(l)
	}
}

// Close sends at once what was being held back, and waits a few seconds at most
// for deliveries to end.
func (n *Notifier) Close() {
	n.mu.Lock()
	n.closed = true
	for _, lines := range n.lines {
		n.flush(lines)
	}
	n.mu.Unlock()

	deadline := time.AfterFunc(closeTimeout, func() { n.cancel(errClosed) })
	defer deadline.Stop()
	n.working.Wait()
	n.cancel(errClosed)
}

// linesFor returns a line for each command and URL in a job's alerts, as they
// are defined now. One that fails then causes no repeats at another.
func (n *Notifier) linesFor(key job.Key, alerts []job.Alert) []*line {
	lines, used := n.lines[key], 0
	use := func(to job.Alert) {
		if used == len(lines) {
			lines = append(lines, &line{})
		}
		lines[used].to = to
		used++
	}
	for _, a := range alerts {
		if a.Command != nil {
			use(job.Alert{Command: a.Command, On: a.On})
		}
		if a.URL != "" {
			use(job.Alert{URL: a.URL, Headers: a.Headers, On: a.On})
		}
	}
	n.lines[key] = lines
	return lines[:used]
}

// flush gives each line one last go at what it holds, without waiting.
func (n *Notifier) flush(lines []*line) {
	for _, l := range lines {
		l.final = true
		n.schedule(l)
	}
}

// schedule hands the line to a sender when its next report is due.
func (n *Notifier) schedule(l *line) {
	if l.timer != nil {
		l.timer.Stop()
		l.timer = nil
	}
	r, at := l.next()
	if r == nil || l.busy {
		return
	}
	if wait := time.Until(at); wait > 0 && !l.final {
		l.timer = time.AfterFunc(wait, func() {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.schedule(l)
		})
		return
	}
	l.busy = true
	n.ready = append(n.ready, l)
	if n.senders < maxSenders {
		n.senders++
		n.working.Go(n.sendReady)
	}
}

func (n *Notifier) sendReady() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(n.ready) > 0 {
		l := n.ready[0]
		n.ready = n.ready[1:]
		if r, _ := l.next(); r != nil {
			n.send(l)
		}
		l.busy = false
		n.schedule(l)
	}
	n.ready = nil
	n.senders--
}

// send delivers the line's next report, letting go of the lock meanwhile.
func (n *Notifier) send(l *line) {
	r, to := l.take(), l.to
	n.mu.Unlock()
	ctx, cancel := context.WithTimeoutCause(n.ctx, sendTimeout, errTimeout)
	err := n.deliver(ctx, &to, r.worded())
	cancel()
	if err != nil {
		n.logger.Error("cannot send an alert", "job", r.Job.String(), "event", r.Event, "error", err)
	}
	n.mu.Lock()

	if err == nil {
		l.sent(time.Now())
	} else if !l.final {
		l.putBack(r, time.Now())
	}
}
