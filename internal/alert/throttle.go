package alert

import (
	"cmp"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// A throttle lets burst reports through at once, and then one every refill.
	burst  = 4
	refill = 5 * time.Minute
	// reminder is the longest wait between two reports of one kind, and the
	// shortest while the same trouble goes on.
	reminder = time.Hour
)

// gravestFirst orders the troubles that are due together.
var gravestFirst = []job.Trouble{job.OnFault, job.OnFailed, job.OnTimeout, job.OnInterrupted, job.OnOverdue, job.OnMissed}

// A throttle decides what one receiver is told about one subject, and when. It
// holds one report of each kind at most, so no kind displaces another, and the
// first of a kind never waits for the rate limit. It reads no clock.
type throttle struct {
	Troubles   []*report `json:"troubles,omitempty"` // waiting, gravest first
	Recovery   *report   `json:"recovery,omitzero"`  // waiting until the troubles have gone out
	Superseded int       `json:"needless,omitzero"`  // the reminders that a recovery replaced, for the next report to count

	Told   []job.Trouble             `json:"told,omitempty"`    // the kinds sent since the last recovery
	SentAt map[job.Trouble]time.Time `json:"sent_at,omitempty"` // when each kind was last sent
	FullAt time.Time                 `json:"full_at,omitzero"`  // when the whole burst is available again
}

// addTrouble holds r, and withdraws a recovery that it has made untrue.
func (t *throttle) addTrouble(r *report) {
	t.Recovery = nil
	i, found := t.find(r.Event)
	if found {
		t.Troubles[i] = merge(t.Troubles[i], r)
	} else {
		t.Troubles = slices.Insert(t.Troubles, i, r)
	}
}

// find returns where in Troubles a report of that kind is, or belongs.
func (t *throttle) find(kind job.Trouble) (i int, found bool) {
	return slices.BinarySearchFunc(t.Troubles, kind, func(r *report, kind job.Trouble) int {
		return cmp.Compare(slices.Index(gravestFirst, r.Event), slices.Index(gravestFirst, kind))
	})
}

// skipTrouble notes a trouble for a receiver that wants only the recovery from it.
func (t *throttle) skipTrouble(kind job.Trouble) {
	t.Told, t.Recovery = []job.Trouble{kind}, nil
}

// troubled reports whether the receiver knows of trouble, or is about to.
func (t *throttle) troubled() bool { return len(t.Troubles) > 0 || len(t.Told) > 0 }

// addRecovery holds r. It takes the place of the reminders that are waiting.
func (t *throttle) addRecovery(r *report) {
	t.Recovery = merge(t.Recovery, r)
	for _, waiting := range t.Troubles {
		if t.isRepeat(waiting) {
			t.Superseded += waiting.problems()
		}
	}
	t.Troubles = slices.DeleteFunc(t.Troubles, t.isRepeat)
}

// skipRecovery ends the trouble without a report, so that the next is news again.
func (t *throttle) skipRecovery() { t.Told = nil }

func (t *throttle) isRepeat(r *report) bool { return slices.Contains(t.Told, r.Event) }

// next returns the report to send next, if there is one, and when: now at the earliest.
func (t *throttle) next(now time.Time) (*report, time.Time) {
	switch {
	case len(t.Troubles) > 0:
		first := slices.MinFunc(t.Troubles, func(a, b *report) int { return t.due(a, now).Compare(t.due(b, now)) })
		return first, t.due(first, now)
	case t.Recovery != nil:
		return t.Recovery, t.due(t.Recovery, now)
	}
	return nil, now
}

func (t *throttle) due(r *report, now time.Time) time.Time {
	at := t.SentAt[r.Event].Add(reminder) // long past for the first of its kind
	withinRate := t.FullAt.Add(-(burst - 1) * refill)
	if !t.isRepeat(r) && withinRate.Before(at) {
		at = withinRate
	}
	return latest(now, at, r.gatherUntil)
}

// take removes the report that next returned, and counts it as sent.
func (t *throttle) take(r *report, now time.Time) {
	if t.SentAt == nil {
		t.SentAt = map[job.Trouble]time.Time{}
	}
	t.SentAt[r.Event] = now
	t.FullAt = latest(t.FullAt, now).Add(refill)
	r.Suppressed += t.Superseded
	t.Superseded = 0
	if r == t.Recovery {
		t.Recovery, t.Told = nil, nil
		return
	}
	i, _ := t.find(r.Event)
	t.Troubles = slices.Delete(t.Troubles, i, i+1)
	if !t.isRepeat(r) {
		t.Told = append(t.Told, r.Event)
	}
}

// expiresAt returns when what has been sent no longer limits what follows.
func (t *throttle) expiresAt() time.Time {
	at := t.FullAt
	for _, sent := range t.SentAt {
		at = latest(at, sent.Add(reminder))
	}
	return at
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
