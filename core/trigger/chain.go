package trigger

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/cron"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A Chain is a calendar with its bases, checked and ready for [Trigger.Upcoming] and [Trigger.Losses].
// The zero Chain excludes nothing.
type Chain struct{ calendars series.Chain }

// NewChain returns the chain of the named calendar. The empty name gives the zero
// Chain. It refuses, wrapping [job.ErrInvalid], a calendar that is unknown or
// invalid, that is its own base, or that excludes everything.
func NewChain(name string, lookup func(name string) (*Calendar, bool)) (Chain, error) {
	refuse := func(cause string) (Chain, error) {
		return Chain{}, fmt.Errorf("%w calendar %.60q: %s", job.ErrInvalid, name, cause)
	}
	var chain series.Chain
	var seen []string
	makeup := new(series.Dates)
	for next := name; next != ""; {
		c, ok := lookup(next)
		switch {
		case !ok && next == name:
			return refuse("it is not defined")
		case !ok:
			return refuse(fmt.Sprintf("its base %.60q is not defined", next))
		case slices.Contains(seen, next):
			return refuse("its bases form a cycle: " + strings.Join(append(seen, next), " -> "))
		case len(seen) == series.MaxChain:
			return refuse(fmt.Sprintf("it chains more than %d calendars", series.MaxChain))
		}
		if err := c.validateRules(); err != nil {
			return Chain{}, fmt.Errorf("%w calendar %.60q: %w", job.ErrInvalid, next, err)
		}
		chain = chain.With(c.compile(makeup))
		seen = append(seen, next)
		next = c.Base
	}
	if chain.ExcludesEverything() {
		return refuse("it excludes everything")
	}
	return Chain{chain}, nil
}

// compile returns the rules of a valid calendar, and adds its make-up days to its chain's.
func (c *Calendar) compile(makeup *series.Dates) series.Calendar {
	rules := series.Calendar{Zone: wall.OrLocal(c.Zone), Weekdays: weekdaysOf(c.Weekdays), Makeup: makeup}
	addDates(&rules.Dates, c.Dates)
	addDates(&rules.Included, c.Include)
	addDates(makeup, c.Makeup)
	for _, day := range c.Monthdays {
		rules.Dates.AddMonthday(day)
	}
	if c.Between != nil {
		rules.Between = series.Hours(*c.Between)
	}
	if c.Outside != nil {
		rules.Outside = series.Hours(*c.Outside)
	}
	rules.Cron, _ = c.expr() // it has been validated
	if rules.Cron != nil && coversWholeDays(c.Cron) {
		rules.Cron, rules.CronDays = nil, rules.Cron
	}
	return rules
}

func addDates(set *series.Dates, dates []Date) {
	for _, date := range dates {
		set.Add(date.Year, date.Month, date.Day)
	}
}

// coversWholeDays reports whether a valid expression leaves out no time of the days that it matches.
func coversWholeDays(text string) bool {
	expr, err := cron.Parse(text, time.UTC)
	if err != nil {
		return false
	}
	first, _ := expr.NextUnix(0)
	day := wall.Midnight(first)
	covered, until := expr.CoversUnix(day)
	return covered && until >= day+wall.Day
}
