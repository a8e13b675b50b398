package alert

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// How many deliveries are under way at once: to one receiver, and in all. Receivers
	// that are failing get one each, and half of all.
	maxPerReceiver = 4
	maxSending     = 256
	// maxWaiting is how many streams may have a report due for one receiver.
	maxWaiting = 10_000
)

// A queue has the streams with a report due for one receiver, and that receiver's health. Its JSON is stored.
type queue struct {
	Name       string    `json:"name"`
	Problem    string    `json:"problem,omitzero"`  // why the last delivery failed
	Dropped    int       `json:"dropped,omitzero"`  // alerts that the receiver has yet to be told it lost
	RetryAfter time.Time `json:"asked_to,omitzero"` // the end of a wait that the receiver asked for

	id          receiverID
	waiting     map[*stream]struct{} // that have a report due
	ready       []*stream            // those of them that are not waiting to retry
	sending     int
	pausedUntil time.Time
	timer       *time.Timer // set while it is paused
}

// isEmpty reports whether there is nothing to remember of the receiver.
func (q *queue) isEmpty() bool {
	return q.Problem == "" && q.Dropped == 0 && len(q.waiting) == 0 && len(q.ready) == 0 && q.sending == 0
}

// queues has a queue for each receiver that has reports due, or trouble.
type queues struct {
	byID    map[receiverID]*queue
	active  map[*queue]struct{} // those with a stream that is ready
	failing map[*queue]struct{} // those with a problem
	waiting int
	sending int
}

func newQueues() queues {
	return queues{byID: map[receiverID]*queue{}, active: map[*queue]struct{}{}, failing: map[*queue]struct{}{}}
}

// of returns the queue of a job's receiver, and makes it if need be.
func (qs *queues) of(to *receiver, key job.Key) *queue {
	if qs.byID[to.id()] == nil {
		q := &queue{Name: to.String()}
		if to.Ping { // which its host does not tell from other jobs'
			q.Name += " of " + key.String()
		}
		qs.add(to.id(), q)
	}
	return qs.byID[to.id()]
}

func (qs *queues) add(id receiverID, q *queue) {
	q.id, q.waiting = id, map[*stream]struct{}{}
	qs.byID[id] = q
	qs.setProblem(q, q.Problem)
}

func (qs *queues) setProblem(q *queue, problem string) {
	q.Problem = problem
	if problem == "" {
		delete(qs.failing, q)
	} else {
		qs.failing[q] = struct{}{}
	}
}

func (qs *queues) removeIfEmpty(q *queue) {
	if q.isEmpty() && qs.byID[q.id] == q {
		delete(qs.byID, q.id)
	}
}

// place puts s in its receiver's queue if it has a report due, and otherwise in none.
func (qs *queues) place(s *stream) {
	var wanted *queue
	if len(s.Due) > 0 {
		wanted = qs.of(&s.To, s.Job)
	}
	if wanted == s.queue {
		return
	}
	old := s.queue
	if old != nil {
		old.unsetReady(s)
		delete(old.waiting, s)
		qs.waiting--
		qs.removeIfEmpty(old)
	}
	s.queue = wanted
	if wanted != nil {
		wanted.waiting[s] = struct{}{}
		qs.waiting++
	}
}

func (qs *queues) setReady(s *stream) {
	s.ready = true
	s.queue.ready = append(s.queue.ready, s)
	qs.active[s.queue] = struct{}{}
}

// unsetReady takes s out of those that are ready, unless its delivery is under way.
func (q *queue) unsetReady(s *stream) {
	if !s.ready {
		return
	}
	i := slices.Index(q.ready, s)
	if i >= 0 {
		q.ready, s.ready = slices.Delete(q.ready, i, i+1), false
	}
}

// anyReady reports whether a report is queued for a receiver that is not failing.
func (qs *queues) anyReady() bool {
	for q := range qs.active {
		if q.Problem == "" && len(q.ready) > 0 {
			return true
		}
	}
	return false
}

func (qs *queues) hasRoom(q *queue) bool {
	if q.Problem != "" {
		return q.sending == 0 && qs.sending < maxSending/2
	}
	return q.sending < maxPerReceiver && qs.sending < maxSending
}
