package demo

import (
	"context"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const (
	// fleetPeriod makes a million probes fire ten thousand times a second.
	fleetPeriod = 100 * time.Second
	// fleetPhases is how many instants of the period the probes are spread over.
	fleetPhases = 5000
)

var regions = []string{"fleet-africa", "fleet-americas", "fleet-asia", "fleet-europe", "fleet-oceania"}

// addFleet adds n probes of imaginary devices, which do nothing.
func addFleet(ctx context.Context, s *core.Scheduler, n int) error {
	if n == 0 {
		return nil
	}
	s.Register("probe", func(context.Context, job.Execution) error { return nil })
	every, phases := trigger.Every(fleetPeriod), min(n, fleetPhases)
	var batch core.Definitions
	// The last to fire are added first, so that none comes due while the rest load.
	for phase := phases - 1; phase >= 0; phase-- {
		start := time.Now().Add(time.Second + fleetPeriod*time.Duration(phase)/time.Duration(phases))
		batch.Jobs, batch.Triggers = batch.Jobs[:0], batch.Triggers[:0]
		for i := phase * n / phases; i < (phase+1)*n/phases; i++ {
			key := job.NewKey(regions[i%len(regions)], "probe-"+strconv.Itoa(i+1))
			batch.Jobs = append(batch.Jobs, job.Job{Key: key, Func: "probe"})
			batch.Triggers = append(batch.Triggers, trigger.Trigger{
				Key: key, Job: key, Schedule: every, Start: start, Priority: new(0), MisfireThreshold: time.Minute,
			})
		}
		if err := s.Apply(ctx, core.Change{Definitions: batch}); err != nil {
			return err
		}
	}
	return nil
}
