package cluster

import (
	"context"
	"time"
)

// sleep reports whether d passed before ctx was done.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// persist calls try until it succeeds, and reports false if ctx is done first.
func persist(ctx context.Context, try func() error) bool {
	for wait := retryWait; try() != nil; wait = min(2*wait, beat) {
		if !sleep(ctx, wait) {
			return false
		}
	}
	return true
}

// A bell wakes one goroutine. Rings that it has not heard yet count as one.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
