package loop

import (
	"sync"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
)

// A resultQueue holds the workers' results, so that they never wait for the store.
type resultQueue struct {
	wake chan struct{} // of the loop's goroutine

	mu      sync.Mutex
	results []dispatch.Result
	spare   []dispatch.Result
}

func (q *resultQueue) Report(result dispatch.Result) {
	q.mu.Lock()
	q.results = append(q.results, result)
	first := len(q.results) == 1
	q.mu.Unlock()
	if first {
		q.Wake()
	}
}

func (q *resultQueue) Wake() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// take returns the results so far, in a slice that is the caller's until the next call.
func (q *resultQueue) take() []dispatch.Result {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.results, q.spare = q.spare[:0], q.results
	return q.spare
}
