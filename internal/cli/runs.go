package cli

import (
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/lookup"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// parseRunID reads a run's number. A job that is named by a number is typed with its group.
func parseRunID(typed string) (job.RunID, bool) {
	id, err := strconv.ParseUint(typed, 10, 63)
	return job.RunID(id), err == nil && id > 0
}

// runByID returns a run that has started.
func runByID(ctx context.Context, v core.Viewer, id job.RunID) (*job.Run, error) {
	run, err := lookup.Newest(ctx, v, journal.Query{ID: id})
	if err == nil && run == nil {
		return nil, fmt.Errorf("run %d: %w", id, core.ErrNoRun)
	}
	return run, err
}

// runPages yields up to count runs that match q, newest first, a page at a time.
func runPages(ctx context.Context, v core.Viewer, q journal.Query, count int) iter.Seq2[[]job.Run, error] {
	return func(yield func([]job.Run, error) bool) {
		for count > 0 {
			q.Limit = min(count, rowsAtOnce)
			page, err := v.History(ctx, q)
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 || !yield(page, nil) || len(page) < q.Limit {
				return
			}
			count -= len(page)
			q.Before = page[len(page)-1].ID
		}
	}
}

// allRuns returns every run that matches q, newest first.
func allRuns(ctx context.Context, v core.Viewer, q journal.Query) (runs []job.Run, _ error) {
	for page, err := range runPages(ctx, v, q, math.MaxInt) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, page...)
	}
	return runs, nil
}

// flowRuns returns a flow's runs in the order of [job.ByEnd].
func flowRuns(ctx context.Context, v core.Viewer, flow job.RunID) ([]job.Run, error) {
	runs, err := allRuns(ctx, v, journal.Query{Flow: flow})
	slices.SortFunc(runs, job.ByEnd)
	return runs, err
}

// queuedByHand returns the rows of a job's manual runs and reruns.
func queuedByHand(ctx context.Context, v core.Viewer, key job.Key) []core.Row {
	if key == "" {
		return nil
	}
	snapshot, _ := v.Snapshot(ctx, core.View{Filter: string(key), Rows: everything}) // the caller's next request reports a failure
	return slices.DeleteFunc(snapshot.Rows.Items, func(row core.Row) bool {
		return row.Job != key || row.Origin != job.Manual && row.Origin != job.Rerun
	})
}

func runName(run *job.Run) string { return wording.RunName(run.ID, run.Job) }
