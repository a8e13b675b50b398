package trigger

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/cron"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// A Calendar is a set of times at which the triggers that name it do not fire. It
// excludes what any of its fields matches, and what its base excludes.
type Calendar struct {
	Name string
	// Base names another calendar.
	Base string
	// Zone is where its days and times of day are; nil is the local zone.
	Zone *time.Location

	// Dates, Monthdays and Weekdays exclude whole days.
	Dates     []Date
	Monthdays []int
	Weekdays  []time.Weekday
	// Between excludes those hours of each day, and Outside all the others.
	Between, Outside *Hours
	// Cron excludes every second that the expression matches or, if it has five
	// fields, every minute.
	Cron string

	// Include has days that neither this calendar nor its base excludes as a whole.
	// The hours that they exclude on every day stay excluded.
	Include []Date
	// Makeup has days that are worked in place of a holiday. No calendar of the chain,
	// even one that builds on this, excludes them for their day of the week.
	Makeup []Date
	// Feeds are the lists that Dates has been filled from.
	Feeds []Feed

	// Source is set when a file owns the calendar.
	Source job.Source
}

// A Date is a day. If Year is 0, it is that day of every year.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// leapYear has every annual date.
const leapYear = 2000

// String returns "2027-03-26", or "12-25" for a day of every year.
func (d Date) String() string {
	return strings.TrimPrefix(fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day), "0000-")
}

func (d Date) exists() bool {
	const shortestMonth = 28
	inRange := 0 <= d.Year && d.Year <= 9999 && time.January <= d.Month && d.Month <= time.December && 1 <= d.Day
	return inRange && (d.Day <= shortestMonth || d.Day <= wall.DaysIn(cmp.Or(d.Year, leapYear), d.Month))
}

// Validate reports the first thing wrong with c. The error wraps [job.ErrInvalid]
// and a [*FieldError]. What depends on its base is left to [NewChain].
func (c *Calendar) Validate() error {
	err := c.validateRules()
	if c.Name == "" || len(c.Name) > job.MaxKeyLength || printable.Line(c.Name) != c.Name {
		err = fieldError("name", fmt.Errorf("it must be 1 to %d bytes of printable text", job.MaxKeyLength))
	}
	if err != nil {
		return fmt.Errorf("%w calendar %.60q: %w", job.ErrInvalid, c.Name, err)
	}
	return nil
}

func (c *Calendar) validateRules() error {
	for _, day := range c.Monthdays {
		if day < 1 || day > 31 {
			return fieldError("monthdays", fmt.Errorf("%d is not between 1 and 31", day))
		}
	}
	_, cronErr := c.expr()
	return cmp.Or(
		fieldError("dates", validateDates(c.Dates)),
		fieldError("include", validateDates(c.Include)),
		fieldError("makeup", validateDates(c.Makeup)),
		fieldError("weekdays", validateWeekdays(weekdaysOf(c.Weekdays))),
		fieldError("between", validateRange(c.Between)),
		fieldError("outside", validateRange(c.Outside)),
		fieldError("cron", cronErr),
		validateZone(c.Zone),
	)
}

func validateDates(dates []Date) error {
	for _, date := range dates {
		if !date.exists() {
			return fmt.Errorf("there is no date %v", date)
		}
	}
	return nil
}

func validateRange(h *Hours) error {
	switch {
	case h == nil:
		return nil
	case h.From == h.To:
		return errors.New("it starts and ends at the same time")
	}
	return h.validate()
}

// expr returns the parsed Cron, or nil if there is none.
func (c *Calendar) expr() (*cron.Expr, error) {
	if c.Cron == "" {
		return nil, nil
	}
	rest, _, _ := cron.CutZone(c.Cron, nil)
	if rest != c.Cron {
		return nil, errors.New("a calendar's zone goes in its tz, not before the expression")
	}
	return cron.Parse(c.Cron, c.Zone)
}
