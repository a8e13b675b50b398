package series_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A model works out a trigger's slots from its definition, a day at a time.
type model struct {
	def       *trigger.Trigger
	zone      *time.Location     // of the schedule
	calendars []trigger.Calendar // each the base of the next
	// The schedule has a slot at each of clocks, on the days that on accepts.
	clocks []time.Duration
	on     func(date time.Time) bool
}

// closed reports whether the day of t is excluded.
func (m *model) closed(t time.Time) bool {
	return m.closedOn(func(c *trigger.Calendar) time.Time { return t.In(c.Zone) })
}

func (m *model) closedOn(dateIn func(*trigger.Calendar) time.Time) bool {
	for i := range m.calendars {
		c := &m.calendars[i]
		t := dateIn(c)
		date := trigger.Date{Year: t.Year(), Month: t.Month(), Day: t.Day()}
		madeUp := slices.ContainsFunc(m.calendars, func(c trigger.Calendar) bool { return slices.Contains(c.Makeup, date) })
		included := slices.ContainsFunc(m.calendars[i:], func(c trigger.Calendar) bool { return slices.Contains(c.Include, date) })
		weekly := slices.Contains(c.Weekdays, t.Weekday()) || c.Cron != "" && t.Weekday() == time.Friday
		if !included && (weekly && !madeUp || slices.Contains(c.Dates, date) || slices.Contains(c.Monthdays, t.Day())) {
			return true
		}
	}
	return false
}

func (m *model) excluded(t time.Time) bool {
	return m.closed(t) || slices.ContainsFunc(m.calendars, func(c trigger.Calendar) bool {
		return c.Between != nil && t.In(c.Zone).Hour() >= 16 && t.In(c.Zone).Hour() < 18
	})
}

func (m *model) inCalendar(t time.Time) time.Time { return t.In(m.calendars[len(m.calendars)-1].Zone) }

// rolled returns when a slot fires that the clock is to show at shown.
func (m *model) rolled(shown time.Time) time.Time {
	walk := func(direction int) time.Time {
		for days := 0; ; days += direction {
			if t := wall.In(shown.AddDate(0, 0, days), m.zone); !m.closed(t) {
				return t
			}
		}
	}
	slot := wall.In(shown, m.zone)
	switch {
	case m.def.Roll == trigger.RollNext, m.def.Roll == trigger.RollNextInMonth && m.inCalendar(walk(1)).Month() == m.inCalendar(slot).Month():
		return walk(1)
	case m.def.Roll == trigger.RollPrevious, m.def.Roll == trigger.RollNextInMonth:
		return walk(-1)
	}
	return slot
}

func (m *model) onWorkday(slot time.Time) bool {
	slot = m.inCalendar(slot)
	var open []int
	for date := time.Date(slot.Year(), slot.Month(), 1, 0, 0, 0, 0, time.UTC); date.Month() == slot.Month(); date = date.Add(day) {
		if !m.closedOn(func(*trigger.Calendar) time.Time { return date }) {
			open = append(open, date.Day())
		}
	}
	i, places := slices.Index(open, slot.Day()), m.def.Workday.Places()
	return i >= 0 && (slices.Contains(places, i+1) || slices.Contains(places, i-len(open)))
}

// slots returns those from from to before until.
func (m *model) slots(from, until time.Time) (slots []series.Instant) {
	const margin = 90 * day // more than the longest closure that is drawn
	bounded := func(t time.Time) bool { return !t.Before(m.def.Start) && (m.def.End.IsZero() || !t.After(m.def.End)) }
	for date := from.Truncate(day).Add(-margin); date.Before(until.Add(margin)); date = date.Add(day) {
		for _, clock := range m.clocks {
			if !m.on(date) || !bounded(wall.In(date.Add(clock), m.zone)) {
				continue
			}
			t := m.rolled(date.Add(clock))
			if bounded(t) && !t.Before(from) && t.Before(until) && !m.excluded(t) && (m.def.Workday == 0 || m.onWorkday(t)) {
				slots = append(slots, series.InstantOf(t))
			}
		}
	}
	slices.Sort(slots)
	return slices.Compact(slots)
}

var modelZones = []string{"UTC", "Europe/Berlin", "Europe/London", "America/Santiago", "Asia/Tokyo"}

func drawDates(t *rapid.T, label string, from time.Time) (dates []string) {
	for range rapid.IntRange(0, 3).Draw(t, label) {
		first := from.AddDate(0, 0, rapid.IntRange(0, 100).Draw(t, "first"))
		for n := range pick(t, "days", 1, 1, 1, 4, 9) {
			dates = append(dates, first.AddDate(0, 0, n).Format(time.DateOnly))
		}
	}
	return dates
}

func drawCalendars(t *rapid.T, tz string, from time.Time) []trigger.CalendarSpec {
	specs := make([]trigger.CalendarSpec, rapid.IntRange(1, 2).Draw(t, "calendars"))
	for i := range specs {
		specs[i] = trigger.CalendarSpec{
			TZ:       pick(t, "calendar's tz", tz, tz, tz, pick(t, "other tz", modelZones...)),
			Weekdays: pick(t, "weekdays", []string{"sat,sun"}, []string{"sat,sun"}, []string{"sun"}, nil),
			Dates:    drawDates(t, "holidays", from), Include: drawDates(t, "include", from), Makeup: drawDates(t, "makeup", from),
			Monthdays: pick(t, "monthdays", nil, nil, []int{1, 2}, []int{30, 31}),
			Cron:      pick(t, "cron", "", "", "", "* * * * fri"), Between: pick(t, "between", "", "", "16:00-17:59:59"),
		}
	}
	if rapid.IntRange(0, 5).Draw(t, "shutdown") == 0 {
		for n := range 45 {
			specs[0].Dates = append(specs[0].Dates, from.AddDate(0, 0, 20+n).Format(time.DateOnly))
		}
	}
	return specs
}

