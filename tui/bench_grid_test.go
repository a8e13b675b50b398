//go:build unix

package tui

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// BenchmarkGrid times the grid at 160x50 on SQLite, for a chain of steps that has run on 100 nights.
//
//   - frame is all that the console does for one frame.
//   - scroll is a frame after a move of one row, and jump after one to rows that are all new.
//   - open and summary are what reads the whole flow, in the background.
func BenchmarkGrid(b *testing.B) {
	for _, steps := range []int{100, trigger.MaxSteps} {
		b.Run(fmt.Sprint("steps=", steps), func(b *testing.B) {
			m := newBenchModel(b, withNights(b, chain(steps, trigger.Every(day)), 100))
			open := func() *gridPage {
				m.home()
				showGrid(m.console, subject{job: "big/s0"})
				runLastTask(m)
				return m.pages.top().(*gridPage)
			}
			g := open()
			g.move(m.console, steps/2)
			m.draw()
			loadAndDraw(b, m)
			runLastTask(m) // the summary

			b.Run("frame", func(b *testing.B) { timeFrames(b, m, func() {}) })
			for name, rows := range map[string]int{"scroll": 1, "jump": g.rows.Height()} {
				b.Run(name, func(b *testing.B) {
					timeFrames(b, m, func() { g.move(m.console, (g.rows.Cursor()+rows)%steps-g.rows.Cursor()) })
				})
			}
			b.Run("summary", func(b *testing.B) {
				for b.Loop() {
					summary, err := readFlowSummary(b.Context(), m.control, g.rows.Items(), g.selectedColumn().Flow(), nil, g.now)
					if err != nil || len(summary.Path) != steps+1 {
						b.Fatal(len(summary.Path), err)
					}
				}
			})
			b.Run("open", func(b *testing.B) {
				for b.Loop() {
					open()
				}
			})
		})
	}
}

// withNights returns a scheduler whose history has a flow of all the jobs for each of some nights.
func withNights(b *testing.B, defs core.Definitions, nights int) *core.Scheduler {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	j, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "belfry.db"))
	check(err)
	id := job.RunID(0)
	for night := range nights {
		slot, flow := time.Now().Add(time.Duration(night-nights)*day), id+1
		var batch journal.Batch
		for i, def := range defs.Jobs {
			id++
			started := slot.Add(time.Duration(i) * time.Second)
			batch.Runs = append(batch.Runs, job.Run{
				ID: id, Job: def.Key, Trigger: def.Key, Attempt: 1, Outcome: job.OK, Flow: flow,
				Scheduled: slot, Started: started, Finished: started.Add(time.Second),
			})
		}
		check(j.Commit(b.Context(), &batch))
	}
	s, err := core.Open(b.Context(), j, core.Options{AcceptAll: true})
	check(err)
	b.Cleanup(func() { _ = s.Shutdown(context.Background()) })
	check(s.Apply(b.Context(), core.Change{Definitions: defs}))
	return s
}
