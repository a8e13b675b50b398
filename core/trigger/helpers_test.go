package trigger

import (
	"strconv"
	"strings"
	"time"
)

// failer is what [testing.TB] and rapid's T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// monday is 2027-01-04 00:00 UTC.
var monday = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

func after(d time.Duration) Instant { return InstantOf(monday.Add(d)) }

func schedule(t failer, spec Spec) Schedule {
	t.Helper()
	s, err := spec.Parse()
	if err != nil {
		t.Fatalf("%+v: %v", spec, err)
	}
	return s
}

// newChain makes each calendar the base of the next.
func newChain(specs ...CalendarSpec) (Chain, error) {
	calendars, name := map[string]*Calendar{}, ""
	for i, spec := range specs {
		c, err := spec.Parse()
		if err != nil {
			return Chain{}, err
		}
		c.Base, name = name, strconv.Itoa(i)
		calendars[name] = &c
	}
	return NewChain(name, lookupIn(calendars))
}

func lookupIn(calendars map[string]*Calendar) func(string) (*Calendar, bool) {
	return func(name string) (*Calendar, bool) {
		c, ok := calendars[name]
		return c, ok
	}
}

func series(t failer, trigger *Trigger, calendars ...CalendarSpec) Series {
	t.Helper()
	trigger.Key = "test"
	if err := trigger.Validate(); err != nil {
		t.Fatalf("%v", err)
	}
	chain, err := newChain(calendars...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return Series{Trigger: trigger, Key: trigger.Key, Calendars: chain}
}

func format(times []time.Time, zone *time.Location) string {
	texts := make([]string, len(times))
	for i, t := range times {
		texts[i] = t.In(zone).Format("Jan 2 15:04")
	}
	return strings.Join(texts, ", ")
}
