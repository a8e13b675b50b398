package alert

import (
	"slices"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A jobState is what has been told of one job, and what is yet to be. Its JSON is stored.
type jobState struct {
	Streams  []*stream    `json:"streams,omitempty"`
	HeldUpBy []membership `json:"held_up_by,omitempty"`

	removed bool // the job is gone, so nothing is held back
}

func (d *dispatcher) stateOf(key job.Key) *jobState {
	if d.jobs[key] == nil {
		d.jobs[key] = new(jobState)
	}
	return d.jobs[key]
}

// streamTo returns the job's stream to a receiver, or nil. The job may be nil.
func (j *jobState) streamTo(id receiverID) *stream {
	if j == nil {
		return nil
	}
	i := slices.IndexFunc(j.Streams, func(s *stream) bool { return s.To.id() == id })
	if i < 0 {
		return nil
	}
	return j.Streams[i]
}

// streamOf returns a job's stream to the receiver at a place in its list, and makes it if need be.
func (d *dispatcher) streamOf(key job.Key, to *receiver, place int) *stream {
	j := d.stateOf(key)
	j.removed = false
	s := j.streamTo(to.id())
	if s == nil {
		s = &stream{Job: key}
		j.Streams = append(j.Streams, s)
	}
	s.To, s.Place = *to, place
	return s
}

func (d *dispatcher) removeFromJob(s *stream) {
	j := d.jobs[s.Job]
	if j != nil {
		// A copy, since callers range over the streams.
		j.Streams = slices.DeleteFunc(slices.Clone(j.Streams), func(other *stream) bool { return other == s })
		d.removeJobIfEmpty(s.Job)
	}
}

func (d *dispatcher) removeJobIfEmpty(key job.Key) {
	j := d.jobs[key]
	if j != nil && len(j.Streams) == 0 && len(j.HeldUpBy) == 0 {
		delete(d.jobs, key)
	}
}

func (d *dispatcher) observe(m *event.Message) {
	e := &m.Event
	j := d.jobs[e.Job]
	if j != nil && d.edited.Load() { // before a new receiver gets a stream of its own
		d.reviewJob(e.Job, j)
	}
	if len(m.Notify) == 0 {
		d.observePing(m)
		return
	}
	receivers := receiversOf(m.Notify)
	if e.Kind == event.Recovered {
		d.observeRecovery(e, receivers)
		return
	}
	d.observeTrouble(troubleOf(e), e, receivers)
}

// troubleOf relies on each kind of trouble with a run having the name of its outcome.
func troubleOf(e *event.Event) job.Trouble {
	if e.Kind == event.Overdue {
		return job.OnOverdue
	}
	return job.Trouble(e.Run.Outcome)
}

func (d *dispatcher) observeTrouble(kind job.Trouble, e *event.Event, receivers []receiver) {
	if e.Cause != "" {
		d.joinIncidents(kind, e, receivers)
		return
	}
	if e.Kind == event.RunFinished { // it ran, so nothing holds it up any more
		d.leaveIncidents(e.Job)
	}
	for place, to := range receivers {
		s := d.streamOf(e.Job, &to, place)
		s.noteTrouble(newReport(kind, e), to.On)
		d.schedule(s)
	}
}

func (d *dispatcher) observeRecovery(e *event.Event, receivers []receiver) {
	d.recoverFromIncidents(e)
	for _, to := range receivers {
		s := d.jobs[e.Job].streamTo(to.id())
		if s != nil {
			s.noteRecovery(newReport(job.OnRecovered, e), to.On)
			d.schedule(s)
		}
	}
}
