package trigger

import (
	"fmt"
	"time"
)

// feedNotice is how long before a feed runs out the warning begins.
const feedNotice = 31 * 24 * time.Hour

// A Feed is a list of holidays that a calendar has dates from, and that has to be renewed.
type Feed struct {
	Name string `json:"name"`
	// Last is the last day that it lists, at midnight in UTC, or zero if it lists none.
	Last time.Time `json:"last,omitzero"`
}

// Notice returns a warning if the feed lists no days, has run out or will within a
// month. Otherwise it returns "".
func (f Feed) Notice(calendar string, now time.Time) string {
	last := f.Last.Format("2 January 2006")
	switch {
	case f.Last.IsZero():
		return fmt.Sprintf("calendar %q: %s gives it no holidays, so jobs run on all of them", calendar, f.Name)
	case now.After(f.Last.AddDate(0, 0, 1)):
		return fmt.Sprintf("calendar %q: %s ran out on %s, so jobs run on every holiday since; get a newer file", calendar, f.Name, last)
	case f.Last.Sub(now) <= feedNotice:
		return fmt.Sprintf("calendar %q: %s runs out on %s, and jobs will run on every later holiday; get a newer file", calendar, f.Name, last)
	}
	return ""
}
