package alert

import (
	"slices"
	"sync"

	"github.com/belfry-scheduler/belfry/core/job"
)

// noteEdit has a review follow soon. Any goroutine may call it, and it never blocks.
func (d *dispatcher) noteEdit() {
	if !d.edited.Swap(true) {
		d.after(reviewDelay, d.review)
	}
}

// review brings what waits into line with the jobs as they are now. So an alert
// follows the mending of a mistyped URL, and a receiver that is gone raises no notice.
func (d *dispatcher) review() {
	d.edited.Store(false)
	uses := sync.OnceValue(func() map[receiverID]*use { return usesOf(d.outbox.Jobs()) })
	for key, j := range d.jobs {
		d.reviewJob(key, j)
	}
	for _, in := range d.incidents {
		if len(in.Due)+len(in.Troubles) > 0 && uses()[in.To.id()] == nil {
			d.reviewIncident(in)
		}
	}
	for id, q := range d.queues.byID {
		if len(q.waiting) == 0 && uses()[id] == nil {
			q.Dropped = 0
			d.queues.setProblem(q, "")
			d.markQueue(q)
			d.queues.removeIfEmpty(q)
		}
	}
}

func (d *dispatcher) reviewJob(key job.Key, j *jobState) {
	def := d.outbox.Job(key)
	j.removed = def == nil
	if j.removed { // it may have had one fire only: what it has to say goes out
		d.leaveIncidents(key)
		for _, s := range j.Streams {
			d.schedule(s)
		}
		return
	}
	receivers := allReceiversOf(def)
	for _, s := range j.Streams {
		named := slices.ContainsFunc(receivers, func(to receiver) bool { return to.id() == s.To.id() })
		if named {
			continue
		}
		to := s.successor(def)
		if to != nil && j.streamTo(to.id()) == nil {
			d.redirect(s, to)
		} else {
			d.forget(s)
		}
	}
}

func (d *dispatcher) reviewIncident(in *incident) {
	def := d.outbox.Job(in.Job)
	if def == nil {
		return
	}
	to := in.successor(def)
	if to != nil && d.incidents[incidentKey{to.id(), in.Key.Cause}] == nil {
		d.redirect(&in.stream, to)
	} else {
		d.forget(&in.stream)
	}
}

// successor returns the receiver that has taken the place of the stream's, or nil.
func (s *stream) successor(def *job.Job) *receiver {
	receivers := receiversOf(def.Notify)
	if s.To.Ping {
		receivers = pingsOf(def.Ping, def.SecretPing)
	}
	if s.Place >= len(receivers) {
		return nil
	}
	return &receivers[s.Place]
}

// redirect gives a stream another receiver, which has been sent nothing yet.
func (d *dispatcher) redirect(s *stream, to *receiver) {
	unwanted := func(r *report) bool { return !to.On.wants(r.Event) }
	s.Due, s.Troubles = slices.DeleteFunc(s.Due, unwanted), slices.DeleteFunc(s.Troubles, unwanted)
	s.To, s.SentAt = *to, nil
	s.resetRetries()
	d.schedule(s)
}
