package core_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

// In memory, workers fire for themselves, beside the loop.
func TestABurstInMemoryFillsThePoolAndNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs, slowEvery, workers = 3000, 100, 10
		s := &story{Scheduler: core.New(core.Options{}), t: t, ctx: t.Context(), begin: time.Now()}
		var started, going atomic.Int32
		s.Register("work", func(ctx context.Context, x job.Execution) error {
			started.Add(1)
			defer going.Add(-1)
			if n := going.Add(1); n > workers {
				t.Errorf("%d runs are going", n)
			}
			return work(ctx, x)
		})
		for i := 1; i <= jobs; i++ {
			takes := ""
			if i%slowEvery == 0 {
				takes = "1s"
			}
			s.add(worker(job.Key(fmt.Sprintf("j%04d", i)), takes), every(100))
		}
		s.must(s.Start(s.ctx))
		for round := 1; round <= 3; round++ { // each ends when slow jobs hold all the workers
			s.until(99.5 + float64(round))
			if want := int32(round * workers * slowEvery); started.Load() != want || going.Load() != workers {
				t.Errorf("%d runs have started and %d are going, want %d and %d", started.Load(), going.Load(), want, workers)
			}
		}
		s.until(205)
		if started.Load() != 2*jobs {
			t.Errorf("%d runs started in two bursts of %d", started.Load(), jobs)
		}
		s.must(s.Shutdown(s.ctx))
	})
}
