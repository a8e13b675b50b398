// Package cron turns a cron expression into instants and into English.
//
// The number of fields tells the dialect. Five fields, or a word such as @daily,
// are cron's: minute, hour, day, month and weekday, where 0 and 7 are Sunday. Six
// or seven are Quartz's: seconds come first, a year may follow, and 1 is Sunday.
// Either may follow a zone, as in "CRON_TZ=Asia/Tokyo 30 4 * * *". The error for
// another scheduler's dialect says how to write the same times here.
//
// Across a change of daylight saving, an expression that matches all 24 hours
// follows elapsed time. Any other fires on the first pass of a repeated time, and
// once, as the gap ends, for the times that are skipped. Nothing fires after 2099.
package cron

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/belfry-scheduler/belfry/internal/wall"
)

// maxLength is the longest expression, in bytes.
const maxLength = 2048

// An Expr is a parsed expression in a zone. It is safe for concurrent use.
type Expr struct {
	text string
	zone *time.Location
	pattern
	recent  [2]atomic.Uint64       // answers of NextUnix, newest first
	english atomic.Pointer[string] // a console asks for it in every frame
}

var exprs cache[Expr]

// Parse reads an expression whose times are in zone, unless it starts with its own;
// nil is the local one. An error names the field at fault. Recent parses are
// shared, so asking again costs no memory.
//
// A five-field expression that can never fire is an error. Quartz takes such
// expressions, so in its dialect they parse, with a warning and no next time.
func Parse(expr string, zone *time.Location) (*Expr, error) {
	if len(expr) > maxLength {
		return nil, fmt.Errorf("cron expression %.40q…: longer than %d bytes", expr, maxLength)
	}
	expr, zone, err := CutZone(expr, zone)
	if err != nil {
		return nil, err
	}
	if err := wall.Check(zone); err != nil {
		return nil, err
	}
	zone = wall.OrLocal(zone)
	hash := maphash.String(seed, expr) ^ maphash.Comparable(seed, zone)
	cached := exprs.find(hash, func(e *Expr) bool { return e.zone == zone && e.text == expr })
	if cached != nil {
		return cached, nil
	}
	var p parser
	if err := p.parse(expr); err != nil {
		return nil, fmt.Errorf("cron expression %.80q: %w", strings.Clone(expr), withAdvice(expr, err))
	}
	// The clone lets go of the file that the text was cut from.
	e := &Expr{text: strings.Clone(expr), zone: zone, pattern: p.pattern}
	exprs.add(hash, e)
	return e, nil
}

// CutZone splits a leading CRON_TZ=NAME or TZ=NAME from an expression. Without
// one, it returns its arguments.
func CutZone(expr string, zone *time.Location) (rest string, _ *time.Location, err error) {
	if !strings.Contains(expr, "=") {
		return expr, zone, nil
	}
	variable, value, _ := strings.Cut(strings.TrimSpace(expr), "=")
	if !strings.EqualFold(variable, "CRON_TZ") && !strings.EqualFold(variable, "TZ") {
		return expr, zone, nil
	}
	end := strings.IndexFunc(value, unicode.IsSpace)
	if end <= 0 {
		return "", nil, fmt.Errorf(`%s= needs a zone and then an expression, as in "CRON_TZ=Asia/Tokyo 30 4 * * *"`, variable)
	}
	zone, err = wall.LoadCronZone(strings.Trim(value[:end], `"'`))
	return strings.TrimSpace(value[end:]), zone, err
}

// String returns the expression as it was typed, but for a leading zone.
func (e *Expr) String() string { return e.text }

// EverFires is false if no date matches, as for 31 February.
func (e *Expr) EverFires() bool { return e.everMatches() }

// Zone returns the zone that the expression's times are in.
func (e *Expr) Zone() *time.Location { return e.zone }
