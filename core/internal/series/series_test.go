package series_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const day = 24 * time.Hour

var weekends = trigger.CalendarSpec{Weekdays: []string{"sat", "sun"}, TZ: "UTC"}

func TestSlots(t *testing.T) {
	berlin, _ := trigger.LoadZone("Europe/Berlin")
	date := func(month time.Month, day, hour, minute int) time.Time {
		return time.Date(2027, month, day, hour, minute, 0, 0, berlin)
	}
	now := date(1, 31, 9, 0) // a Sunday
	every := func(every, between string, days ...string) trigger.Schedule {
		return schedule(t, trigger.Spec{Every: every, Between: between, Days: days, TZ: "Europe/Berlin"})
	}
	for name, test := range map[string]struct {
		trigger trigger.Trigger
		want    string
	}{
		"an interval starts one interval on": {trigger.Trigger{Schedule: trigger.Every(time.Hour), Times: 2}, "Jan 31 10:00, Jan 31 11:00"},
		"a delay is the first slot":          {trigger.Trigger{Schedule: trigger.Every(time.Hour), Delay: new(time.Duration(0)), Times: 2}, "Jan 31 09:00, Jan 31 10:00"},
		"a delay holds cron back":            {trigger.Trigger{Schedule: trigger.MustCron("0 * * * *", berlin), Delay: new(time.Minute), Times: 1}, "Jan 31 10:00"},
		"a past start keeps its phase":       {trigger.Trigger{Schedule: trigger.Every(time.Hour), Start: date(1, 31, 7, 20), Times: 3}, "Jan 31 09:20"},
		"the epoch is a start like any":      {trigger.Trigger{Schedule: trigger.Every(day), Start: time.Unix(0, 0), End: date(2, 1, 9, 0)}, "Feb 1 01:00"},
		"a start just past fires":            {trigger.Trigger{Schedule: trigger.Every(time.Hour), Start: now.Add(-5 * time.Second), Times: 1}, "Jan 31 08:59"},
		"a time just past fires":             {trigger.Trigger{Schedule: trigger.At(now.Add(-5 * time.Second))}, "Jan 31 08:59"},
		"a time long past does not":          {trigger.Trigger{Schedule: trigger.At(now.Add(-6 * time.Second))}, ""},
		"boot is now":                        {trigger.Trigger{Schedule: trigger.AtBoot(), Start: date(1, 1, 0, 0)}, "Jan 31 09:00"},
		"an interval fires at its end":       {trigger.Trigger{Schedule: trigger.Every(time.Hour), End: date(1, 31, 10, 0)}, "Jan 31 10:00"},
		"days fire at their end":             {trigger.Trigger{Schedule: every("1 day", ""), End: date(2, 1, 9, 0)}, "Feb 1 09:00"},
		"cron fires at its end":              {trigger.Trigger{Schedule: trigger.MustCron("30 9 * * *", berlin), End: date(1, 31, 9, 30)}, "Jan 31 09:30"},
		"a window fires at its end":          {trigger.Trigger{Schedule: every("1h", "12:00-15:00"), End: date(1, 31, 12, 0)}, "Jan 31 12:00"},
		"months count from the start":        {trigger.Trigger{Schedule: every("1 month", ""), Start: now, Times: 3}, "Jan 31 09:00, Feb 28 09:00, Mar 31 09:00"},
		"months count from the adding":       {trigger.Trigger{Schedule: every("1 month", ""), Times: 2}, "Feb 28 09:00, Mar 31 09:00"},
		"years count from the start": {
			trigger.Trigger{Schedule: every("2 years", ""), Start: time.Date(2028, 2, 29, 9, 0, 0, 0, berlin), Times: 3}, "Feb 29 09:00, Feb 28 09:00, Feb 29 09:00",
		},
		"days come back after a gap": {
			trigger.Trigger{Schedule: every("1 day", ""), Start: date(3, 27, 2, 30), Times: 3}, "Mar 27 02:30, Mar 28 03:00, Mar 29 02:30",
		},
		"a window steps in elapsed time": {
			trigger.Trigger{Schedule: every("1h", "01:00-03:00"), Start: date(10, 31, 0, 0), Times: 4}, "Oct 31 01:00, Oct 31 02:00, Oct 31 02:00, Oct 31 03:00",
		},
		"a night belongs to its evening": {
			trigger.Trigger{Schedule: every("3h", "22:00-02:00", "tue"), Times: 3}, "Feb 2 22:00, Feb 3 01:00, Feb 9 22:00",
		},
		"whole days stop before midnight": {trigger.Trigger{Schedule: every("12h", "", "mon"), Times: 3}, "Feb 1 00:00, Feb 1 12:00, Feb 8 00:00"},
		"a long interval ends in range":   {trigger.Trigger{Schedule: trigger.Every(36500 * day)}, "Jan 7 09:00, Dec 14 09:00"},
		"a long period ends in range":     {trigger.Trigger{Schedule: every("100 years", "")}, "Jan 31 09:00, Jan 31 09:00"},
	} {
		newFixture(t, &test.trigger)
		if got := format(test.trigger.Upcoming(now, trigger.Chain{}, 5), berlin); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestMisfires(t *testing.T) {
	const h = time.Hour
	hourly := trigger.MustCron("@hourly", time.UTC)
	lunch := trigger.CalendarSpec{Between: "12:15-12:45", TZ: "UTC"}
	type want struct {
		slot   time.Duration // 0 for no run
		missed int
		next   time.Duration // 0 for none
	}
	for name, test := range map[string]struct {
		trigger trigger.Trigger
		now     time.Duration
		want    want
	}{
		"early is on time":             {trigger.Trigger{Schedule: hourly, Misfire: trigger.Skip}, 0, want{h, 0, 2 * h}},
		"the threshold is on time":     {trigger.Trigger{Schedule: hourly, Misfire: trigger.Skip}, h + 5*time.Second, want{h, 0, 2 * h}},
		"past the threshold":           {trigger.Trigger{Schedule: hourly, Misfire: trigger.Skip}, h + 5*time.Second + 1, want{0, 1, 2 * h}},
		"the next slot is due too":     {trigger.Trigger{Schedule: hourly, Misfire: trigger.Skip, MisfireThreshold: day}, 2 * h, want{0, 2, 3 * h}},
		"a late daily run still runs":  {trigger.Trigger{Schedule: trigger.Every(day)}, h + 6*time.Second, want{h, 0, h + day}},
		"smart skips it, as in Quartz": {trigger.Trigger{Schedule: trigger.Every(day), Misfire: trigger.Smart}, h + 6*time.Second, want{0, 1, h + day}},
		"once for the latest slot":     {trigger.Trigger{Schedule: trigger.Every(h)}, 4*h + h/2, want{4 * h, 3, 5 * h}},
		"catching up":                  {trigger.Trigger{Schedule: trigger.Every(h), Misfire: trigger.CatchUp}, 9 * h, want{h, 0, 2 * h}},
		"an interval's times run out":  {trigger.Trigger{Schedule: trigger.Every(h), Times: 3}, 9 * h, want{3 * h, 2, 0}},
		"cron's times count runs":      {trigger.Trigger{Schedule: hourly, Times: 3}, 9 * h, want{9 * h, 8, 10 * h}},
		"a single fire runs late":      {trigger.Trigger{Schedule: trigger.At(monday.Add(h))}, 9 * h, want{h, 0, 0}},
		"boot never misfires":          {trigger.Trigger{Schedule: trigger.AtBoot(), Misfire: trigger.Skip}, 9 * h, want{h, 0, 0}},
		"no run after the end":         {trigger.Trigger{Schedule: hourly, End: monday.Add(3 * h)}, 9 * h, want{0, 3, 0}},
		"no restart after the end":     {trigger.Trigger{Schedule: trigger.Every(h), End: monday.Add(3 * h), Misfire: trigger.FireNow}, 9 * h, want{0, 3, 0}},
		"no run while excluded":        {trigger.Trigger{Schedule: hourly, Misfire: trigger.FireOnceNow}, 12*h + h/2, want{0, 12, 13 * h}},
		"no restart's run either":      {trigger.Trigger{Schedule: trigger.Every(h), Misfire: trigger.NowWithExistingCount}, 12*h + h/2, want{0, 12, 13*h + h/2}},
	} {
		test.trigger.Start = monday.Add(h)
		s := newFixture(t, &test.trigger, lunch)
		step := s.Fire(s.Begin(after(0)), after(test.now))
		since := func(i series.Instant) time.Duration { return max(i.Sub(after(0)), 0) }
		if got := (want{since(step.Slot), step.Missed, since(step.Next.Slot)}); got != test.want || (step.FirstMissed == after(h)) != (got.missed > 0) {
			t.Errorf("%s: got %v from %v, want %v", name, got, step.FirstMissed.Time(), test.want)
		}
	}
}

func TestAYearOfDowntimeIsCountedExactly(t *testing.T) {
	for _, test := range []struct {
		spec      trigger.Spec
		calendars []trigger.CalendarSpec
		slots     int
	}{
		{trigger.Spec{Every: "1s"}, nil, 364 * 86400},
		{trigger.Spec{Every: "1 day", TZ: "Europe/Berlin"}, nil, 364},
		{trigger.Spec{Cron: "* * * * * ?", TZ: "Europe/Berlin"}, nil, 364 * 86400},
		{trigger.Spec{Cron: "*/30 2 * * *", TZ: "Europe/Berlin"}, nil, 364*2 - 1}, // one gap makes two into one
		{trigger.Spec{Every: "1m", Between: "09:00-17:00", Days: []string{"weekdays"}, TZ: "Europe/Berlin"}, nil, 260 * 481},
		{trigger.Spec{Every: "1s"}, []trigger.CalendarSpec{weekends}, 260 * 86400},
	} {
		s := newFixture(t, &trigger.Trigger{Schedule: schedule(t, test.spec), Start: monday}, test.calendars...)
		if step := s.Drop(s.Begin(after(0)), after(364*day)-1); step.Missed != test.slots || step.Capped {
			t.Errorf("%+v: got %+v, want %d slots", test.spec, step, test.slots)
		}
	}
}

func TestACappedCountStillFindsTheLatestSlot(t *testing.T) {
	s := newFixture(t, &trigger.Trigger{Schedule: trigger.Every(time.Minute), Start: monday}, trigger.CalendarSpec{Cron: "1/2 * * * *", TZ: "UTC"})
	step := s.Fire(s.Begin(after(0)), after(365*day+time.Second))
	if !step.Capped || step.Missed < 1000 || step.Slot != after(365*day) || step.Next.Slot != after(365*day+2*time.Minute) {
		t.Errorf("got %+v", step)
	}
}

func TestDropAndSkipNext(t *testing.T) {
	s := newFixture(t, &trigger.Trigger{Schedule: trigger.Every(time.Hour)})
	c := s.Begin(after(0))
	if step := s.Drop(c, after(time.Minute)); step != (series.Advance{Next: c}) {
		t.Errorf("nothing was due, but got %+v", step)
	}
	step := s.SkipNext(c)
	if step.Slot != 0 || step.Missed != 1 || step.FirstMissed != c.Slot || step.Next.Slot != after(2*time.Hour) {
		t.Errorf("got %+v", step)
	}
	if again := s.Seek(step.Next, after(0)); again != step.Next {
		t.Errorf("the skipped slot came back: %+v", again)
	}
}

func TestJitterIsFixedAndSpread(t *testing.T) {
	s := newFixture(t, &trigger.Trigger{Schedule: trigger.Every(time.Hour), Start: monday, Jitter: time.Minute})
	c := s.Begin(after(0))
	// A change here would move the fires of every stored trigger.
	if got := s.Due(c).Sub(c.Slot); got != 24000497127 {
		t.Errorf("the jitter is %d", got)
	}
	var bySixth [6]int
	for range 600 {
		s.Key += "x"
		bySixth[s.Due(c).Sub(c.Slot)/(10*time.Second)]++
	}
	for _, n := range bySixth {
		if n < 60 {
			t.Errorf("uneven spread: %v", bySixth)
		}
	}
}

func TestTheUsualPathsDoNotAllocate(t *testing.T) {
	for _, text := range []string{"1s", "* * * * * ?", "1 day", "1m 09:00-17:00"} {
		zone, _ := trigger.LoadZone("Europe/Berlin")
		parsed, _ := trigger.ParseSchedule(text, zone)
		s := newFixture(t, &trigger.Trigger{Schedule: parsed, Jitter: time.Second, Misfire: trigger.Smart}, weekends)
		if n := testing.AllocsPerRun(10, func() {
			_ = s.Trigger.Validate()
			c := s.Trigger.Series(s.Key, s.Chain).Begin(after(0))
			s.Fire(s.Fire(c, s.Due(c)).Next, after(9*day))
		}); n != 0 {
			t.Errorf("%s: %v allocations", text, n)
		}
	}
}

func TestAWindowOfWholeDays(t *testing.T) {
	berlin, err := trigger.LoadZone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	saturday := time.Date(2027, 10, 30, 12, 0, 0, 0, berlin) // the Sunday has 25 hours
	for every, want := range map[time.Duration]string{24 * time.Hour: "Nov 7 00:00", time.Hour: "Oct 31 01:00"} {
		sundays := trigger.Trigger{Schedule: trigger.Daily(trigger.Window{Every: every, Days: []time.Weekday{time.Sunday}, Zone: berlin})}
		if got := sundays.Upcoming(saturday, trigger.Chain{}, 2)[1].In(berlin).Format("Jan 2 15:04"); got != want {
			t.Errorf("every %v: the second fire is on %s, want %s", every, got, want)
		}
	}
}
