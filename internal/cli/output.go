package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

// A quiet run is polled less and less often, between these two intervals.
const (
	fastestPoll = 2 * time.Millisecond
	slowestPoll = 100 * time.Millisecond
)

// errOutputLost is wrapped when a run was followed to its end, and some of its output was not to be had.
var errOutputLost = errors.New("output was lost")

// copyOutput prints what a run has written or, with follow, all that it writes
// until it ends. It returns the offset that it reached.
func (a *app) copyOutput(ctx context.Context, s session, id job.RunID, follow bool) (offset int64, err error) {
	output := outputPrinter{out: a.out, run: id, json: a.json}
	offset, err = printChunks(ctx, s, &output, follow)
	output.close()
	switch {
	case err != nil:
	case output.dropped > 0 && follow:
		err = fmt.Errorf("%w: %s of run %d's; a line marks the gap", errOutputLost, humanize.IBytes(uint64(output.dropped)), id)
	case output.dropped > 0 && !a.out.terminal:
		a.say("warning: this is not all of run %d's output: %s in the middle was not kept, and a line marks the gap.", id, humanize.IBytes(uint64(output.dropped)))
	}
	return offset, err
}

// checkOutputKept fails if a run's output went with a supervisor that was killed.
func checkOutputKept(run *job.Run) error {
	if run.Outcome == job.Interrupted && strings.HasPrefix(run.Reason, pool.ErrLost.Error()) {
		return fmt.Errorf("%w with the supervisor of run %d", errOutputLost, run.ID)
	}
	return nil
}

func printChunks(ctx context.Context, s session, output *outputPrinter, follow bool) (offset int64, _ error) {
	for wait := fastestPoll; ; {
		asked := offset
		if follow {
			asked = job.Unabridged(offset)
		}
		chunk, err := s.Output(ctx, output.run, asked)
		if err != nil {
			return offset, err
		}
		if err := output.write(chunk); err != nil {
			return offset, err
		}
		hasNews := chunk.Next != offset
		offset = chunk.Next
		// Without follow, stop at the tail, which comes in one chunk: a run that
		// writes fast would otherwise be followed for ever.
		hasAllSoFar := !hasNews || offset > job.OutputHead
		if chunk.Done || !follow && hasAllSoFar {
			return offset, nil
		}
		if hasNews {
			wait = fastestPoll
			continue
		}
		if wait == slowestPoll {
			if err := s.stillLive(ctx); err != nil {
				return offset, fmt.Errorf("run %d has not ended: %w", output.run, err)
			}
		}
		select {
		case <-time.After(wait):
			wait = min(2*wait, slowestPoll)
		case <-ctx.Done():
			return offset, ctx.Err()
		}
	}
}
