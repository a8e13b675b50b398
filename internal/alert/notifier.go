// Package alert tells people of trouble, by a command or a POST, and pings dead
// man's switches. It is a scheduler's [core.Deliverer].
//
// An alert gets its ID and its content once, and is committed before it is sent. It
// is sent until it is taken or refused, by the next scheduler if need be, so a
// receiver may see it twice. No receiver delays a fire or another receiver.
//
// Alerts go out at a limited rate: repeats are summed up, but every kind of trouble
// is told, and so is the final state. A cause that holds up many jobs is one alert
// for each receiver. Memory grows with the jobs that have trouble, not with events.
//
// An event takes this way:
//
//	observe     finds the streams that it belongs to: its job's, or an incident's
//	throttle    decides what a stream sends next, and when
//	dispatcher  commits that, and hands it to its receiver's queue
//	deliver     makes one attempt, in the receiver's format
package alert

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
)

// Options configure a [Notifier].
type Options struct {
	// Logger hears of failed deliveries. It is [slog.Default] if nil.
	Logger *slog.Logger
	// State, if set, is the BELFRY_STATE of alerts' commands.
	State string
}

// A Notifier delivers for one scheduler at a time, as a cluster's node has a new one
// each time that it leads. It is safe for concurrent use.
type Notifier struct {
	logger     *slog.Logger
	deliver    func(context.Context, *receiver, *report) (answer string, err error)
	dispatcher atomic.Pointer[dispatcher] // the latest
	settled    atomic.Bool                // no delivery is to start

	startOutages sync.Once
	outages      *dispatcher // reports what happens between one scheduler and the next
}

var _ core.Deliverer = (*Notifier)(nil)

// New returns a Notifier for [core.Options.Alerts]. [Notifier.Observe] must also
// be a listener of that scheduler.
func New(opts Options) *Notifier {
	return &Notifier{logger: cmp.Or(opts.Logger, slog.Default()), deliver: sender{opts.State}.deliver}
}

// Start implements [core.Deliverer].
func (n *Notifier) Start(ctx context.Context, outbox *core.Outbox) { n.start(ctx, outbox) }

func (n *Notifier) start(ctx context.Context, box outbox) {
	d := newDispatcher(ctx, n, box)
	n.dispatcher.Store(d)
	go d.run()
}

// Stop implements [core.Deliverer].
func (n *Notifier) Stop() {
	d := n.dispatcher.Load()
	if d != nil {
		d.stop()
		<-d.done
	}
}

// Observe takes the events that cannot come through the outbox: a fault of the
// journal, and the edits after which a waiting alert may have another receiver.
func (n *Notifier) Observe(e event.Event) {
	d := n.dispatcher.Load()
	switch {
	case d == nil:
	case e.Kind == event.Fault:
		d.post(func() { d.observeFault(&e) })
	case e.Kind == event.JobAdded || e.Kind == event.JobRemoved:
		d.noteEdit()
	}
}

// Flush implements [core.Deliverer].
func (n *Notifier) Flush(ctx context.Context) { n.await(ctx, (*dispatcher).flush) }

// Settle starts no more deliveries, not even for a flush. It returns once those
// under way have ended and that is committed, or ctx is done.
func (n *Notifier) Settle(ctx context.Context) {
	n.settled.Store(true)
	n.await(ctx, func(*dispatcher) {})
}

// await has the dispatcher call first, and waits until it has nothing to send at present.
func (n *Notifier) await(ctx context.Context, first func(*dispatcher)) {
	d := n.dispatcher.Load()
	if d == nil {
		return
	}
	idle := make(chan struct{})
	go d.post(func() {
		first(d)
		d.awaiting = append(d.awaiting, idle)
	})
	select {
	case <-idle:
	case <-d.done:
	case <-ctx.Done():
	}
}
