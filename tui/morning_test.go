package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func (h harness) latest(key job.Key) job.Run {
	h.t.Helper()
	runs, err := h.History(h.t.Context(), journal.Query{Job: key, Limit: 1})
	h.check(err)
	return runs[0]
}

func TestARerunWorksWhereverARunIsShown(t *testing.T) {
	for place, keys := range map[string]string{
		"queue": "n", "grid": "nv", "details": "n\n", "output": "nl", "history": "h/upload\n", "find": "Fis upload\n", "run now": "nx",
	} {
		t.Run(place, func(t *testing.T) {
			theMorningAfter(t, 1, func(t *testing.T, h harness, c *terminal) {
				failed := h.latest("nightly/upload")
				c.typeIn(keys + "X")
				c.shows("Rerun nightly/upload for Sat Jan 1 02:30?")
				c.typeIn("y")
				c.after(6 * time.Minute)
				c.wait(time.Second)
				c.shows("of nightly/upload: ok after 6m")
				if run := h.latest("nightly/upload"); run.Origin != job.Rerun || !run.Scheduled.Equal(failed.Scheduled) {
					t.Errorf("got %+v", run)
				}
			})
		})
	}
}

func TestRunningNowSaysWhatItIsNot(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, h harness, c *terminal) {
		c.typeIn("h/upload\nx")
		c.shows("This is a new run, for now.", "X rerun", "It runs alone")
		c.typeIn("⎋/dump\nx")
		c.shows("Its steps follow: compress,")
		c.lacks("X reruns")
		c.typeIn("o")
		c.after(time.Hour)
		h.wantRuns("nightly/dump", job.OK, 2)
		h.wantRuns("nightly/compress", job.OK, 1)
	})
}

func TestARerunOfOneJobLeavesItsFollowers(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, h harness, c *terminal) {
		c.typeIn("nXo")
		c.after(time.Hour)
		h.wantRuns("nightly/upload", job.OK, 1)
		h.wantRuns("nightly/announce", job.OK, 0)
	})
}

func TestABackfillSaysWhatItWillRunAndShowsItsProgress(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("etl/ingest", time.Hour, "take", "1m")
		c := h.open()
		c.after(150 * time.Minute)
		c.typeIn("bsoon\n")
		c.shows(`cannot read the time "soon"`)
		c.typeIn("⌧10m\n")
		c.shows("etl/ingest has no slot in that time.")
		c.typeIn("b1h\n")
		c.shows("Every slot in that time has succeeded.", "a run all 1")
		c.typeIn("⎋b7h until 10m\n")
		c.shows("It runs for 5 slots", "leaves out 2", "y run 5")
		c.typeIn("y")
		c.after(90 * time.Second)
		c.click("backfill, 2 of 5")
		c.typeIn("Ky")
		c.shows("Ended the backfill of etl/ingest.")
		c.after(10 * time.Minute)
		h.wantRuns("etl/ingest", job.OK, 4)
	})
}

func TestTheFirstScreenShowsTroubleFarDownTheQueue(t *testing.T) {
	theMorningAfter(t, 1, func(t *testing.T, h harness, c *terminal) {
		for i := range 30 {
			h.every(job.Key(fmt.Sprint("etl/n", i)), 100*day)
		}
		_, err := h.Pause(core.WithReason(t.Context(), "disk swap"), job.Target{Job: "nightly/compress"}, 0)
		h.check(err)
		c.nextNight(time.Hour)
		c.shows("✗  nightly/upload", "!  nightly/compress")
		c.typeIn("nn")
		c.highlights("compress")
		c.shows("disk swap")
		c.typeIn(" ")
		h.wantRuns("nightly/compress", job.Running, 1)
	})
}

func TestThePoolAndTheQueueSayWhoHoldsALock(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, _ harness, c *terminal) {
		c.nextNight(10*time.Minute + 30*time.Second)
		c.shows("lock db report +1 waiting: vacuum", "waits for db")
		c.click("waits for db")
		c.shows("waits for db, held by nightly/report (run")
		c.typeIn("e")
		c.shows("Select a trigger in the queue")
	})
}

func TestHistoryAndTheTimelineKnowFlows(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, _ harness, c *terminal) {
		c.typeIn("h")
		c.shows("⊘ skipped", "upload failed (run 6)")
		c.typeIn("⎋nXy")
		c.after(time.Hour)
		c.typeIn("t")
		c.shows("flow ends Sun 03:10 after 40m")
	})
}

