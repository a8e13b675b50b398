package series_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/trigger"
)

func benchmarkKinds(b *testing.B, run func(b *testing.B, s fixture)) {
	const tz = "Europe/Berlin"
	for _, kind := range []struct {
		name      string
		spec      trigger.Spec
		calendars []trigger.CalendarSpec
	}{
		{"every", trigger.Spec{Every: "1s"}, nil},
		{"cron", trigger.Spec{Cron: "* * * * * ?", TZ: tz}, nil},
		{"days", trigger.Spec{Every: "1 day", TZ: tz}, nil},
		{"window", trigger.Spec{Every: "1m", Between: "09:00-17:00", TZ: tz}, nil},
		{"every+weekends", trigger.Spec{Every: "1s"}, []trigger.CalendarSpec{{Weekdays: []string{"weekends"}, TZ: tz}}},
		{"cron+hours", trigger.Spec{Cron: "* * * * *", TZ: tz}, []trigger.CalendarSpec{{Between: "01:00-05:00", TZ: tz}}},
	} {
		b.Run(kind.name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, newFixture(b, &trigger.Trigger{Schedule: schedule(b, kind.spec)}, kind.calendars...))
		})
	}
}

func BenchmarkBegin(b *testing.B) {
	benchmarkKinds(b, func(b *testing.B, s fixture) {
		for now := after(1); b.Loop(); now++ {
			s.Begin(now)
		}
	})
}

func BenchmarkStepOnTime(b *testing.B) {
	benchmarkKinds(b, func(b *testing.B, s fixture) {
		for c := s.Begin(after(0)); b.Loop(); {
			s.Fire(c, c.Slot)
		}
	})
}

// The store makes a trigger's series anew for each use.
func BenchmarkMakeAndStep(b *testing.B) {
	benchmarkKinds(b, func(b *testing.B, s fixture) {
		for c := s.Begin(after(0)); b.Loop(); {
			s.Trigger.Series(s.Key, s.Chain).Fire(c, c.Slot)
		}
	})
}

func BenchmarkStepAfterAYear(b *testing.B) {
	benchmarkKinds(b, func(b *testing.B, s fixture) {
		for c, now := s.Begin(after(0)), after(365*day); b.Loop(); {
			s.Fire(c, now)
		}
	})
}

func BenchmarkCronShared(b *testing.B) {
	for b.Loop() {
		trigger.MustCron("*/5 * * * * ?", time.UTC)
	}
}

func BenchmarkValidate(b *testing.B) {
	benchmarkKinds(b, func(b *testing.B, s fixture) {
		for b.Loop() {
			_ = s.Trigger.Validate()
		}
	})
}

func BenchmarkBeginWithEverySlotExcluded(b *testing.B) {
	for _, c := range hopeless {
		b.Run(c.name, func(b *testing.B) {
			s := c.series(b)
			for b.Loop() {
				s.Begin(after(0))
			}
		})
	}
}

func BenchmarkDropAYearOfRareSlots(b *testing.B) {
	s := newFixture(b, &trigger.Trigger{Schedule: trigger.MustCron("* * * * *", time.UTC)}, trigger.CalendarSpec{Cron: "0 * * 2-31 * ?", TZ: "UTC"})
	for c := s.Begin(after(0)); b.Loop(); {
		s.Drop(c, after(365*day))
	}
}

func BenchmarkNewChain(b *testing.B) {
	var fridays []trigger.Date
	for t := monday.Add(4 * day); t.Year() < 2100; t = t.Add(7 * day) {
		fridays = append(fridays, trigger.Date{Year: t.Year(), Month: t.Month(), Day: t.Day()})
	}
	for name, c := range map[string]*trigger.Calendar{
		"weekends":         {Weekdays: []time.Weekday{time.Saturday, time.Sunday}},
		"3800 dates":       {Dates: fridays},
		"all but the last": {Cron: "* * * * * ? 1970-2098"},
		"everything":       {Cron: "* * * * *"},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = trigger.NewChain("c", lookupIn(map[string]*trigger.Calendar{"c": c}))
			}
		})
	}
}

func BenchmarkWorkingDays(b *testing.B) {
	const tz = "Europe/Berlin"
	bank := trigger.CalendarSpec{Weekdays: []string{"weekends"}, TZ: tz}
	shut := trigger.CalendarSpec{Cron: "* * * 2-6 *", TZ: tz}
	nights := trigger.CalendarSpec{Weekdays: []string{"weekends"}, Outside: "20:00-23:00", TZ: tz}
	for _, c := range []struct {
		name, cron string
		def        trigger.Trigger
		calendar   trigger.CalendarSpec
	}{
		{"roll monthly", "0 9 25 * *", trigger.Trigger{Roll: trigger.RollPrevious}, bank},
		{"roll each minute", "* * * * *", trigger.Trigger{Roll: trigger.RollNextInMonth}, bank},
		{"roll over five months", "0 9 * * *", trigger.Trigger{Roll: trigger.RollPrevious}, shut},
		{"roll in vain", "0 9 * * *", trigger.Trigger{Roll: trigger.RollNext}, nights},
		{"workday", "0 9 * * *", trigger.Trigger{Workday: trigger.Workdays(3)}, bank},
		{"workday in vain", "0 9 * * *", trigger.Trigger{Workday: trigger.Workdays(25)}, bank},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			c.def.Calendar, c.def.Schedule = "c", schedule(b, trigger.Spec{Cron: c.cron, TZ: tz})
			s := newFixture(b, &c.def, c.calendar)
			for days := 0; b.Loop(); days++ {
				s.Begin(after(time.Duration(days%365) * day))
			}
		})
	}
}
