package alert

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

// outagePoll is how often an outage is asked about.
const outagePoll = time.Second

// WatchOutage implements [core.Deliverer].
func (n *Notifier) WatchOutage(ctx context.Context, fault func() string) {
	last := n.dispatcher.Load()
	if last == nil {
		return
	}
	<-last.done
	n.startOutages.Do(func() {
		n.outages = newDispatcher(ctx, n, unstored{})
		go n.outages.run()
	})
	d, told := n.outages, last.handOverFaults()
	d.post(func() { d.takeOverFaults(told) })
	go d.reportOutage(last.outbox, fault)
}

// handOverFaults returns the faults that a dispatcher which has stopped has delivered, and not yet the end of.
func (d *dispatcher) handOverFaults() (told []*incident) {
	for key, in := range d.incidents {
		if key.Cause == causeFault && len(in.Due) == 0 && slices.Contains(in.Told, job.OnFault) {
			told = append(told, in)
			delete(d.incidents, key)
		}
	}
	return told
}

func (d *dispatcher) takeOverFaults(told []*incident) {
	for _, old := range told {
		in := d.incidentOf(causeFault, old.Job, &old.To, old.Place)
		in.skipTrouble(job.OnFault)
		d.schedule(&in.stream)
	}
}

// reportOutage tells the receivers of last's jobs of the fault, if there is one, and returns at its end.
func (d *dispatcher) reportOutage(last outbox, fault func() string) {
	poll := time.NewTicker(outagePoll)
	defer poll.Stop()
	reported := false
	for {
		select {
		case <-poll.C:
		case <-d.ctx.Done():
			return
		}
		e := &event.Event{Kind: event.Fault, Time: time.Now(), Text: fault()}
		if e.Text == "" {
			d.post(func() { d.endFault(e) })
			return
		}
		if !reported {
			jobs := last.Jobs()
			d.post(func() { d.beginFault(e, jobs) })
			reported = true
		}
	}
}

// unstored is the outbox of a dispatcher that has no scheduler: it is empty, and keeps nothing.
type unstored struct{}

func (unstored) Ready() <-chan struct{}                                   { return nil }
func (unstored) Take() ([]*event.Message, int)                            { return nil, 0 }
func (unstored) Commit(context.Context, map[string]json.RawMessage) error { return nil }
func (unstored) Records() map[string]json.RawMessage                      { return nil }
func (unstored) Job(job.Key) *job.Job                                     { return nil }
func (unstored) Jobs() map[job.Key]*job.Job                               { return nil }
func (unstored) SetNotice(string, string)                                 {}
func (unstored) SetStatus(core.AlertStatus)                               {}

func (unstored) Output(context.Context, job.RunID, int64) (job.Chunk, error) {
	return job.Chunk{Done: true}, nil
}
