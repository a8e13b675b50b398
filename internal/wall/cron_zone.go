package wall

import (
	"fmt"
	"strings"
	"time"
)

// LoadCronZone is [LoadZone] for the value of CRON_TZ, which cron reads as POSIX
// does: JST-9 is east of Greenwich. It refuses UTC+3, which people mean as east
// and POSIX takes for west.
func LoadCronZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	offset := offsetName().FindStringSubmatch(name)
	if offset == nil && posixRule().MatchString(name) && !strings.Contains(name, ",") {
		if zone, err := loadPOSIX(name); err == nil {
			return zone, nil
		}
	}
	zone, err := LoadZone(name)
	if err != nil || offset == nil || strings.HasPrefix(name, offset[1]) {
		return zone, err
	}
	_, seconds := time.Unix(0, 0).In(zone).Zone()
	if seconds == 0 {
		return zone, nil
	}
	meant, posix := "east", "west"
	if seconds < 0 {
		meant, posix = posix, meant
	}
	return nil, fmt.Errorf("%s is ambiguous: write CRON_TZ=%s for %s of Greenwich, or CRON_TZ=%s for %s, which is how cronie reads it",
		name, formatOffset(seconds), meant, formatOffset(-seconds), posix)
}
