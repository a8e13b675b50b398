package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/job"
)

// maxMessages is how many messages the outbox holds. Those that follow are counted.
const maxMessages = 1 << 16

// An Outbox holds the events that a job's alerts and its ping are to hear of. Each
// is saved with the change that caused it, and stays until a deliverer exchanges
// it for records of its own, which the store keeps and does not read.
type Outbox struct {
	store      *Store
	posted     func()           // nil unless there is a deliverer
	messages   []*event.Message // oldest first
	last       int64            // the number of the latest
	deliveries map[string]json.RawMessage
}

func newOutbox(s *Store) Outbox { return Outbox{store: s, deliveries: map[string]json.RawMessage{}} }

func (o *Outbox) restore(state *State) {
	byNumber := func(a, b *event.Message) int { return cmp.Compare(a.Number, b.Number) }
	o.messages = slices.SortedFunc(maps.Values(state.Messages), byNumber)
	if len(o.messages) > 0 {
		o.last = o.messages[len(o.messages)-1].Number
	}
	for key, record := range state.Deliveries {
		o.deliveries[key] = *record
	}
}

// Open has the outbox take messages, which it does not until then. It calls posted
// after each, and that must not block.
func (o *Outbox) Open(posted func()) { o.posted = posted }

// alert publishes an event about j's health. If it is news, j's alerts hear of it. j may be nil.
func (o *Outbox) alert(j *jobEntry, news bool, build func() event.Event) {
	o.store.events.Publish(build)
	if news && o.posted != nil && j != nil && len(j.def.Notify) > 0 {
		o.post(event.Message{Event: build(), Notify: j.def.Notify})
	}
}

// isNews reports whether alerts are to hear of a run's end, given whether it is its fire's last.
func isNews(run *job.Run, last bool) bool {
	return run.Outcome == job.Interrupted || run.Outcome == job.Missed || last && (run.Outcome == job.Failed || run.Outcome == job.TimedOut)
}

func (o *Outbox) pings(j *jobEntry) bool { return o.posted != nil && j != nil && j.def.HasPing() }

func (o *Outbox) ping(j *jobEntry, e event.Event) {
	o.post(event.Message{Event: e, Ping: j.def.Ping, SecretPing: j.def.SecretPing})
}

// pingStart tells j's ping of the first attempt at a fire.
func (o *Outbox) pingStart(fire *dispatch.Fire, j *jobEntry, e *triggerEntry) {
	if o.pings(j) && fire.Attempt == 1 {
		o.pingRun(event.RunStarted, fire.Run(), j, e)
	}
}

// pingResult tells j's ping of the last line of history of a fire that has started.
func (o *Outbox) pingResult(run *job.Run, j *jobEntry, e *triggerEntry, last bool) {
	started := run.Outcome != job.Skipped && (run.Outcome != job.Missed || run.IsDroppedRetry())
	if o.pings(j) && last && started {
		o.pingRun(event.RunFinished, *run, j, e)
	}
}

// pingRun leaves out a root, whose ping hears of its flows instead, and so not of
// a run without the steps.
func (o *Outbox) pingRun(kind event.Kind, run job.Run, j *jobEntry, e *triggerEntry) {
	s := o.store
	inOwnFlow := s.flows.byNumber[run.Flow] != nil && s.flows.byNumber[run.Flow].root() == j.key
	withoutSteps := e != nil && e.runsAlone() && s.dependencies.steps[j.key].len() > 0
	if !inOwnFlow && !withoutSteps {
		o.ping(j, event.Event{Kind: kind, Time: cmp.Or(run.Finished, run.Started), Job: j.key, Run: &run})
	}
}

func (o *Outbox) post(m event.Message) {
	defer o.posted()
	if len(o.messages) >= maxMessages {
		o.store.counters.DroppedMessages++
		return
	}
	if m.Event.Run != nil { // its data may be large, or secret
		m.Event.Run = new(*m.Event.Run)
		m.Event.Run.Data = nil
	}
	o.last++
	m.Number = o.last
	o.messages = append(o.messages, &m)
	o.store.changes.message(m.Number, &m)
}

// countThrough returns how many messages have that number or a lower one.
func (o *Outbox) countThrough(number int64) int {
	n, _ := slices.BinarySearchFunc(o.messages, number+1, func(m *event.Message, next int64) int { return cmp.Compare(m.Number, next) })
	return n
}

// Acknowledge removes the messages up to a number, takes dropped off the count of
// those that found no room, and writes the deliverer's records. Nil deletes one.
func (o *Outbox) Acknowledge(through int64, dropped int, records map[string]json.RawMessage) {
	s, n := o.store, o.countThrough(through)
	for _, m := range o.messages[:n] {
		s.changes.message(m.Number, nil)
	}
	o.messages = slices.Clone(o.messages[n:])
	s.counters.DroppedMessages -= dropped
	for key, record := range records {
		if record == nil {
			delete(o.deliveries, key)
		} else {
			o.deliveries[key] = record
		}
		s.changes.delivery(key, record)
	}
}

// Messages returns those in the outbox after a number, which must not be changed,
// and how many have found no room.
func (v *View) Messages(after int64) (messages []*event.Message, dropped int) {
	o := &v.store.Outbox
	return slices.Clone(o.messages[o.countThrough(after):]), v.store.counters.DroppedMessages
}

// Deliveries returns the deliverer's records.
func (v *View) Deliveries() map[string]json.RawMessage { return maps.Clone(v.store.Outbox.deliveries) }

// Definition returns a job's, which has no key and must not be changed, or nil.
// A job that its file has lately stopped defining still has one.
func (v *View) Definition(key job.Key) *job.Job {
	j := v.store.anyJob(key)
	if j == nil {
		return nil
	}
	return j.def
}

// Reporting returns the [View.Definition] of each job that has alerts or a ping.
func (v *View) Reporting() map[job.Key]*job.Job {
	defs := map[job.Key]*job.Job{}
	for j := range v.store.index.jobs() {
		if len(j.def.Notify) > 0 || j.def.HasPing() {
			defs[j.key] = j.def
		}
	}
	return defs
}
