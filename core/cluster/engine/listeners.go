package engine

import (
	"sync"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
)

// listeners are a node's listeners for events. Each time that the node takes the
// lead it has a new scheduler, to which they are added again.
type listeners struct {
	mu     sync.Mutex
	leader *leadership               // nil unless the node leads
	stops  map[*core.Listener]func() // each removes its listener from leader's scheduler
}

func (ls *listeners) add(listener core.Listener) (remove func()) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.connect(&listener)
	return func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		if stop, ok := ls.stops[&listener]; ok {
			stop()
		}
		delete(ls.stops, &listener)
	}
}

// attach moves the listeners to leader, which may be nil.
func (ls *listeners) attach(leader *leadership) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.leader = leader
	for listener := range ls.stops {
		ls.connect(listener)
	}
}

func (ls *listeners) connect(listener *core.Listener) {
	stop := func() {}
	if ls.leader != nil {
		stop = ls.leader.listen(*listener)
	}
	ls.stops[listener] = stop
}

// listen holds an event back until it is sure that this node still leads. One that
// wakes from a freeze may have been deposed, and its successor tells of the same things.
func (l *leadership) listen(listener core.Listener) (stop func()) {
	return l.Listen(core.Listener{Target: listener.Target, Event: func(e event.Event) {
		if e.Kind == event.ModeChanged && l.ctx.Err() != nil {
			return // this leader's scheduler is stopping, but the cluster is not
		}
		for !l.surelyLeads() {
			err := l.confirm(l.deposed) // the leader's own checks end before its events do
			if err != nil && !sleep(l.deposed, retryWait) {
				return
			}
		}
		listener.Event(e)
	}})
}
