package cluster

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// localZone returns a name by which other machines can load this one's zone, or "".
var localZone = sync.OnceValue(func() string {
	link, _ := os.Readlink("/etc/localtime")
	file, _ := os.ReadFile("/etc/timezone")
	now := time.Now()
	names := []string{strings.TrimPrefix(os.Getenv("TZ"), ":"), link, string(file)}
	if _, end := now.ZoneBounds(); end.IsZero() { // its offset never changes again
		names = append(names, strings.Replace(now.Format("Z07:00"), "Z", "UTC", 1))
	}
	for _, name := range names {
		if _, below, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = below
		}
		if zone, err := trigger.LoadZone(name); err == nil && zone != time.Local && agreesWithLocal(zone, now) {
			return zone.String()
		}
	}
	return ""
})

func agreesWithLocal(zone *time.Location, now time.Time) bool {
	for month := range 12 {
		t := now.AddDate(0, month, 0)
		_, local := t.Zone()
		if _, offset := t.In(zone).Zone(); offset != local {
			return false
		}
	}
	return true
}

// pinZone returns defs with a named zone in place of the local one. Otherwise
// their times would move whenever a machine in another zone took the lead.
func pinZone(defs core.Definitions, name string) (core.Definitions, error) {
	zone, err := trigger.LoadZone(name)
	if err != nil {
		return defs, err
	}
	pinned := map[trigger.Schedule]trigger.Schedule{}
	anyLocal := false
	defs.Triggers, defs.Calendars = slices.Clone(defs.Triggers), slices.Clone(defs.Calendars)
	for i, t := range defs.Triggers {
		if _, seen := pinned[t.Schedule]; !seen {
			pinned[t.Schedule] = t.Schedule
			if spec := trigger.SpecOf(t.Schedule); isLocal(spec) {
				spec.TZ, anyLocal = name, true
				if pinned[t.Schedule], err = spec.Parse(); err != nil {
					return defs, err
				}
			}
		}
		defs.Triggers[i].Schedule = pinned[t.Schedule]
	}
	for i, c := range defs.Calendars {
		if c.Zone == nil || c.Zone == time.Local {
			defs.Calendars[i].Zone, anyLocal = zone, true
		}
	}
	if anyLocal && name == "" {
		return defs, fmt.Errorf("%w zone: this machine's has no name to give the cluster; name one in the schedule, or set TZ", core.ErrInvalid)
	}
	return defs, nil
}

// isLocal reports whether a schedule names no zone, and would keep one.
func isLocal(spec trigger.Spec) bool {
	if spec.TZ != "" {
		return false
	}
	spec.TZ = "UTC"
	zoned, err := spec.Parse()
	return err == nil && trigger.SpecOf(zoned).TZ != ""
}
