package series_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/testutil/jsonl"
)

type triggerRow struct {
	Type, TZ, Expr, Unit, From, To string
	Start, End                     time.Time
	Interval                       int64 `json:"interval_ms"`
	Every                          int
	Repeat                         *int
	Weekdays                       []string
}

func (row triggerRow) trigger(t *testing.T) *trigger.Trigger {
	def := &trigger.Trigger{Key: "row", Start: row.Start, End: row.End}
	if row.Repeat != nil {
		def.Times = *row.Repeat + 1
	}
	every := strconv.Itoa(row.Every)
	switch row.Type {
	case "simple":
		def.Schedule = trigger.Every(time.Duration(row.Interval) * time.Millisecond)
		if row.Interval == 0 {
			def.Schedule = trigger.At(row.Start)
		}
	case "calendar-interval":
		def.Schedule = schedule(t, trigger.Spec{Every: every + " calendar " + row.Unit, TZ: row.TZ})
	case "daily-time-interval":
		def.Schedule = schedule(t, trigger.Spec{Every: every + row.Unit, TZ: row.TZ, Between: row.From + "-" + row.To, Days: row.Weekdays})
	case "cron":
		def.Schedule = schedule(t, trigger.Spec{Cron: row.Expr, TZ: row.TZ})
	}
	return def
}

type calendarRow struct {
	Type, TZ, From, To, Expr string
	Dates, Weekdays          []string
	Days                     []int
	Invert                   bool
	Base                     *calendarRow
}

func (row *calendarRow) specs() (specs []trigger.CalendarSpec) {
	for ; row != nil; row = row.Base {
		spec := trigger.CalendarSpec{TZ: row.TZ, Dates: row.Dates, Weekdays: row.Weekdays, Monthdays: row.Days, Cron: row.Expr}
		if row.Invert {
			spec.Outside = row.From + "-" + row.To
		} else if row.Type == "daily" {
			spec.Between = row.From + "-" + row.To
		}
		specs = append(specs, spec)
	}
	return specs
}

type conformanceRow struct {
	Trigger     triggerRow
	Calendar    *calendarRow
	Fired       int
	Due, Now    time.Time
	Instruction trigger.Misfire
	Fires       []time.Time
}

func (row conformanceRow) series(t *testing.T) fixture {
	def := row.Trigger.trigger(t)
	def.Misfire = row.Instruction
	return newFixture(t, def, row.Calendar.specs()...)
}

func TestTriggersConformance(t *testing.T) {
	for i, row := range jsonl.Read[conformanceRow](t, "testdata/triggers.jsonl") {
		s := row.series(t)
		if got := s.Trigger.Upcoming(row.Trigger.Start, s.Chain, 10); !slices.EqualFunc(got, row.Fires, time.Time.Equal) {
			t.Errorf("row %d: %+v\n got %v\nwant %v", i+1, row.Trigger, got, row.Fires)
		}
	}
}

func TestMisfireConformance(t *testing.T) {
	for i, row := range jsonl.Read[conformanceRow](t, "testdata/misfire.jsonl") {
		s := row.series(t)
		c := s.Begin(series.InstantOf(row.Trigger.Start))
		for range row.Fired {
			c = s.Fire(c, c.Slot).Next
		}
		if c.Slot != series.InstantOf(row.Due) {
			t.Errorf("row %d: due at %v, want %v", i+1, c.Slot.Time(), row.Due)
		}
		var got []time.Time
		step := s.Fire(c, series.InstantOf(row.Now))
		if step.Slot != 0 && row.Instruction == trigger.Ignore {
			got = append(got, step.Slot.Time())
		} else if step.Slot != 0 {
			got = append(got, row.Now)
		}
		for c = step.Next; c.Slot != 0 && len(got) < 6; c = s.Fire(c, c.Slot).Next {
			got = append(got, c.Slot.Time())
		}
		if !slices.EqualFunc(got, row.Fires, time.Time.Equal) {
			t.Errorf("row %d: %s at %v: %+v\n got %v\nwant %v", i+1, row.Instruction, row.Now, row.Trigger, got, row.Fires)
		}
	}
}
