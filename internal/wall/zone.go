package wall

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // zones must work in an empty container too

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

// zones holds every zone loaded so far, under its own name and in lower case.
var zones = struct {
	sync.RWMutex
	byName map[string]*time.Location
}{byName: map[string]*time.Location{}}

func loaded(name string) *time.Location {
	zones.RLock()
	defer zones.RUnlock()
	return zones.byName[name]
}

// LoadZone returns the one shared zone with an IANA name, a fixed offset east of
// Greenwich such as +05:30 or GMT+8, or a POSIX rule that has dates of daylight
// saving. The empty name is [Local].
func LoadZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if name == "" || strings.EqualFold(name, "local") {
		return Local(), nil
	}
	return loadShared(name)
}

func loadShared(name string) (*time.Location, error) {
	if zone := loaded(name); zone != nil {
		return zone, nil
	}
	lower := strings.ToLower(name)
	if zone := loaded(lower); zone != nil {
		return zone, nil
	}
	zone := findZone(name)
	if zone == nil {
		return nil, fmt.Errorf("unknown time zone %.60q: use a name such as Europe/Berlin or UTC", name)
	}
	zones.Lock()
	defer zones.Unlock()
	if first := zones.byName[zone.String()]; first != nil {
		zone = first
	}
	zones.byName[zone.String()], zones.byName[lower] = zone, zone
	return zone, nil
}

var (
	offsetName = lazy.Regexp(`^(?i:UTC|GMT)?([+-])(0?\d|1[0-8])(?::?([0-5]\d))?$`)
	// The capitals of most IANA names: an abbreviation, or the start of a word.
	capitals = lazy.Regexp(`^us/[a-z]|/(?:utc|gmt)|(?:^|[/_-])[a-z]`)
)

func findZone(name string) *time.Location {
	if m := offsetName().FindStringSubmatch(name); m != nil {
		hours, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + "0" + m[3])
		offset := hours*3600 + minutes*60
		return time.FixedZone(formatOffset(offset), offset)
	}
	if isRuleWithDates(name) {
		zone, _ := loadPOSIX(name) // nil if its dates are not valid
		return zone
	}
	titled := capitals().ReplaceAllStringFunc(strings.ToLower(name), strings.ToUpper)
	for _, spelling := range []string{name, strings.ToUpper(name), titled} {
		if zone, err := time.LoadLocation(spelling); err == nil {
			return zone
		}
	}
	return nil
}

func formatOffset(offset int) string {
	return strings.TrimSuffix(time.Time{}.In(time.FixedZone("", offset)).Format("-07:00:00"), ":00")
}

// ZoneName returns the name under which [LoadZone] finds the same rules again.
// That of the local zone, which nil stands for, is empty.
func ZoneName(zone *time.Location) (string, error) {
	if OrLocal(zone) == Local() {
		return "", Check(zone)
	}
	name := zone.String()
	if zone == time.UTC || loaded(name) == zone {
		return name, nil
	}
	// A fixed zone's name is only a label: "CET" would load with summer time.
	t := time.Unix(0, 0).In(zone)
	start, end := t.ZoneBounds()
	if start.IsZero() && end.IsZero() {
		_, offset := t.Zone()
		name = formatOffset(offset)
	}
	_, err := LoadZone(name)
	return name, err
}
