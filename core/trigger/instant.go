package trigger

import (
	"errors"
	"math"
	"time"
)

// An Instant is a point in time, in Unix nanoseconds. Zero means none.
type Instant int64

const (
	second = Instant(time.Second)
	// horizon is the start of 2262, shortly before an Instant overflows. No slot
	// is this late.
	horizon = 9214646400 * second
)

var errOutOfRange = errors.New("it must be in the years 1970 to 2261")

// InstantOf converts a time. The zero time gives 0, and a time beyond what an
// Instant holds gives the nearest one.
func InstantOf(t time.Time) Instant {
	const limit = math.MaxInt64 / int64(time.Second)
	switch seconds := t.Unix(); {
	case -limit < seconds && seconds < limit:
		return Instant(t.UnixNano())
	case t.IsZero():
		return 0
	case seconds < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}

// Time returns the instant in the local zone, or the zero time for 0.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.Unix(0, int64(i))
}

// Add returns i+d, or the last instant if that overflows.
func (i Instant) Add(d time.Duration) Instant {
	if sum := i + Instant(d); d < 0 || sum >= i {
		return sum
	}
	return math.MaxInt64
}

// Sub returns i-earlier.
func (i Instant) Sub(earlier Instant) time.Duration { return time.Duration(i - earlier) }

func (i Instant) unix() int64 { return int64(i / second) }

// unixInstant converts Unix seconds, stopping at the horizon.
func unixInstant(seconds int64) Instant { return Instant(min(seconds, horizon.unix())) * second }

func (i Instant) inRange() bool { return 0 <= i && i < horizon }