// drawModel draws a trigger, and a time some weeks before a change of daylight saving.
func drawModel(t *rapid.T) (*model, fixture, time.Time) {
	tz := pick(t, "tz", modelZones...)
	now := time.Date(2027, pick(t, "month", time.February, time.August), rapid.IntRange(10, 28).Draw(t, "day"), 11, 7, 0, 0, time.UTC)
	m := &model{def: &trigger.Trigger{Calendar: "c"}, on: func(time.Time) bool { return true }}
	m.zone, _ = trigger.LoadZone(tz)
	spec, start := trigger.Spec{TZ: tz}, pick(t, "start", time.Time{}, now.Add(9*day))
	const h = time.Hour
	switch pick(t, "schedule", "monthly", "daily", "midnight", "weekends", "period", "window") {
	case "monthly":
		spec.Cron, m.clocks = "30 2,17 1,25,28 * *", []time.Duration{5 * h / 2, 35 * h / 2}
		m.on = func(date time.Time) bool { return slices.Contains([]int{1, 25, 28}, date.Day()) }
	case "daily":
		spec.Cron, m.clocks = "30 1,9 * * *", []time.Duration{3 * h / 2, 19 * h / 2}
	case "midnight":
		spec.Cron, m.clocks = "0 0,23 * * *", []time.Duration{0, 23 * h}
	case "weekends":
		spec.Cron, m.clocks = "30 2 * * sat,sun", []time.Duration{5 * h / 2}
		m.on = func(date time.Time) bool { return date.Weekday()%6 == 0 }
	case "period":
		first := now.Truncate(day).Add(2 * day)
		spec.Every, start, m.clocks = "3 days", wall.In(first.Add(5*h/2), m.zone), []time.Duration{5 * h / 2}
		m.on = func(date time.Time) bool { return date.Sub(first)%(3*day) == 0 }
	case "window":
		spec.Every, spec.Between, spec.Days, m.clocks = "4h", "09:00-17:00", []string{"thu-sun"}, []time.Duration{9 * h, 13 * h, 17 * h}
		m.on = func(date time.Time) bool { return date.Weekday() >= time.Thursday || date.Weekday() == time.Sunday }
	}
	m.def.Schedule, m.def.Start, m.def.End = schedule(t, spec), start, pick(t, "end", time.Time{}, now.Add(80*day))
	m.def.Jitter = pick(t, "jitter", 0, time.Minute, 3*day)
	m.def.Roll = pick(t, "roll", trigger.RollPrevious, trigger.RollNext, trigger.RollNextInMonth, 0)
	if m.def.Roll == 0 {
		m.def.Workday = trigger.Workdays(pick(t, "workday", []int{3}, []int{-1}, []int{1, 2, 15, -3}, []int{22}, nil)...)
	}
	specs := drawCalendars(t, tz, now)
	for _, spec := range specs {
		c, err := spec.Parse()
		if err != nil {
			t.Fatal(err)
		}
		m.calendars = append(m.calendars, c)
	}
	return m, newFixture(t, m.def, specs...), now
}

func wantSlots(t *rapid.T, what string, got, want []series.Instant) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		g, w := append(got, 0)[i], append(want, 0)[i]
		if g != w {
			t.Fatalf("%s: slot %d is %v, want %v", what, i, g.Time().UTC(), w.Time().UTC())
		}
	}
}

func TestSlotsAreThoseOfADayByDayModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, s, now := drawModel(t)
		until := now.Add(100 * day)
		from, end := series.InstantOf(now), series.InstantOf(until)
		want := m.slots(now, until)

		var got []series.Instant
		c := s.Begin(from)
		for c.Slot != 0 && c.Slot < end {
			due := s.Due(c)
			step := s.Fire(c, due)
			if step.Slot != c.Slot || due < c.Slot || step.Next.Slot != 0 && due >= step.Next.Slot || m.excluded(due.Time()) {
				t.Fatalf("slot %v is due at %v, and comes to %+v", c.Slot.Time(), due.Time(), step)
			}
			if source := s.MovedFrom(c, c.Slot); source != 0 && !m.closed(source.Time()) {
				t.Fatalf("slot %v was moved from %v, a working day", c.Slot.Time(), source.Time())
			}
			got, c = append(got, c.Slot), step.Next
		}
		wantSlots(t, "firing", got, want)
		wantSlots(t, "backfilling", slices.Collect(s.Between(s.Begin(end), from, end)), want)

		// A search may begin anywhere, as after a restart or an edit.
		s.Jitter = 0
		at := from.Add(time.Duration(rapid.IntRange(0, 100*24).Draw(t, "hours")) * time.Hour)
		passed, _ := slices.BinarySearch(want, at+1)
		if passed < len(want) {
			wantSlots(t, "seeking", []series.Instant{s.Seek(s.Begin(from), at+1).Slot}, want[passed:passed+1])
		}
		if step := s.Drop(s.Begin(from), at); step.Missed != passed || passed > 0 && step.Next.Previous != want[passed-1] {
			t.Fatalf("%d slots were due by %v, but got %+v", passed, at.Time(), step)
		}
		if has := s.HasSlotIn(s.Begin(from), from, at); has != (passed > 0) {
			t.Fatalf("%d slots were due by %v, but a gate sees %v", passed, at.Time(), has)
		}
	})
}
