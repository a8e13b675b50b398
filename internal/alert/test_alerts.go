package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

// Test implements [core.Deliverer]. It needs no scheduler. If there is one, what
// a receiver answers raises or ends its notice.
func (n *Notifier) Test(ctx context.Context, jobs map[job.Key]*job.Job) []core.AlertTest {
	uses := slices.SortedFunc(maps.Values(usesOf(jobs)), func(a, b *use) int {
		return cmp.Or(a.job.Compare(b.job), cmp.Compare(a.place, b.place))
	})
	tests := make([]core.AlertTest, len(uses))
	var testing errgroup.Group
	testing.SetLimit(maxSending)
	for i, u := range uses {
		testing.Go(func() error {
			tests[i] = n.test(ctx, u)
			return nil
		})
	}
	_ = testing.Wait() // none fails
	tellApart(tests, uses)
	return tests
}

// tellApart adds its place in its job's list to each receiver that has the same name
// as another, as two webhooks on one host do.
func tellApart(tests []core.AlertTest, uses []*use) {
	named := map[string]int{}
	for _, t := range tests {
		named[t.Receiver]++
	}
	for i, u := range uses {
		if named[tests[i].Receiver] > 1 && !u.to.Ping {
			tests[i].Receiver += fmt.Sprintf(" (no. %d)", u.place+1)
		}
	}
}

func (n *Notifier) test(ctx context.Context, u *use) core.AlertTest {
	sending, cancel := context.WithTimeoutCause(ctx, sendTimeout, errTimeout)
	defer cancel()
	r := report{ID: digest([]byte(rand.Text())), Event: onTest, Time: time.Now(), Job: u.job}
	answer, err := n.deliver(sending, &u.to, r.worded())
	d := n.dispatcher.Load()
	if d != nil && ctx.Err() == nil {
		d.post(func() {
			q := d.queues.of(&u.to, u.job)
			d.noteAnswer(q, err)
			d.queues.removeIfEmpty(q)
		})
	}
	if err != nil {
		answer = err.Error()
	}
	return core.AlertTest{Receiver: u.to.String(), Job: u.job, Jobs: u.jobs, OK: err == nil, Answer: answer}
}
