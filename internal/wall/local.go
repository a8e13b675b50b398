package wall

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// systemFile holds the machine's zone, for a process that has no TZ.
const systemFile = "/etc/localtime"

// goLocal is package time's own local zone. It silently stands for UTC if TZ is
// anything but the exact name or path of a zone file.
var goLocal = time.Local

// A TZError says why TZ cannot be read. The fault is in the environment, not in the
// schedule that it is returned for.
type TZError struct {
	Value string
	Err   error
}

func (e *TZError) Error() string {
	return fmt.Sprintf("TZ=%.80q in the environment: %v", e.Value, e.Err)
}
func (e *TZError) Unwrap() error { return e.Err }

// envZone returns the zone that TZ asks for. With an error, it returns goLocal.
var envZone = sync.OnceValues(func() (*time.Location, error) {
	tz := os.Getenv("TZ")
	name := strings.TrimPrefix(tz, ":")
	fellBack := goLocal.String() == "UTC" && name != "" && name != "UTC" && name != systemFile
	if !fellBack {
		return goLocal, nil
	}
	zone, err := parseTZ(strings.TrimSpace(name))
	if err != nil {
		return goLocal, &TZError{tz, err}
	}
	// A copy, so that it is told apart from the same zone given by name.
	return new(*zone), nil
})

// parseTZ reads a value of TZ that package time could not.
func parseTZ(value string) (*time.Location, error) {
	switch {
	case filepath.IsAbs(value):
		return nil, errors.New("no time zone file can be read at that path")
	case posixRule().MatchString(value):
		return loadPOSIX(value)
	case offsetName().MatchString(value):
		return nil, errors.New("programs differ on whether that is east or west of Greenwich; use a name such as Asia/Kolkata")
	}
	return loadShared(value)
}

// Local returns the local zone. Unlike [time.Local], it honours a POSIX rule in
// TZ, such as JST-9. If TZ cannot be read it is UTC, which [Check] refuses.
func Local() *time.Location {
	if time.Local != goLocal {
		return time.Local // the program has chosen its own
	}
	zone, _ := envZone()
	return zone
}

// OrLocal returns zone, or [Local] in place of nil and [time.Local].
func OrLocal(zone *time.Location) *time.Location {
	if cmp.Or(zone, goLocal) == goLocal {
		return Local()
	}
	return zone
}

// Check returns a [*TZError] if zone is the local one and TZ cannot be read.
func Check(zone *time.Location) error {
	if OrLocal(zone) != goLocal {
		return nil
	}
	_, err := envZone()
	return err
}

// AdoptLocal makes [Local] the whole program's local zone, or says why TZ cannot
// be read. It is for a main function to call, before any goroutine starts.
func AdoptLocal() error {
	zone := Local()
	if zone != time.Local {
		time.Local = zone
	}
	return Check(nil)
}

// LocalName returns a name by which other machines can load the local zone.
func LocalName() (string, error) {
	if err := Check(nil); err != nil {
		return "", err
	}
	local := Local()
	now := time.Now().In(local)
	path := local.String()
	if !filepath.IsAbs(path) {
		path = systemFile
	}
	// Each of these may be missing or stale, so each is compared with the zone itself.
	target, _ := filepath.EvalSymlinks(path)
	debianName, _ := os.ReadFile("/etc/timezone")
	names := []string{local.String(), target, string(debianName), ruleInFile(path)}
	_, end := now.ZoneBounds()
	if end.IsZero() { // its offset never changes again
		names = append(names, strings.Replace(now.Format("Z07:00"), "Z", "UTC", 1))
	}
	for _, name := range names {
		if _, below, isPath := strings.Cut(name, "zoneinfo/"); isPath {
			name = below
		}
		zone, err := LoadZone(name)
		if err == nil && zone != local && agreeForAYear(zone, local, now) {
			return zone.String(), nil
		}
	}
	return "", errors.New("this machine's zone has no name that other machines can load; set TZ to one such as Europe/Berlin")
}

func agreeForAYear(a, b *time.Location, from time.Time) bool {
	for at := from.Unix(); at < from.Unix()+366*Day; {
		inA, inB := SpanAt(a, at), SpanAt(b, at)
		if inA.Offset != inB.Offset {
			return false
		}
		at = min(inA.End, inB.End)
	}
	return true
}
