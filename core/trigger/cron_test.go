package trigger

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// Programs call Cron, and the console's form ParseSchedule.
var cronReaders = map[string]func(string, *time.Location) (Schedule, error){"Cron": Cron, "ParseSchedule": ParseSchedule}

func TestRobfigsSpellings(t *testing.T) {
	for text, want := range map[string]Spec{
		"@every 1h30m":                   {Every: "1h30m"},
		" @EVERY\t90s ":                  {Every: "1m30s"},
		"TZ=Asia/Tokyo @every 2 weeks":   {Every: "2 weeks", TZ: "Asia/Tokyo"},
		"CRON_TZ=Asia/Tokyo 30 4 * * *":  {Cron: "30 4 * * *", TZ: "Asia/Tokyo"},
		"TZ=Europe/Berlin 0 30 4 * * ?":  {Cron: "0 30 4 * * ?", TZ: "Europe/Berlin"},
		"CRON_TZ=America/Chicago @daily": {Cron: "@daily", TZ: "America/Chicago"},
		"CRON_TZ=Asia/Tokyo @reboot":     {Cron: "@reboot"},
	} {
		for name, read := range cronReaders {
			if got, err := read(text, time.UTC); err != nil || !reflect.DeepEqual(SpecOf(got), want) {
				t.Errorf("%s(%q) = %+v, %v; want %+v", name, text, SpecOf(got), err, want)
			}
		}
	}
}

func TestOtherDialectsAreNamedOnEveryLine(t *testing.T) {
	for text, want := range map[string]string{
		"cron(0 12 * * ? *)":      "EventBridge",
		"rate(5 minutes)":         `"@every 5m"`,
		"rate(1 day)":             `"@every 1d"`,
		"H/15 * * * *":            "Jenkins",
		"0 H * * *":               "Jenkins",
		"Mon..Fri *-*-* 08:00:00": "systemd",
		"@every_minute":           "FreeBSD",
		"@every":                  "takes an interval",
		"@every 0s":               "longer than zero",
		"TZ=Mars/Io @every 1h":    "unknown time zone",
	} {
		for name, read := range cronReaders {
			if _, err := read(text, time.UTC); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s(%q): got %v, want %s", name, text, err, want)
			}
		}
	}
	if MustCron("@every 5m", nil) != Every(5*time.Minute) || MustCron("@every 1d", nil) != Every(24*time.Hour) {
		t.Error("the spelling for a rate is not that interval")
	}
}
