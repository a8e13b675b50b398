package job

import (
	"cmp"
	"time"
)

const (
	// DefaultBackoff is the wait before the first retry of a job that sets none.
	DefaultBackoff = 10 * time.Second
	// MaxBackoff is where the doubling of the wait between retries stops.
	MaxBackoff = time.Hour
)

// RetryDelay returns the wait after the given failed attempt, counted from 1.
// It doubles from Backoff up to [MaxBackoff], or stays at a longer Backoff.
func (j *Job) RetryDelay(attempt int) time.Duration {
	first := cmp.Or(j.Backoff, DefaultBackoff)
	delay := first
	for ; attempt > 1 && delay < MaxBackoff; attempt-- {
		delay *= 2
	}
	return max(first, min(delay, MaxBackoff))
}

// Permanent returns an error that fails a run with no retry. It returns nil for nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return &RetryError{Err: err, Never: true}
}

// RetryAfter returns an error that fails a run, and has its next retry wait for d
// in place of the job's backoff. The job still needs a retry left. It returns nil for nil.
func RetryAfter(d time.Duration, err error) error {
	if err == nil {
		return nil
	}
	return &RetryError{Err: err, After: max(d, 0)}
}

// A RetryError is a failure that says how it is to be retried. It may be wrapped.
type RetryError struct {
	Err   error
	Never bool
	After time.Duration
}

func (e *RetryError) Error() string { return e.Err.Error() }

func (e *RetryError) Unwrap() error { return e.Err }
