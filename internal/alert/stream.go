package alert

import (
	"iter"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

// A stream is the alerts to one receiver about one job or one incident, or one
// job's pings. They are delivered one at a time. Its JSON is stored.
type stream struct {
	throttle
	To receiver `json:"to"`
	// Job names the receiver, and Place is where in its list, for an edit to be followed.
	Job   job.Key `json:"job,omitzero"`
	Place int     `json:"place,omitzero"`
	// Due are the reports that have their IDs, and change no more. Only pings have several.
	Due []*report `json:"due,omitempty"`

	incident *incident // nil if the stream is one job's
	timer    *time.Timer
	queue    *queue // its receiver's, while a report is due
	ready    bool   // it is among its queue's ready streams, or is being sent
	failures int    // attempts at the first of Due
	failing  time.Time
	retryAt  time.Time
}

func (s *stream) noteTrouble(r *report, on filter) {
	switch {
	case on.onlyRecovery():
		s.skipTrouble(r.Event)
	case on.wants(r.Event):
		s.addTrouble(r)
	}
}

func (s *stream) noteRecovery(r *report, on filter) {
	switch {
	case !on.wants(job.OnRecovered):
		s.skipRecovery()
	case s.troubled():
		s.addRecovery(r)
	}
}

func (d *dispatcher) streams() iter.Seq[*stream] {
	return func(yield func(*stream) bool) {
		for _, in := range d.incidents {
			if !yield(&in.stream) {
				return
			}
		}
		for _, j := range d.jobs {
			for _, s := range j.Streams {
				if !yield(s) {
					return
				}
			}
		}
	}
}

// schedule moves s on as far as it can, and sets its timer for the rest. Call it
// after any change to s.
func (d *dispatcher) schedule(s *stream) {
	d.markStream(s)
	s.stopTimer()
	now := time.Now()
	wake := s.retryAt
	if len(s.Due) == 0 {
		wake = d.release(s, now)
	}
	d.queues.place(s)
	switch {
	case s.ready:
	case wake.After(now):
		s.timer = d.after(wake.Sub(now), func() { d.wakeUp(s) })
	case len(s.Due) > 0:
		d.queues.setReady(s)
	}
}

// wakeUp is a timer's call, which may have been on its way when the timer was stopped.
func (d *dispatcher) wakeUp(s *stream) {
	if s.timer != nil {
		d.schedule(s)
	}
}

func (s *stream) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}

// release makes the throttle's next report due, if it is. If not, it returns when
// to look again: for that report, or to forget a stream that has nothing to remember.
func (d *dispatcher) release(s *stream, now time.Time) (wake time.Time) {
	for {
		r, at := s.next(now)
		switch {
		case r == nil:
			return d.forgetIfExpired(s, now)
		case at.After(now) && !d.flushing && !d.jobIsRemoved(s):
			return at
		}
		s.take(r, now)
		if d.admit(s, r.final()) {
			return now
		}
	}
}

// admit makes r due, unless too many reports wait for its receiver.
func (d *dispatcher) admit(s *stream, r *report) bool {
	q := d.queues.of(&s.To, s.Job)
	if len(s.Due) == 0 && len(q.waiting) >= maxWaiting {
		d.drop(q, 1)
		return false
	}
	s.Due, d.mustSave = append(s.Due, r), true
	return true
}

func (d *dispatcher) jobIsRemoved(s *stream) bool {
	j := d.jobs[s.Job]
	return s.incident == nil && j != nil && j.removed
}

func (d *dispatcher) forgetIfExpired(s *stream, now time.Time) (wake time.Time) {
	switch {
	case d.jobIsRemoved(s):
	case s.incident != nil && len(s.incident.heldUp) > 0, s.troubled():
		return time.Time{}
	case s.expiresAt().After(now):
		return s.expiresAt()
	}
	d.forget(s)
	return time.Time{}
}

// forget removes a stream with all that it holds.
func (d *dispatcher) forget(s *stream) {
	s.stopTimer()
	s.throttle, s.Due = throttle{}, nil
	d.queues.place(s)
	d.markStream(s)
	if s.incident != nil {
		d.removeIncident(s.incident)
	} else {
		d.removeFromJob(s)
	}
}
