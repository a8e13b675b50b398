package loop

import (
	"sync"

	"github.com/belfry-scheduler/belfry/core/pool"
)

// An inbox takes the workers' news, so that they never wait for the store.
type inbox struct {
	wake chan struct{}

	mu      sync.Mutex
	results []pool.Result
	spare   []pool.Result
}

func (in *inbox) Report(result pool.Result) {
	in.mu.Lock()
	in.results = append(in.results, result)
	first := len(in.results) == 1
	in.mu.Unlock()
	if first {
		in.Wake()
	}
}

func (in *inbox) Wake() {
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// take returns the results so far, in a slice that is the caller's until the next call.
func (in *inbox) take() []pool.Result {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.results, in.spare = in.spare[:0], in.results
	return in.spare
}
