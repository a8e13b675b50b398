// Package idle times the checks of a scheduler that has nothing to do. They all
// fall on the same moments, so that the process wakes once for all of them.
package idle

import "time"

// Interval is the time between two checks.
const Interval = 4 * time.Second

// offset keeps the checks off the whole seconds, where they would be in the way of most fires.
const offset = 700 * time.Millisecond

// Next returns the time of the first check after now.
func Next(now time.Time) time.Time { return now.Add(-offset).Truncate(Interval).Add(Interval + offset) }

// After returns a channel that receives at the next check.
func After() <-chan time.Time { return time.After(time.Until(Next(time.Now()))) }