func TestAPauseKeepsItsReason(t *testing.T) {
	withHarness(t, func(t *testing.T, h harness) {
		h.every("etl/ingest", time.Hour)
		c := h.open()
		c.shows("p pause etl")
		c.typeIn("Z\n")
		c.shows("type a reason")
		c.typeIn("disk swap\n\n")
		pause := h.detail("etl/ingest").Row.Pause
		if pause.Reason != "disk swap" || !pause.Until.IsZero() {
			t.Fatalf("got %+v", pause)
		}
		c.shows(pause.User, "disk swap")
		c.typeIn(" Zagain\n2h\n\n")
		c.shows("Changes", "pause · for 2h: again", "resume")
		c.typeIn("A")
		c.shows("Changes to etl/ingest", pause.User+"  pause · disk swap")
	})
}

func TestFindingTextAcrossRuns(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		filler := strings.Repeat("filler\n", 100)
		h.every("etl/ingest", 4*time.Minute, "print", "one Needle\n"+filler+"two needles\n"+filler)
		h.every("mail/out", 100*time.Millisecond, "print", "hay\n")
		c := h.open()
		c.after(7*time.Minute + 50*time.Second) // so that the first page of runs has no hit
		c.typeIn("Fneedle\n")
		c.shows("one Needle", "two needles", "2 lines in")
		c.typeIn("j\n")
		c.shows("102 two needles", "2 matching lines")
		c.typeIn("⎋⎋/straw\n")
		c.shows("No output that is kept has it.")
		c.typeIn("⎋\nF")
		c.shows("Find in output of job mail/out:")
	})
}

func TestAnEmptyOutputSaysWhy(t *testing.T) {
	theMorningAfter(t, 1, func(_ *testing.T, h harness, c *terminal) {
		h.every("etl/quiet", time.Second)
		c.after(time.Second)
		c.typeIn("l")
		c.shows("It printed nothing.")
		c.typeIn("⎋nvjl")
		c.shows("It did not run.", "nightly/upload failed")
	})
}

func TestEightyColumnsKeepNamesAndLineNumbersWhole(t *testing.T) {
	for depth := range 40 {
		withHarness(t, func(t *testing.T, h harness) {
			source := job.Source{File: "/srv/" + strings.Repeat("x", depth) + "/deployments/belfry/jobs.toml", Line: 1234}
			j := job.Job{Key: "warehouse/compact-orders", Command: &job.Command{Line: "true"}, Source: source}
			h.check(h.Schedule(t.Context(), j, trigger.Trigger{Schedule: trigger.Every(time.Hour), Source: source}))
			c := h.open()
			c.resize(80, 24)
			c.shows("warehouse/compact-orders")
			c.lacks(" pri ")
			c.typeIn("\n")
			c.shows("jobs.toml:1234")
		})
	}
}

func TestAGateSaysWhatItWaitsFor(t *testing.T) {
	theMorningAfter(t, 1, func(t *testing.T, h harness, c *terminal) {
		gated := trigger.Trigger{Schedule: trigger.MustCron("30 9 * * *", time.UTC), After: []string{"nightly/upload"}}
		h.check(h.Schedule(t.Context(), job.Job{Key: "mail/report", Command: &job.Command{Line: "true"}}, gated))
		c.after(31 * time.Minute)
		c.shows("mail/report waits for nightly/upload")
		c.typeIn("nnv")
		c.shows("Grid group mail", "[□]", "waits for nightly/upload")
		c.typeIn("⎋nXy")
		c.after(10 * time.Minute)
		h.wantRuns("mail/report", job.OK, 1)
		c.lacks("n select")
	})
}

func TestTheFormAddsAStep(t *testing.T) {
	withHarness(t, func(t *testing.T, h harness) {
		h.every("etl/ingest", time.Hour)
		c := h.open()
		c.typeIn("asum\tetl\t\ttrue\t\t\t\t\t\t\tingest\tdone\t\tdb")
		c.shows("after ingest, in any case", "It is a step")
		c.typeIn("\n")
		c.highlights("etl/sum")
		c.typeIn("e\t\t9\n")
		d := h.detail("etl/sum")
		if d.Row.Root != "etl/ingest" || d.Trigger.When != trigger.WhenDone || d.Job.Locks[0] != "db" || d.Row.Priority != 9 {
			t.Errorf("got %+v", d)
		}
	})
}
