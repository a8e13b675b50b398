package wall

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/internal/lazy"
)

const (
	posixAbbreviation = `(?:[A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)`
	posixOffset       = `[+-]?(?:[01]?\d|2[0-3])(?::[0-5]\d(?::00)?)?`
)

// posixRule matches a zone as POSIX writes it: JST-9, or CET-1CEST,M3.5.0,M10.5.0/3.
// Its groups are the name of daylight saving time, and the dates on which that
// starts and ends. Its offsets count west of Greenwich.
var posixRule = lazy.Regexp(`^` + posixAbbreviation + posixOffset +
	`(?:(` + posixAbbreviation + `)(?:` + posixOffset + `)?(,[JM\d.:/+-]+,[JM\d.:/+-]+)?)?$`)

// loadPOSIX returns the zone of a rule that matches posixRule, under a name that
// [LoadZone] finds again: the rule itself if it has daylight saving, or else its offset.
func loadPOSIX(rule string) (*time.Location, error) {
	parts := posixRule().FindStringSubmatch(rule)
	hasSummer, hasDates := parts[1] != "", parts[2] != ""
	if hasSummer && !hasDates {
		return nil, errors.New("it does not say when daylight saving starts and ends; use a name such as Europe/Berlin")
	}
	zone, err := time.LoadLocationFromTZData(rule, zoneFileOf(rule))
	if err != nil {
		return nil, err
	}
	abbreviation, offset := time.Unix(0, 0).In(zone).Zone()
	switch {
	case abbreviation == "": // package time has passed over the rule
		return nil, errors.New("its dates of daylight saving are not valid; they look like M3.5.0,M10.5.0/3")
	case hasDates:
		return zone, nil
	}
	return loadShared(formatOffset(offset))
}

// zoneFileOf returns a zone file (RFC 8536) that holds nothing but a rule.
// Package time reads rules only from the last line of such a file.
func zoneFileOf(rule string) []byte {
	block := append([]byte("TZif2"), make([]byte, 15+4*4)...) // no transitions or leap seconds
	block = binary.BigEndian.AppendUint32(block, 1)           // one kind of local time,
	block = binary.BigEndian.AppendUint32(block, 1)           // and one byte of names:
	block = append(block, make([]byte, 6+1)...)               // UTC, with the empty name
	return slices.Concat(block, block, []byte("\n"+rule+"\n"))
}

// ruleInFile returns the rule with daylight saving that ends a zone file, or "".
func ruleInFile(path string) string {
	data, _ := os.ReadFile(path) // no file, no rule
	text := strings.TrimSuffix(string(data), "\n")
	rule := text[strings.LastIndexByte(text, '\n')+1:]
	if !isRuleWithDates(rule) {
		return ""
	}
	return rule
}

// isRuleWithDates picks the POSIX rules that can be a zone's name. The others
// cannot, as people who write GMT+8 mean east of Greenwich.
func isRuleWithDates(name string) bool {
	return strings.Contains(name, ",") && posixRule().MatchString(name)
}
