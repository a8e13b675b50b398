package wall

import (
	"testing"
	"time"
)

func TestInTakesTheFirstPassAndTheEndOfAGap(t *testing.T) {
	for _, test := range []struct{ zone, wall, want string }{
		{"Europe/Berlin", "2027-03-28 02:30:00", "2027-03-28T03:00:00+02:00"},
		{"Europe/Berlin", "2027-10-31 02:30:00", "2027-10-31T02:30:00+02:00"},
		{"Europe/Berlin", "2027-10-31 03:00:00", "2027-10-31T03:00:00+01:00"},
		{"America/Chicago", "2027-03-14 02:30:00", "2027-03-14T03:00:00-05:00"},
		{"America/Chicago", "2027-11-07 01:30:00", "2027-11-07T01:30:00-05:00"},
		{"America/Chicago", "2040-12-31 12:00:00", "2040-12-31T12:00:00-06:00"},
		{"Australia/Lord_Howe", "2027-10-03 02:15:00", "2027-10-03T02:30:00+11:00"},
		{"Pacific/Apia", "2011-12-30 12:00:00", "2011-12-31T00:00:00+14:00"},
		{"UTC", "9999-12-31 12:00:00", "9999-12-31T12:00:00Z"},
		{"UTC", "0000-06-01 12:00:00", "0000-06-01T12:00:00Z"},
		{"Asia/Tokyo", "9999-12-31 12:00:00", "9999-12-31T12:00:00+09:00"},
	} {
		zone, _ := LoadZone(test.zone)
		shown, _ := time.Parse(time.DateTime, test.wall)
		if got := In(shown.Add(time.Millisecond), zone).Format(time.RFC3339); got != test.want {
			t.Errorf("%s in %s: got %s, want %s", test.wall, test.zone, got, test.want)
		}
	}
}

func TestLoadZone(t *testing.T) {
	for name, want := range map[string]string{
		"america/new_york": "America/New_York", "EUROPE/BERLIN": "Europe/Berlin", "utc": "UTC", "us/eastern": "US/Eastern",
		"etc/utc": "Etc/UTC", "GMT+8": "+08:00", "-0330": "-03:30", "UTC-00:30": "-00:30",
	} {
		zone, err := LoadZone(name + " ")
		if again, _ := LoadZone(want); err != nil || zone.String() != want || again != zone {
			t.Errorf("%q: got %v, %v; want the shared %s", name, zone, err, want)
		}
	}
	if zone, _ := LoadZone(""); zone != time.Local {
		t.Errorf("the empty name gave %v", zone)
	}
	for _, name := range []string{"Berlin", "+25:00", "Europe"} {
		if zone, err := LoadZone(name); err == nil {
			t.Errorf("%q gave %v", name, zone)
		}
	}
}

func TestZoneNameRefusesWhatWouldLoadDifferently(t *testing.T) {
	if name, err := ZoneName(time.FixedZone("CET", 3600)); name != "+01:00" || err != nil {
		t.Errorf("got %q, %v", name, err)
	}
	if name, err := ZoneName(time.FixedZone("odd", 3601)); err == nil {
		t.Errorf("an offset with seconds gave %q", name)
	}
}
