package alert

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

const (
	// A channel sends burst reports at once, and then one every refill.
	burst  = 4
	refill = 5 * time.Minute
	// reminder is the wait before a trouble that goes on is told again.
	reminder = time.Hour
)

// retryDelays are the waits after each failed attempt at one report.
var retryDelays = [...]time.Duration{10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

// A channel decides what one of a job's alerts is told, and when. It holds at
// most two reports however much happens, and reads no clock.
type channel struct {
	to job.Alert

	// What is yet to be told, in this order.
	trouble, recovery *report

	told    []job.Trouble // the kinds of trouble sent since the last recovery
	lastAt  time.Time     // when the last report was sent
	fullAt  time.Time     // when the whole burst is available again
	retryAt time.Time
	failed  int // attempts in a row
}

func (c *channel) wants(kind job.Trouble) bool {
	return len(c.to.On) == 0 || slices.Contains(c.to.On, kind)
}

// noteTrouble has r stand for all the trouble that is not told yet.
func (c *channel) noteTrouble(r report) {
	onlyRecovery := len(c.to.On) == 1 && c.wants(job.OnRecovered)
	switch {
	case onlyRecovery: // it belongs with another alert, which tells the trouble
		c.told, c.recovery = []job.Trouble{r.Event}, nil
	case c.wants(r.Event):
		if held := c.trouble; held != nil {
			suppressed := held.Suppressed + 1
			if c.isRepeat(&r) && !c.isRepeat(held) {
				r = *held // news is not to be lost behind what is known
			}
			r.Suppressed = suppressed
		}
		c.trouble, c.recovery = &r, nil
	}
}

// noteRecovery holds r if there is trouble, told or held, for it to follow.
func (c *channel) noteRecovery(r report) {
	switch {
	case !c.wants(job.OnRecovered):
		c.told = nil
	case c.trouble != nil && c.isRepeat(c.trouble):
		r.Suppressed = c.trouble.Suppressed + 1
		c.trouble, c.recovery = nil, &r
	case c.trouble != nil || len(c.told) > 0:
		c.recovery = &r
	}
}

func (c *channel) isRepeat(r *report) bool { return slices.Contains(c.told, r.Event) }

// next returns the report to send next, if any, and the earliest time for it.
func (c *channel) next() (*report, time.Time) {
	r, at := c.trouble, c.fullAt.Add(-(burst-1)*refill)
	switch {
	case r == nil:
		r = c.recovery
	case c.isRepeat(r):
		at = later(at, c.lastAt.Add(reminder))
	}
	return r, later(at, c.retryAt)
}

// take removes the next report, and counts it as told.
func (c *channel) take() *report {
	r := c.trouble
	if r == nil {
		r, c.recovery, c.told = c.recovery, nil, nil
		return r
	}
	if c.trouble = nil; !c.isRepeat(r) {
		c.told = append(c.told, r.Event)
	}
	return r
}

// sent notes that a report that was taken got through.
func (c *channel) sent(now time.Time) {
	c.lastAt, c.fullAt, c.failed = now, later(c.fullAt, now).Add(refill), 0
}

// putBack notes that r did not get through. Unless it has been overtaken or has
// had all its attempts, it is tried again.
func (c *channel) putBack(r *report, now time.Time) {
	if c.failed == len(retryDelays) {
		c.failed = 0
		return
	}
	c.retryAt = now.Add(retryDelays[c.failed])
	c.failed++
	c.told = slices.DeleteFunc(c.told, func(kind job.Trouble) bool { return kind == r.Event })
	switch {
	case r.Event == job.OnRecovered:
		if c.trouble == nil {
			c.recovery = r
		}
	case c.trouble == nil:
		c.trouble = r
	default:
		c.trouble.Suppressed += r.Suppressed + 1
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
