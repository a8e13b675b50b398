package jobfile

import (
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A timing is what decides the slots that a trigger loses to its calendar.
type timing struct {
	schedule   trigger.Schedule
	calendar   string
	start, end time.Time
	delay      *time.Duration
	times      int
	roll       trigger.Roll
}

// lossWarnings remembers the warning of each timing, which many triggers may share.
type lossWarnings map[timing]string

// of says what a rare trigger loses to its calendar in a year, or is empty.
func (w lossWarnings) of(t *trigger.Trigger, calendars trigger.Chain, now time.Time) string {
	if t.Calendar == "" || t.Workday != 0 || t.FromEnd {
		return ""
	}
	key := timing{t.Schedule, t.Calendar, t.Start, t.End, t.Delay, t.Times, t.Roll}
	if _, known := w[key]; !known {
		w[key] = lossWarning(t, calendars, now)
	}
	return w[key]
}

func lossWarning(t *trigger.Trigger, calendars trigger.Chain, now time.Time) string {
	lost, total := t.Losses(now, calendars)
	if len(lost) == 0 {
		return ""
	}
	advice := `set roll to "previous" or "next" to move those on excluded days, or to "skip" if that is meant`
	if t.Roll != 0 {
		advice = "roll does not help in excluded hours, or where it would pass the start or the end"
	}
	zone, _ := trigger.LoadZone(trigger.SpecOf(t.Schedule).TZ) // the schedule was made with it
	return fmt.Sprintf("loses %d of its %d fires in the next year to calendar %q, the first on %s: %s",
		len(lost), total, t.Calendar, lost[0].In(zone).Format("Mon 2 Jan 2006"), advice)
}
