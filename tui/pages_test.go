package tui

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func TestOutputFollowsScrollsAndSearches(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		var lines strings.Builder
		for i := range 200 {
			fmt.Fprintf(&lines, "row %03d\n", i)
		}
		h.every("etl/ingest", time.Minute, "print", lines.String(), "take", "10s", "finally", strings.Repeat("x", 150)+" the end\n")
		c := h.open()
		c.typeIn("l")
		c.shows("etl/ingest has not run yet.")
		c.after(61 * time.Second)
		c.typeIn("l")
		c.shows("row 199", "following", "● running")
		c.after(10 * time.Second)
		c.shows("the end", "✓ ok", "201 lines")

		c.typeIn("w")
		c.lacks("the end")
		c.typeIn("→→→→")
		c.shows("the end")

		c.typeIn("w/ROW 05\n")
		c.shows("row 050", "10 matching lines")
		c.lacks("row 199")
		c.typeIn("⎋/0 \n⎋/00\nNN")
		c.shows("row 009")
		c.typeIn("n")
		c.shows("row 100")
	})
}

func TestOutputSaysWhatWasNotKept(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("loud", time.Minute, "print", "first\n"+strings.Repeat("0123456789\n", 100_000)+"last\n")
		c := h.open()
		c.after(61 * time.Second)
		c.typeIn("l")
		c.shows("last")
		c.typeIn("g")
		c.shows("first")
		c.typeIn("/kept\n")
		c.shows("KiB not kept")
	})
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const nasty = "a\x1b]0;title\ab\x1b[2J\x1b]52;c;aGk=\x1b\\c\u009b2J\x9b\x00\b\u202e\x1bPq\x1b\\d"
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	withHarness(t, func(t *testing.T, h harness) {
		h.Register(job.ShellFunc, func(_ context.Context, x job.Execution) error {
			_, _ = x.Write([]byte(nasty))
			return errors.New(nasty)
		})
		valid := strings.ToValidUTF8(nasty, "") // as definitions must be
		j := job.Job{Key: "x\u202ey", Description: valid, Command: &job.Command{Line: valid}}
		h.check(h.Schedule(t.Context(), j, trigger.Trigger{Schedule: trigger.Every(time.Second), Description: valid}))
		h.SetNotice("file", nasty)
		c := h.open()
		c.wait(2 * time.Second)
		for _, keys := range []string{"", "\n", "l", "e", "d", "t", "!", "h", "v", "A", "Fa\n", "X"} {
			c.typeIn(keys)
			text := styles.ReplaceAllString(c.View().Content, "")
			if i := strings.IndexFunc(text, func(r rune) bool { return r < ' ' && r != '\n' || r == 0x9b || r == 0x202e }); i >= 0 {
				t.Errorf("after %q, the frame has %q", keys, text[i:i+8])
			}
			c.typeIn("⎋")
		}
	})
}

func TestDetailsOutliveTheirTrigger(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("etl/ingest", time.Second)
		c := h.open()
		c.wait(3500 * time.Millisecond)
		c.typeIn("\n")
		c.shows("every 1s", "100% of 3 runs")
		c.typeIn("dy")
		c.shows("It is no longer scheduled.", "100% of 3 runs")
		c.lacks("disconnected")
	})
}

func TestTheTimelineMarksWhereJobsWillWait(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		for _, key := range []job.Key{"a/one", "b/two", "c/three"} {
			h.every(key, 6*time.Hour, "take", "1m")
			_, err := h.RunNow(h.t.Context(), key, nil)
			h.check(err)
		}
		c := h.open()
		c.after(3 * time.Minute)
		c.typeIn("t")
		c.typeIn("n")
		c.shows("the next day", "three  1 will wait, up to 1m00s")
		c.typeIn("+")
		c.lacks("will wait")
		c.typeIn("\n")
		c.shows("╭ c/three")
		c.typeIn("⎋tt")
		c.shows("Nothing fires in the next hour.")
	})
}

// endless is a scheduler whose timeline takes until it is cancelled.
type endless struct {
	core.Control
	working *int
}

func (e endless) Timeline(ctx context.Context, _ core.Span, _ int) (core.Timeline, error) {
	*e.working++
	<-ctx.Done()
	*e.working--
	return core.Timeline{}, ctx.Err()
}

func TestLeavingTheTimelineCancelsIt(t *testing.T) {
	withHarness(t, func(t *testing.T, h harness) {
		working := 0
		c := openConsole(t, endless{h.Scheduler, &working}, Options{})
		c.typeIn("t")
		c.wait(3 * time.Second)
		c.shows("Working out the forecast", "00:00:03 UTC")
		before := working
		c.typeIn("⎋")
		if before != 1 || working != 0 {
			t.Errorf("%d forecasts were under way, and %d still are", before, working)
		}
	})
}

func TestAPastRunNamesItsNodeInACluster(t *testing.T) {
	for _, keys := range []string{"h", "h\n", "hl"} {
		inView(t, "cluster", func(_ *testing.T, c *terminal) {
			c.typeIn(keys)
			c.shows("run 811 on ams-1")
		})
	}
}

func TestTheNextFailureMayBeNewerThanTheScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStub()
		s.attention = nil
		c := openConsole(t, s, Options{})
		s.attention = s.rows[1:2]
		c.typeIn("n")
		c.highlights("billing/invoice")
	})
}

func TestARunThatIsStoppingIsNotKilledAgain(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.Register(job.ShellFunc, func(context.Context, job.Execution) error {
			time.Sleep(30 * time.Second)
			return nil
		})
		h.every("stubborn", time.Hour)
		c := h.open()
		c.typeIn("xy")
		c.typeIn("3Ky")
		c.typeIn("K")
		c.shows("run 1 of stubborn is stopping already")
		c.after(time.Minute)
	})
}

func TestTheKeyThatABannerOffersWorksOnAnyPage(t *testing.T) {
	for _, page := range []string{"!", "t", "A"} {
		withHarness(t, func(_ *testing.T, h harness) {
			h.every("a", time.Hour)
			c := h.open()
			c.typeIn("P" + page)
			c.shows("R resumes")
			c.typeIn("R")
			h.wantPaused("a", false)
			c.lacks("R resumes")
		})
	}
}

func TestChangesHaveALongReasonInFull(t *testing.T) {
	withHarness(t, func(_ *testing.T, h harness) {
		h.every("a", time.Hour)
		c := h.open()
		c.typeIn("Z" + strings.Repeat("wait ", 40) + "for Ann\n\nA")
		c.shows("Changes", "for Ann")
	})
}
