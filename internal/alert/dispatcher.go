package alert

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// saveDelay is how long changes wait for a commit, if no delivery depends on it.
	saveDelay = time.Second
	// reviewDelay gathers the edits of a reload.
	reviewDelay = time.Second
	// stopWait is how long the deliveries under way get when the dispatcher stops, and then its last commit.
	stopWait = 200 * time.Millisecond
)

var errStopped = errors.New("the scheduler stopped")

// outbox is what a dispatcher uses of a [core.Outbox].
type outbox interface {
	Ready() <-chan struct{}
	Take() (messages []*event.Message, dropped int)
	Commit(ctx context.Context, records map[string]json.RawMessage) error
	Records() map[string]json.RawMessage
	Job(key job.Key) *job.Job
	Jobs() map[job.Key]*job.Job
	Output(ctx context.Context, run job.RunID, offset int64) (job.Chunk, error)
	SetNotice(id, text string)
	SetStatus(core.AlertStatus)
}

// A dispatcher empties one scheduler's outbox. One goroutine has all its state: timers,
// deliveries and other callers reach it through post.
type dispatcher struct {
	notifier *Notifier
	outbox   outbox
	ctx      context.Context
	stop     context.CancelFunc
	done     chan struct{}
	calls    chan func()
	edited   atomic.Bool // a review is to come

	jobs      map[job.Key]*jobState
	incidents map[incidentKey]*incident
	queues    queues
	dropped   int

	unsaved   map[string]func() json.RawMessage // by key; each returns its record, or nil to delete it
	taken     bool                              // there are messages to acknowledge
	mustSave  bool                              // a delivery is to begin or has ended
	saveTimer *time.Timer                       // nil unless a commit is put off
	faulty    bool                              // the journal fails, so alerts go out without it

	sendCtx    context.Context
	abortSends context.CancelCauseFunc
	senders    sync.WaitGroup
	results    chan result
	flushing   bool            // nothing is held back
	awaiting   []chan struct{} // to close when there is nothing to send at present
}

func newDispatcher(ctx context.Context, n *Notifier, box outbox) *dispatcher {
	d := &dispatcher{
		notifier: n, outbox: box, done: make(chan struct{}), calls: make(chan func()), results: make(chan result, maxSending),
		jobs: map[job.Key]*jobState{}, incidents: map[incidentKey]*incident{}, queues: newQueues(), unsaved: map[string]func() json.RawMessage{},
	}
	d.ctx, d.stop = context.WithCancel(ctx)
	d.sendCtx, d.abortSends = context.WithCancelCause(context.WithoutCancel(ctx))
	return d
}

// post has the dispatcher's goroutine call f, unless it has stopped.
func (d *dispatcher) post(f func()) {
	select {
	case d.calls <- f:
	case <-d.ctx.Done():
	}
}

func (d *dispatcher) after(wait time.Duration, f func()) *time.Timer {
	return time.AfterFunc(wait, func() { d.post(f) })
}

func (d *dispatcher) run() {
	defer close(d.done)
	d.load()
	for d.ctx.Err() == nil {
		d.step()
		d.wait()
	}
	d.finish()
}

// step takes what is new, commits, and only then sends.
func (d *dispatcher) step() {
	d.take()
	if d.save() || d.faulty {
		d.startDeliveries()
	}
	d.showStatus()
	if d.queues.sending == 0 && (d.notifier.settled.Load() || !d.queues.anyReady()) {
		for _, idle := range d.awaiting {
			close(idle)
		}
		d.awaiting, d.flushing = nil, false
	}
}

// wait handles the next thing to happen, and all that has come with it.
func (d *dispatcher) wait() {
	select {
	case f := <-d.calls:
		f()
	case r := <-d.results:
		d.applyResult(r)
	case <-d.outbox.Ready():
	case <-d.ctx.Done():
	}
	for {
		select {
		case f := <-d.calls:
			f()
		case r := <-d.results:
			d.applyResult(r)
		default:
			return
		}
	}
}

func (d *dispatcher) take() {
	messages, dropped := d.outbox.Take()
	for _, m := range messages {
		d.observe(m)
	}
	if dropped > 0 {
		d.noteOverflow(dropped)
	}
	d.taken = d.taken || len(messages) > 0 || dropped > 0
	d.mustSave = d.mustSave || dropped > 0
}

// save commits now if a delivery depends on it, and otherwise soon. It reports
// whether deliveries may begin.
func (d *dispatcher) save() bool {
	if d.mustSave && d.commit(d.ctx) {
		return true
	}
	if (d.taken || len(d.unsaved) > 0) && d.saveTimer == nil {
		d.saveTimer = d.after(saveDelay, func() { d.saveTimer, d.mustSave = nil, true })
	}
	return !d.mustSave
}

// finish ends the deliveries under way. Those that it cuts short stay in the outbox.
func (d *dispatcher) finish() {
	abort := time.AfterFunc(stopWait, func() { d.abortSends(errStopped) })
	defer abort.Stop()
	d.senders.Wait()
	close(d.results)
	for r := range d.results {
		d.applyResult(r)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.ctx), stopWait)
	defer cancel()
	d.commit(ctx) // if it fails, the next scheduler repeats those alerts
}

// flush makes one attempt, at once, at all that is held back or waits for a retry.
func (d *dispatcher) flush() {
	if d.notifier.settled.Load() {
		return
	}
	d.take()
	d.flushing = true
	for _, q := range d.queues.byID {
		q.pausedUntil = time.Time{}
	}
	for s := range d.streams() {
		s.retryAt = time.Time{}
		d.schedule(s)
	}
}
