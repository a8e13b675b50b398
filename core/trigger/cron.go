package trigger

import (
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/cron"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

const rebootWord = "@reboot"

var everyWord = lazy.Regexp(`^@(?i:every)\s+(.+)$`)

// Cron returns the schedule of a cron or Quartz expression, as package cron reads
// it, in a zone; nil is the local one. "@reboot" gives [AtBoot], and "@every 1h30m"
// gives [Every]. A leading "CRON_TZ=Asia/Tokyo" takes the place of zone.
func Cron(expr string, zone *time.Location) (Schedule, error) {
	expr, zone, err := cron.CutZone(expr, zone)
	if err != nil {
		return nil, err
	}
	word := strings.TrimSpace(expr)
	if strings.HasPrefix(word, "@") { // spares most expressions the regexp
		if strings.EqualFold(word, rebootWord) {
			return AtBoot(), nil
		}
		if match := everyWord().FindStringSubmatch(word); match != nil {
			return parseAtEvery(match[1], zone)
		}
	}
	parsed, err := cron.Parse(expr, zone)
	if err != nil {
		return nil, err
	}
	return cronSchedule{series.Cron{Expr: parsed}}, nil
}

func parseAtEvery(interval string, zone *time.Location) (Schedule, error) {
	schedule, err := Spec{Every: interval}.parseIn(wall.OrLocal(zone))
	if err != nil {
		return nil, fmt.Errorf("@every: %w", withoutField(err))
	}
	return schedule, nil
}

// MustCron is [Cron] for an expression that is known to be right. It panics on
// an error.
func MustCron(expr string, zone *time.Location) Schedule {
	s, err := Cron(expr, zone)
	if err != nil {
		panic(err)
	}
	return s
}

type cronSchedule struct{ series.Cron }

func (c cronSchedule) String() string  { return c.Expr.Describe() }
func (c cronSchedule) spec() Spec      { return Spec{Cron: c.Expr.String(), TZ: zoneName(c.Expr.Zone())} }
func (c cronSchedule) validate() error { return validateZone(c.Expr.Zone()) }

// ExprOf returns the expression of a cron schedule, or nil for any other kind.
func ExprOf(s Schedule) *cron.Expr {
	schedule, _ := s.(cronSchedule)
	return schedule.Expr
}
