package tui

import (
	"fmt"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/belfry-scheduler/belfry/core/job"
)

// crowd adds n triggers that fire one a second from a minute on, in order of name.
func (r rig) crowd(n int) {
	for i := range n {
		r.every(job.Key(fmt.Sprintf("crowd/n%03d", i)), time.Minute+time.Duration(i)*time.Second)
	}
}

func TestAnUntouchedConsoleStaysAtTheHead(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(200)
		c := r.watch()
		c.highlights("n000")
		c.after(time.Minute + 10500*time.Millisecond)
		c.highlights("n011")
	})
}

func TestTheSelectionFollowsItsTriggerUntilSentBack(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(200)
		c := r.watch()
		c.typeIn("jj")
		c.after(time.Minute + 10500*time.Millisecond)
		c.highlights("n002")
		c.shows("back to the head")
		c.typeIn("g")
		c.wait(time.Second)
		c.highlights("n012")
	})
}

func TestResumeFindsTheGroupThatPauseSentToTheEnd(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(200)
		r.every("etl/ingest", 30*time.Second)
		r.every("etl/compact", time.Hour)
		c := r.watch()
		c.typeIn("p")
		r.wantPaused("etl/compact", true)
		r.wantPaused("crowd/n000", false)
		c.shows("Paused group etl (2 triggers)", "group etl is paused since")
		c.wait(5 * time.Second)
		c.typeIn("r")
		r.wantPaused("etl/compact", false)
		c.highlights("etl/ingest")
	})
}

func TestAConfirmationKeepsTheTargetOfItsKeypress(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(5)
		c := r.watch()
		c.typeIn("d")
		c.after(time.Minute + 1500*time.Millisecond)
		c.shows("Delete trigger crowd/n000?")
		c.typeIn("y")
		c.shows("4 triggers")
		r.detail("crowd/n002")
		if matches, _ := r.Find(r.t.Context(), "n000"); len(matches) > 0 {
			r.t.Error("n000 is still there")
		}
	})
}

func TestABurstOfKeysDoesWhatTheyWouldOneByOne(t *testing.T) {
	for keys, paused := range map[string]job.Key{
		"G ":         "crowd/n199",
		"⇟⇟⇟ ":       "crowd/n042",
		"/n12\nj ":   "crowd/n121",
		"j  j ":      "crowd/n002",
		"Gkgj ":      "crowd/n001",
		"\n ":        "crowd/n000",
		"e\t7\njj ":  "crowd/n002",
		"⇤jj\nj ⎋⎋g": "zoo/b",
	} {
		t.Run(keys, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r rig) {
				r.crowd(200)
				r.every("zoo/a", 200*time.Second+time.Millisecond)
				r.every("zoo/b", 201*time.Second+time.Millisecond)
				r.check(r.Start(t.Context()))
				c := newConsole(t, r.Scheduler, Options{})
				c.burst(keys) // before even the first picture
				c.resize(120, 30)
				all, err := r.Export(t.Context())
				r.check(err)
				for _, trigger := range all.Triggers {
					r.wantPaused(trigger.Key, trigger.Key == paused)
				}
			})
		})
	}
}

func TestFilteringNarrowsAsItIsTyped(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(50)
		c := r.watch()
		c.typeIn("/N04")
		c.highlights("n040")
		c.lacks("n000")
		c.typeIn("q")
		c.shows("No trigger matches.")
		c.typeIn("⎋")
		c.highlights("n000")
	})
}

func TestTheQueueWidensWhenItsGroupIsGone(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.every("a/one", time.Hour)
		r.every("b/two", time.Hour)
		r.every("c/three", time.Hour)
		c := r.watch()
		c.typeIn("⇤j\t")
		c.lacks("b/two")
		c.typeIn("dy")
		c.shows("b/two", "c/three")
	})
}

func TestAFrozenViewKeepsStillWhileJobsGoOn(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(100)
		c := r.watch()
		c.typeIn("f")
		c.wait(time.Minute + 5500*time.Millisecond)
		r.wantRuns("crowd/n005", job.OK, 1)
		c.typeIn("j")
		c.highlights("1m01s")
		c.shows("frozen", "00:01:05 UTC", "Nothing has run yet.")
		c.typeIn("f")
		c.lacks("frozen", "Nothing has run yet.")
	})
}

func TestTheMouseSelectsAndScrolls(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.crowd(50)
		c := r.watch()
		c.send(tea.MouseClickMsg{X: 50, Y: 7, Button: tea.MouseLeft})
		c.highlights("n004")
		c.send(tea.MouseWheelMsg{X: 50, Y: 7, Button: tea.MouseWheelDown})
		c.highlights("n007")
		c.send(tea.MouseClickMsg{X: 5, Y: 3, Button: tea.MouseLeft})
		c.highlights("crowd ")
		c.shows("Queue crowd")
	})
}

func TestHistoryScrollsBackAndFilters(t *testing.T) {
	inBubble(t, func(_ *testing.T, r rig) {
		r.every("busy/tick", time.Second)
		r.every("rare/report", 100*time.Second+time.Millisecond)
		c := r.watch()
		r.check(r.SkipNext(r.t.Context(), "busy/tick"))
		time.Sleep(150 * time.Second)

		c.typeIn("h")
		c.lacks("rare/report")
		for range 8 {
			c.typeIn("G")
		}
		c.highlights("missed")
		c.after(time.Minute)
		c.highlights("missed")

		for _, typed := range []string{"report", "rare/report", "rare/", "REPO"} {
			c.typeIn("/⌧" + typed + "\n")
			c.highlights("rare/report")
			c.lacks("busy/tick")
		}
		c.typeIn("⎋o")
		c.shows("History not ok", "×1")
		c.lacks("✓")
	})
}
