package series_test

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// TestMain seeds the property tests. The flag -rapid.seed=0 draws a new seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func pick[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

var instructions = []trigger.Misfire{
	trigger.FireOnce, trigger.Skip, trigger.CatchUp, trigger.Ignore, trigger.Smart, trigger.DoNothing, trigger.FireOnceNow,
	trigger.NowWithExistingCount, trigger.NowWithRemainingCount, trigger.FireNow, trigger.NextWithExistingCount, trigger.NextWithRemainingCount,
}

// drawSeries draws a trigger that starts shortly before a change of daylight saving.
func drawSeries(t *rapid.T) (fixture, series.Instant) {
	tz := pick(t, "tz", "UTC", "Europe/Berlin", "America/Nuuk")
	start := time.Date(2027, pick(t, "month", time.March, time.October), 26, 11, 0, 0, 0, time.UTC)
	spec := pick(t, "schedule",
		trigger.Spec{Every: "7m"}, trigger.Spec{Every: "5h"}, trigger.Spec{Every: "1 day"}, trigger.Spec{Every: "90 calendar minutes"},
		trigger.Spec{Cron: "*/20 * * * *"}, trigger.Spec{Cron: "0,1,30 0-3,23 * * *"}, trigger.Spec{At: start.Add(30 * time.Hour).Format(time.RFC3339)},
		trigger.Spec{Every: "50m", Between: "22:00-02:30"}, trigger.Spec{Every: "4h", Days: []string{"fri-sun"}},
	)
	spec.TZ = tz
	def := &trigger.Trigger{
		Key:              "test",
		Schedule:         schedule(t, spec),
		Start:            pick(t, "start", start, time.Time{}),
		End:              pick(t, "end", time.Time{}, start.Add(4*day)),
		Times:            pick(t, "times", 0, 1, 12),
		Jitter:           pick(t, "jitter", 0, time.Minute, 2*day),
		Misfire:          pick(t, "misfire", instructions...),
		MisfireThreshold: pick(t, "threshold", 0, time.Hour),
	}
	if def.Validate() != nil {
		def.Misfire = trigger.FireOnce // the policy was for another kind
	}
	s := newFixture(t, def, rapid.SliceOfN(rapid.SampledFrom([]trigger.CalendarSpec{
		weekends, {Between: "23:30-02:10", TZ: tz}, {Outside: "01:00-19:00", TZ: tz},
		{Cron: "10-40 * * * *", TZ: "Asia/Kathmandu"}, {Monthdays: []int{27, 30}, TZ: tz},
	}), 0, 2).Draw(t, "calendars")...)
	s.Key = job.Key(rapid.StringN(1, 3, -1).Draw(t, "key"))
	return s, series.InstantOf(start)
}

// dueSlots walks slot by slot, where Fire and Drop search and calculate.
func dueSlots(s fixture, c series.Cursor, now series.Instant) (slots []series.Instant) {
	for ; c.Slot != 0 && s.Due(c) <= now; c = s.SkipNext(c).Next {
		slots = append(slots, c.Slot)
	}
	return slots
}

func TestEveryDueSlotIsOneRunOrOneMiss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now := drawSeries(t)
		c, settled := s.Begin(now), series.Instant(0)
		for range 40 {
			if jump := pick(t, "jump", 0, 0, time.Second, 10*time.Minute, 3*time.Hour, 2*day, -time.Hour); jump != 0 {
				now = now.Add(jump)
			} else {
				now = max(now, s.Due(c))
			}
			due := dueSlots(s, c, now)
			if len(due) == 0 {
				continue
			}
			step := pick(t, "action", s.Fire, s.Fire, s.Fire, s.Drop)(c, now)
			if step.Missed == 0 && step.Slot == due[0] && s.Misfire == series.CatchUp {
				due = due[:1]
			}
			taken := step.Missed
			if step.Slot != 0 {
				taken++
			}
			// A fire that is late only by its jitter leaves the next slot to its turn.
			if taken == 1 && len(due) == 2 && now.Sub(s.Due(c)) < due[1].Sub(due[0]) {
				due = due[:1]
			}
			latest := due[len(due)-1]
			switch {
			case taken != len(due):
				t.Fatalf("%d slots were due, but got %+v", len(due), step)
			case due[0] <= settled || step.Next.Slot != 0 && step.Next.Slot <= latest:
				t.Fatalf("a slot came twice: %+v", step)
			case step.Slot > now || step.Slot != 0 && step.Slot != latest:
				t.Fatalf("the run is not for the latest slot due, %d: %+v", latest, step)
			case step.Missed > 0 && step.FirstMissed != due[0]:
				t.Fatalf("the first miss is not %d: %+v", due[0], step)
			case step.Slot != 0 && s.Calendars.Excludes(step.Slot):
				t.Fatalf("an excluded slot ran: %+v", step)
			case step.Next.Origin == c.Origin && step.Next.Slot != s.Seek(step.Next, latest+1).Slot:
				t.Fatalf("a slot was passed over: %+v", step)
			}
			c, settled = s.Seek(step.Next, now.Add(-9*day)), latest
		}
	})
}

func TestJitterKeepsOrderAndCausesNoMisfire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now := drawSeries(t)
		end := series.InstantOf(s.Trigger.End)
		for c, n := s.Begin(now), 0; c.Slot != 0 && n < 50; n++ {
			due := s.Due(c)
			step := s.Fire(c, due.Add(time.Second))
			switch {
			case due < c.Slot || due.Sub(c.Slot) > s.Trigger.Jitter || step.Next.Slot != 0 && due >= step.Next.Slot:
				t.Fatalf("slot %d is due at %d, and followed by %d", c.Slot, due, step.Next.Slot)
			case s.Calendars.Excludes(due) || end != 0 && due > end:
				t.Fatalf("jitter moved slot %d out of bounds, to %d", c.Slot, due)
			case step.Slot != c.Slot || step.Missed != 0:
				t.Fatalf("slot %d misfired: %+v", c.Slot, step)
			}
			c = step.Next
		}
	})
}

func TestJumpingSkipsOnlyExcludedSlots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, now := drawSeries(t)
		plain := s.Trigger.Series("", trigger.Chain{})
		c := s.Begin(now)
		for all := plain.Begin(now); all.Slot != 0 && all.Slot < now.Add(7*day); all = plain.SkipNext(all).Next {
			if s.Calendars.Excludes(all.Slot) {
				continue
			}
			if c.Slot != all.Slot {
				t.Fatalf("got slot %d, want %d", c.Slot, all.Slot)
			}
			c = s.SkipNext(c).Next
		}
	})
}
