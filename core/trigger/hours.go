package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// Hours is a part of the day, as two times on the clock counted from midnight.
// Both ends are included. If To is before From, it runs past midnight.
type Hours struct{ From, To time.Duration }

var allDay = Hours{To: 24 * time.Hour}

// String returns the hours as "09:00-17:00".
func (h Hours) String() string {
	return timetext.FormatClock(h.From) + "-" + timetext.FormatClock(h.To)
}

func (h Hours) validate() error {
	switch {
	case h.From < 0 || h.To < 0 || h.From >= allDay.To || h.To > allDay.To:
		return errors.New("it must start from 00:00 to 23:59:59, and end by 24:00")
	case h.From%time.Second != 0 || h.To%time.Second != 0:
		return errors.New("the times must be whole seconds")
	}
	return nil
}

// rangeMark is what people put between the ends of a range.
var rangeMark = lazy.Regexp(`(?i)\s*(?:-|–|—|\.\.|\bto\b)\s*`)

func parseHours(text string) (Hours, error) {
	ends := rangeMark().Split(text, 3)
	if len(ends) != 2 {
		return Hours{}, fmt.Errorf("%.40q is not a range of times such as 09:00-17:00", text)
	}
	from, fromErr := timetext.ParseClock(ends[0])
	to, toErr := timetext.ParseClock(ends[1])
	hours := Hours{from, to}
	return hours, cmp.Or(fromErr, toErr, hours.validate())
}
