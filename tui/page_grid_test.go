package tui

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const day = 24 * time.Hour

// nightly schedules a flow at 02:30, in which upload fails until it is rerun:
//
//	dump ─┬─ compress ─┬─ upload ── announce ─┬─ tidy
//	      ├─ report ───┘                      │
//	      └─ vacuum ──────────────────────────┘
//
// report fails once and is retried, and shares a lock with vacuum.
func (h harness) nightly() {
	h.t.Helper()
	var defs core.Definitions
	add := func(name, take string, t trigger.Trigger) *job.Job {
		key := job.NewKey("nightly", name)
		t.Key, t.Job = key, key
		defs.Triggers = append(defs.Triggers, t)
		defs.Jobs = append(defs.Jobs, job.Job{
			Key: key, Command: &job.Command{Line: "true"}, Data: job.Data{"take": take, "print": "this is " + name + "\n"},
		})
		return &defs.Jobs[len(defs.Jobs)-1]
	}
	after := func(jobs ...string) trigger.Trigger { return trigger.Trigger{After: jobs} }
	add("dump", "10m", trigger.Trigger{Schedule: trigger.MustCron("30 2 * * *", time.UTC)})
	add("compress", "21m", after("dump"))
	report := add("report", "4m", after("dump"))
	report.Locks, report.Retries, report.Backoff, report.Data["fails on"] = []string{"db"}, 1, 5*time.Minute, ""
	add("vacuum", "3m", after("dump")).Locks = []string{"db"}
	add("upload", "6m", after("compress", "report")).Data["fails on"] = ""
	add("announce", "1m", after("upload"))
	add("tidy", "2m", trigger.Trigger{After: []string{"announce", "vacuum"}, When: trigger.WhenDone})
	h.check(h.Apply(h.t.Context(), core.Change{Definitions: defs}))
}

// theMorningAfter runs a test at nine, after some nights of [harness.nightly].
func theMorningAfter(t *testing.T, nights int, test func(*testing.T, harness, *terminal)) {
	t.Helper()
	withHarness(t, func(t *testing.T, h harness) {
		h.nightly()
		h.every("etl/ingest", 1000*day)
		h.check(h.Resize(t.Context(), 4))
		h.check(h.Start(t.Context()))
		time.Sleep(time.Duration(nights-1)*day + 9*time.Hour)
		test(t, h, openConsole(t, h.Scheduler, Options{}))
	})
}

// nextNight goes on to some time after the start of the next flow.
func (c *terminal) nextNight(after time.Duration) {
	c.after(time.Until(time.Now().Truncate(day).Add(day+2*time.Hour+30*time.Minute)) + after)
	c.wait(time.Second)
}

// rowOf returns the grid's row of a job, with single spaces.
func (c *terminal) rowOf(name string) string {
	c.t.Helper()
	for line := range strings.Lines(c.screen()) {
		if strings.HasPrefix(line, "│") && strings.Contains(line, "  ") && strings.ContainsAny(line, "◆◇") && strings.Contains(line, " "+name+" ") {
			return strings.Join(strings.Fields(line), " ")
		}
	}
	c.t.Fatalf("the grid has no row %s:\n%s", name, c.screen())
	return ""
}

func (c *terminal) rowShows(name string, texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if !strings.Contains(c.rowOf(name), text) {
			c.t.Fatalf("the row of %s lacks %q:\n%s", name, text, c.screen())
		}
	}
}

func TestTwoKeysSayWhatBrokeAndWhatThatHeldUp(t *testing.T) {
	theMorningAfter(t, 3, func(_ *testing.T, _ harness, c *terminal) {
		c.resize(80, 24)
		c.shows("✗  nightly/upload", "! nightly")
		c.typeIn("nv")
		c.shows("Mon Jan 3 02:30 · ✗ upload failed", "connection reset", "It held up announce.", "this is upload")
		c.rowShows("upload", "✗ ✗[✗]")
		c.rowShows("report", "↻ ↻ ↻")
		c.rowShows("announce", "⊘ ⊘ ⊘")
	})
}

func TestTheGridMarksWaitsAndThePathThatDecidedTheEnd(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, _ harness, c *terminal) {
		c.typeIn("nv")
		for _, name := range []string{"dump", "compress", "upload", "tidy"} {
			c.rowShows(name, "◆", pathBar)
		}
		c.rowShows("report", "◇", sideBar+"✗")
		c.rowShows("vacuum", "◇", "┄"+sideBar)
	})
}

func TestARerunTurnsTheRestGreen(t *testing.T) {
	theMorningAfter(t, 2, func(_ *testing.T, h harness, c *terminal) {
		c.typeIn("nv←X")
		c.shows("Rerun nightly/upload for Sat Jan 1 02:30?", "announce, tidy", "The other steps keep their results.")
		c.typeIn("\n")
		h.wantRuns("nightly/upload", job.Running, 0)
		c.typeIn("Xy")
		c.rowShows("upload", "[●]✗")
		c.rowShows("announce", "□ ⊘")
		c.after(10 * time.Minute)
		c.shows("✓ went well", "≈")
		c.rowShows("upload", "[↻]✗")
		c.rowShows("announce", "■ ⊘")
		h.wantRuns("nightly/tidy", job.OK, 3)
		h.wantRuns("nightly/dump", job.OK, 2)
	})
}

