package cluster

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

const (
	// pollWait is how long a poll waits for events.
	pollWait = 5 * time.Second
	// feedLife is how long events are held for a reader that does not come back.
	feedLife = 15 * time.Second
)

// A poll asks for the next events of a feed, which its first poll opens.
type poll struct {
	Feed   string
	Resume bool // the reader has polled before, perhaps another leader
}

var nextEvents = wire.Define(leaderMethods, "events", (*term).nextEvents)

func (t *term) nextEvents(ctx context.Context, p poll) (batch event.Batch, _ error) {
	if t.node == nil {
		return batch, ErrNoNode
	}
	feed, opened := t.feed(p.Feed)
	select {
	case batch = <-feed:
	case <-time.After(pollWait):
	case <-t.ctx.Done():
	case <-ctx.Done():
		return batch, ctx.Err()
	}
	if opened && p.Resume {
		batch.Lost++
	}
	return batch, nil
}

func (t *term) feed(name string) (feed chan event.Batch, opened bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if feed = t.feeds[name]; feed != nil {
		return feed, false
	}
	feed = make(chan event.Batch)
	t.feeds[name] = feed
	go func() {
		t.fill(feed)
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.feeds, name)
	}()
	return feed, true
}

func (t *term) fill(feed chan<- event.Batch) {
	for batch, err := range t.Events(t.ctx) {
		if err != nil {
			return
		}
		select {
		case feed <- batch:
		case <-time.After(feedLife):
			return
		case <-t.ctx.Done():
			return
		}
	}
}
