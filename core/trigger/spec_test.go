package trigger

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
)

func TestSchedulesAsPeopleTypeThem(t *testing.T) {
	zone, _ := LoadZone("Asia/Tokyo")
	office := Window{Every: 15 * time.Minute, Between: Hours{9 * time.Hour, 17 * time.Hour}, Zone: zone}
	on := func(w Window, days ...time.Weekday) Schedule { w.Days = days; return Daily(w) }
	for text, want := range map[string]Schedule{
		"30 2 * * *":           MustCron("30 2 * * *", zone),
		" @daily ":             MustCron("@daily", zone),
		"@REBOOT":              AtBoot(),
		"5m":                   Every(5 * time.Minute),
		"Every 1h 30m":         Every(90 * time.Minute),
		"@every 1.5s":          Every(1500 * time.Millisecond),
		"every hour":           Every(time.Hour),
		"2 Hours":              Every(2 * time.Hour),
		"every 1d":             Every(day),
		"every day":            EveryCalendar(1, Day, zone),
		"every 2 weeks":        EveryCalendar(2, Week, zone),
		"1 month":              EveryCalendar(1, Month, zone),
		"3MONTHS":              EveryCalendar(3, Month, zone),
		"2 calendar hours":     EveryCalendar(2, Hour, zone),
		"at 2027-03-01 09:00":  At(time.Date(2027, 3, 1, 9, 0, 0, 0, zone)),
		"2027-03-01 09:00":     At(time.Date(2027, 3, 1, 9, 0, 0, 0, zone)),
		"every 15m 9:00-17:00": Daily(office),

		"every 15m 09:00-17:00 mon-fri":                      on(office, 1, 2, 3, 4, 5),
		"every 15 minutes from 9am to 5pm on weekdays":       on(office, 1, 2, 3, 4, 5),
		"15m between 09:00 – 17:00 on Sat - Mon, Wednesdays": on(office, 6, 0, 1, 3),
		"every 1h weekends":                                  on(Window{Every: time.Hour, Between: allDay, Zone: zone}, 0, 6),
		"every 1h mon-sun":                                   Daily(Window{Every: time.Hour, Between: allDay, Zone: zone}),
	} {
		got, err := ParseSchedule(text, zone)
		if got != want {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
		checkRoundTrips(t, want, zone)
	}
}

func checkRoundTrips(t *testing.T, s Schedule, zone *time.Location) {
	t.Helper()
	if got, err := SpecOf(s).Parse(); got != s {
		t.Errorf("%+v: got %v, %v; want %v", SpecOf(s), got, err, s)
	}
	if got, err := ParseSchedule(FormatSchedule(s), zone); got != s {
		t.Errorf("%q: got %v, %v; want %v", FormatSchedule(s), got, err, s)
	}
}

func TestSchedulesInEnglish(t *testing.T) {
	for want, s := range map[string]Schedule{
		"every 1h30m":                   Every(90 * time.Minute),
		"every month":                   EveryCalendar(1, Month, nil),
		"every 2 days":                  EveryCalendar(2, Day, nil),
		"at 02:30 daily":                MustCron("30 2 * * *", nil),
		"at boot":                       AtBoot(),
		"once at 2027-03-01 09:00":      At(time.Date(2027, 3, 1, 9, 0, 0, 0, time.Local)),
		"every 15m 09:00-17:00 mon-fri": schedule(t, Spec{Every: "15m", Between: "9:00-17:00", Days: []string{"weekdays"}}),
	} {
		if got := s.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSpecErrorsNameTheField(t *testing.T) {
	for want, spec := range map[string]Spec{
		"every: a schedule takes exactly one":   {},
		"at: a schedule takes exactly one":      {Cron: "@daily", At: "2027-01-01"},
		`every: "30" is not a duration: 30 has`: {Every: "30"},
		"every: the interval must be longer":    {Every: "0 days"},
		"every: the interval must not be":       {Every: "9999999999999 hours"},
		"every: a window starts afresh":         {Every: "2 weeks", Days: []string{"mon"}},
		"cron: ":                                {Cron: "* *"},
		"at: cannot read":                       {At: "01/02/2027"},
		"at: it must be in the years":           {At: "9999-01-01"},
		"tz: unknown time zone":                 {Every: "1s", TZ: "Berlin"},
		"between: it goes with every":           {Cron: "@daily", Between: "09:00-17:00"},
		`between: "25:00" is not`:               {Every: "1s", Between: "09:00-25:00"},
		`days: "1" is not`:                      {Every: "1s", Days: []string{"1"}},
		"days: no day is named":                 {Every: "1s", Days: []string{" "}},
	} {
		_, err := spec.Parse()
		if _, ok := errors.AsType[*FieldError](err); !ok || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParseSchedule(f *testing.F) {
	for _, text := range []string{"every 15m 22:00-06:00 fri-mon", "3 months", "at 1 March 2027 9am +01:00", "0 0 L * *", "1.5h 3ns"} {
		f.Add(text)
	}
	zone, _ := LoadZone("America/Havana")
	weekdaysOnly, err := NewChain("c", lookupIn(map[string]*Calendar{"c": {Weekdays: []time.Weekday{time.Saturday, time.Sunday}}}))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseSchedule(text, zone)
		if err != nil {
			return
		}
		checkRoundTrips(t, s, zone)
		rules := new(Trigger{Schedule: s}).Series("fuzzed", weekdaysOnly)
		later := series.InstantOf(monday.Add(9 * day))
		if step := rules.Fire(rules.Begin(series.InstantOf(monday)), later); step.Slot > later && step.Missed > 0 || step.Missed < 0 {
			t.Errorf("%q: %+v", text, step)
		}
	})
}