func TestALiveFlowShowsWhenItWillEnd(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, _ harness, c *terminal) {
		c.typeIn("nXy") // so that every step has a usual time
		c.nextNight(12 * time.Minute)
		c.typeIn("v→")
		c.wait(time.Second)
		c.shows("Sun Jan 2 02:30 · ● expected to end at 03:10:00")
		c.rowShows("compress", "●", "▆░")
		c.rowShows("vacuum", "□", "┄", "░")
		c.rowShows("tidy", "□", "░")
		c.typeIn("jj")
		c.shows("waits for db, held by nightly/report")
		c.typeIn("l")
		c.shows("nightly/vacuum has no run for Sun Jan 2 02:30.")
		c.typeIn("X")
		c.shows("nightly/vacuum has no run for")
	})
}

func TestTheSelectionKeepsItsSlotAsNewOnesCome(t *testing.T) {
	theMorningAfter(t, 2, func(_ *testing.T, _ harness, c *terminal) {
		c.typeIn("nv")
		c.nextNight(time.Hour)
		c.rowShows("upload", "✗[✗]✗")
		c.typeIn("→")
		c.nextNight(time.Hour)
		c.rowShows("upload", "✗ ✗ ✗[✗]")
	})
}

func TestTheGridScrollsBackAndOpensACell(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("etl/ingest", time.Minute)
		c := h.open()
		c.after(150 * time.Minute)
		c.typeIn("v" + strings.Repeat("←", 160))
		c.shows("Sat Jan 1 00:01")
		c.typeIn("l")
		c.shows("Output etl/ingest · run 1 ")
		c.typeIn("⎋\n")
		c.shows("Health")
		c.highlights("00:01:00")
	})
}

func TestTheGridOpensOnTheLatestFailure(t *testing.T) {
	theMorningAfter(t, 3, func(_ *testing.T, _ harness, c *terminal) {
		c.typeIn("nXy")
		c.after(time.Hour)
		c.lacks("n select")
		c.typeIn("/dump\nv")
		c.rowShows("upload", "✗[✗]↻")
	})
}

func TestABackfillDoesNotPushRecentSlotsOutOfTheGrid(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("etl/ingest", time.Minute, "fails on", "")
		c := h.open()
		c.after(3*time.Minute + time.Second)
		c.typeIn("b5h until 10m\ny")
		c.after(time.Second)
		h.wantRuns("etl/ingest", job.OK, 290)
		c.typeIn("nv")
		c.shows("■ ■ ✗ ✗[✗]")
	})
}

func TestAGroupsGridHasEachJobsOwnSlots(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("etl/ingest", time.Hour, "take", "1m")
		h.every("etl/sum", 2*time.Hour, "fails on", "")
		h.every("mail/out", time.Hour)
		c := h.open()
		c.after(5*time.Hour + 2*time.Minute)
		c.typeIn("/ingest\nv")
		c.shows("Grid group etl", "■ ■ ■ ■ ■", "✗[✗]", "Sat Jan 1 04:00", "It printed nothing.")
		c.lacks("mail", "out ")
		c.typeIn("k")
		c.shows("Sat Jan 1 05:00")
		c.click("■")
		c.shows("Sat Jan 1 01:00")
	})
}

// counting counts the runs that are read one job at a time.
type counting struct {
	core.Control
	runs *atomic.Int64
}

func (c counting) History(ctx context.Context, q journal.Query) ([]job.Run, error) {
	runs, err := c.Control.History(ctx, q)
	if q.Flow == 0 {
		c.runs.Add(int64(len(runs)))
	}
	return runs, err
}

func TestTheGridOfALongFlowReadsWhatIsOnScreen(t *testing.T) {
	withHarness(t, func(t *testing.T, h harness) {
		const steps = 1500
		defs := chain(steps, trigger.Every(time.Hour))
		defs.Jobs[1200].Data = job.Data{"fails on": ""}
		h.check(h.Apply(t.Context(), core.Change{Definitions: defs}))
		h.check(h.Start(t.Context()))
		time.Sleep(61 * time.Minute)
		var read atomic.Int64
		c := openConsole(t, counting{h.Scheduler, &read}, Options{})
		c.typeIn("v")
		c.shows("✗ s1200 failed", "1,201/1,501", "and 295 more")
		opening := read.Swap(0)
		c.wait(3 * time.Second)
		if opening > 100 || read.Load() > 0 {
			t.Errorf("it read %d runs to open, and %d more while nothing happened", opening, read.Load())
		}
	})
}

// chain returns a root, big/s0, and steps that each follow the one before.
func chain(steps int, schedule trigger.Schedule) (defs core.Definitions) {
	for i := range steps + 1 {
		key := job.Key(fmt.Sprint("big/s", i))
		t := trigger.Trigger{Key: key, Job: key, After: []string{fmt.Sprint("s", i-1)}}
		if i == 0 {
			t.After, t.Schedule = nil, schedule
		}
		defs.Jobs, defs.Triggers = append(defs.Jobs, job.Job{Key: key, Command: &job.Command{Line: "true"}}), append(defs.Triggers, t)
	}
	return defs
}

func TestAnOpenGridFollowsEdits(t *testing.T) {
	theMorningAfter(t, 1, func(t *testing.T, h harness, c *terminal) {
		c.typeIn("nv")
		step := trigger.Trigger{After: []string{"compress"}}
		h.check(h.Schedule(t.Context(), job.Job{Key: "nightly/check", Command: &job.Command{Line: "true"}}, step))
		c.wait(endedMaxAge + time.Second)
		c.rowShows("check", "·")
		c.rowShows("upload", "[✗]")

		var all core.Change
		for _, j := range c.pages.top().(*gridPage).rows.Items() {
			all.RemoveJobs = append(all.RemoveJobs, j.Job)
		}
		h.check(h.Apply(t.Context(), all))
		c.wait(endedMaxAge + time.Second)
		c.typeIn("j←X")
		c.shows("It has no jobs.", "Select a run first.")
	})
}
