package tui

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/belfry-scheduler/belfry/core/job"
)

// Whatever is pressed, at whatever size and moment, the console neither
// panics nor ends up where escape does not lead back from.
func TestRandomUseLeavesAWorkingConsole(t *testing.T) {
	keys := []rune("przPRSaxedKsc+-lt/hofw!nNjkjkgG?yy1m \n\n\t⇤←→⇟⎋⎋⎋⎋")
	for seed := range uint64(10) {
		inBubble(t, func(t *testing.T, r rig) {
			dice := rand.New(rand.NewPCG(seed, 0))
			for i := range dice.IntN(30) {
				r.every(job.Key(fmt.Sprint("g", i%4, "/n", i)), time.Duration(i+5)*time.Hour)
			}
			r.every("etl/ingest", 7*time.Minute, "print", "one\ntwo\n", "take", "3m")
			r.every("备份", 11*time.Minute, "then", "error")
			c := r.watch()
			for range 300 {
				switch dice.IntN(20) {
				case 0:
					c.resize(1+dice.IntN(130), 1+dice.IntN(40))
				case 1:
					time.Sleep(time.Duration(dice.IntN(120)) * time.Second)
				case 2:
					c.send(tea.MouseClickMsg{X: dice.IntN(c.width), Y: dice.IntN(c.height), Button: tea.MouseLeft})
				case 3, 4, 5, 6, 7, 8:
					c.settle()
				default:
					c.burst(string(keys[dice.IntN(len(keys))]))
				}
			}
			c.resize(80, 24)
			c.typeIn("⎋⎋⎋⎋⎋⎋⎋⎋⎋⎋")
			c.shows("Groups", "Queue", "Pool", "History")
			if c.typeIn("q"); !c.left {
				t.Errorf("seed %d: q did not quit", seed)
			}
		})
	}
}
