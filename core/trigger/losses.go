package trigger

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// rareSlots is the most slots that a trigger may have in a year for each to matter: one a week.
const rareSlots = 53

// Losses returns the slots that a rare trigger loses to its calendar in the year
// after now, and how many it has in all. A trigger is rare if that is no more than one
// a week. One that picks working days, or says [RollSkip], loses none.
func (t *Trigger) Losses(now time.Time, calendars Chain) (lost []time.Time, total int) {
	if t.Schedule == nil || t.Workday != 0 || t.Roll == RollSkip || t.FromEnd || t.validateTiming() != nil {
		return nil, 0
	}
	plain, limited := t.Series(t.Key, Chain{}), t.Series(t.Key, calendars)
	c, until := plain.Begin(series.InstantOf(now)), series.InstantOf(now.AddDate(1, 0, 0))
	for ; c.Slot != 0 && c.Slot < until; c = plain.Fire(c, c.Slot).Next {
		total++
		if total > rareSlots {
			return nil, 0
		}
		if limited.Loses(c, c.Slot) {
			lost = append(lost, c.Slot.Time())
		}
	}
	return lost, total
}
