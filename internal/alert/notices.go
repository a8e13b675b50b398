package alert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

const (
	// maxNotices is how many notices there are of failing receivers. The last counts the rest.
	maxNotices = 5
	// overflowShown is how long the notice of a full outbox stays.
	overflowShown = time.Hour
)

func (d *dispatcher) showStatus() {
	d.outbox.SetStatus(core.AlertStatus{Waiting: d.queues.waiting, Failing: len(d.queues.failing), Dropped: d.dropped})
	failing := slices.SortedFunc(maps.Keys(d.queues.failing), func(a, b *queue) int { return cmp.Compare(a.id, b.id) })
	var notices [maxNotices]string
	for i, q := range failing[:min(len(failing), maxNotices)] {
		notices[i] = q.notice()
	}
	if len(failing) > maxNotices {
		notices[maxNotices-1] = fmt.Sprintf("%d more receivers of alerts fail: 'belfry notify --test' lists them", len(failing)-maxNotices+1)
	}
	for i, text := range notices {
		d.outbox.SetNotice("receiver "+strconv.Itoa(i), text)
	}
}

func (q *queue) notice() string {
	text := "cannot send alerts to " + q.Name + ": " + q.Problem
	waiting := len(q.waiting)
	switch {
	case waiting > 0 && q.Dropped > 0:
		return fmt.Sprintf("%s (%d waiting, %d lost)", text, waiting, q.Dropped)
	case waiting > 0:
		return fmt.Sprintf("%s (%d waiting)", text, waiting)
	case q.Dropped > 0:
		return fmt.Sprintf("%s (%d lost)", text, q.Dropped)
	}
	return text
}

// noteOverflow tells of events that the outbox had no room for. Whose they were is
// not known, so every receiver hears of them, with its next alert.
func (d *dispatcher) noteOverflow(dropped int) {
	d.dropped += dropped
	for _, u := range usesOf(d.outbox.Jobs()) {
		if !u.to.Ping {
			q := d.queues.of(&u.to, u.job)
			q.Dropped += dropped
			d.markQueue(q)
		}
	}
	d.notifier.logger.Error("the outbox is full, and alerts are lost", "lost", dropped)
	d.outbox.SetNotice("outbox", "the outbox was full, and "+plural.Count(dropped, "alert")+" got lost")
	d.after(overflowShown, func() { d.outbox.SetNotice("outbox", "") })
}
