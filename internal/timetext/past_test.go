package timetext_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/internal/timetext"
)

func TestParsePast(t *testing.T) {
	now := time.Date(2027, 3, 8, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"12h": "03-08 00:00", " 7D ": "03-01 12:00", "1h 30m": "03-08 10:30", "2 days  Ago": "03-06 12:00", "Now": "03-08 12:00",
		"2027-03-01": "03-01 00:00", "20270302": "03-02 00:00", "1 March 2027 9am": "03-01 09:00",
		"Yesterday": "03-07 00:00", "today 9am": "03-08 09:00", "yesterday at 22:30": "03-07 22:30", "today please": "",
		"12": "", "ago": "", "01/02/2027": "", "": "",
	} {
		got, err := timetext.ParsePast(text, now, time.UTC)
		if (err != nil) != (want == "") || err == nil && got.Format("01-02 15:04") != want {
			t.Errorf("%q gives %v, %v; want %q", text, got, err, want)
		}
	}
}
