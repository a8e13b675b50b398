package cluster

import (
	"sync"

	"github.com/belfry-scheduler/belfry/core"
)

// listeners are those of a node that want events. They hear each of its terms.
type listeners struct {
	mu    sync.Mutex
	term  *term
	stops map[*core.Listener]func()
}

func (ls *listeners) add(l core.Listener) (remove func()) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.connect(&l)
	return func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		if stop := ls.stops[&l]; stop != nil {
			stop()
		}
		delete(ls.stops, &l)
	}
}

// attach moves them to t, which is nil between terms.
func (ls *listeners) attach(t *term) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.term = t
	for l := range ls.stops {
		ls.connect(l)
	}
}

func (ls *listeners) connect(l *core.Listener) {
	if ls.stops[l] = nil; ls.term != nil {
		ls.stops[l] = ls.term.listen(*l)
	}
}
