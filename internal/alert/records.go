package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

// How the keys of the dispatcher's records begin. Stored states depend on these.
const (
	jobRecord      = "job"
	incidentRecord = "incident"
	receiverRecord = "receiver"
)

// markStream has the next commit save a stream.
func (d *dispatcher) markStream(s *stream) {
	if s.incident == nil {
		d.markJob(s.Job)
		return
	}
	key := s.incident.Key
	d.unsaved[fmt.Sprintf("%s %s %q", incidentRecord, key.Receiver, key.Cause)] = func() json.RawMessage { return encode(d.incidents[key]) }
}

func (d *dispatcher) markJob(key job.Key) {
	d.unsaved[jobRecord+" "+string(key)] = func() json.RawMessage { return encode(d.jobs[key]) }
}

func (d *dispatcher) markQueue(q *queue) {
	d.unsaved[receiverRecord+" "+string(q.id)] = func() json.RawMessage {
		q := d.queues.byID[q.id]
		if q == nil || q.Problem == "" && q.Dropped == 0 {
			return nil
		}
		return encode(q)
	}
}

func encode[T any](record *T) json.RawMessage {
	if record == nil {
		return nil
	}
	data, _ := json.Marshal(record) // it is plain data
	return data
}

// commit reports whether all that has happened is now durable.
func (d *dispatcher) commit(ctx context.Context) bool {
	if d.taken || len(d.unsaved) > 0 {
		records := make(map[string]json.RawMessage, len(d.unsaved))
		for key, record := range d.unsaved {
			records[key] = record()
		}
		if err := d.outbox.Commit(ctx, records); err != nil {
			return false // the scheduler reports a failing journal
		}
		d.unsaved = map[string]func() json.RawMessage{}
	}
	d.taken, d.mustSave = false, false
	return true
}

// load goes on from where the last scheduler stopped.
func (d *dispatcher) load() {
	for key, data := range d.outbox.Records() {
		if err := d.loadRecord(key, data); err != nil {
			d.notifier.logger.Error("a stored alert is damaged, and is lost", "record", key, "error", err)
			d.unsaved[key] = func() json.RawMessage { return nil }
		}
	}
	for key, j := range d.jobs {
		for _, m := range j.HeldUpBy {
			in := d.incidents[m.incidentKey]
			if in != nil {
				in.heldUp[key] = true
			}
		}
	}
	d.review()
	d.endFault(&event.Event{Time: time.Now()})
	for s := range d.streams() {
		d.schedule(s)
	}
}

func (d *dispatcher) loadRecord(key string, data json.RawMessage) error {
	kind, name, _ := strings.Cut(key, " ")
	switch kind {
	case jobRecord:
		return decode(data, func(j *jobState) { d.jobs[job.Key(name)] = j })
	case incidentRecord:
		return decode(data, d.addIncident)
	case receiverRecord:
		return decode(data, func(q *queue) { d.queues.add(receiverID(name), q) })
	}
	return fmt.Errorf("unknown kind %q", kind)
}

func decode[T any](data json.RawMessage, add func(*T)) error {
	record := new(T)
	if err := json.Unmarshal(data, record); err != nil {
		return err
	}
	add(record)
	return nil
}
