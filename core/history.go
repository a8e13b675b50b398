package core

import (
	"context"
	"errors"
	"fmt"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
)

// History returns a page of runs and missed fires, newest first.
func (s *Scheduler) History(ctx context.Context, q journal.Query) ([]job.Run, error) {
	j, err := s.loop.Journal(ctx)
	if err != nil {
		return nil, err
	}
	q.Job, q.Trigger = q.Job.Canonical(), q.Trigger.Canonical()
	return j.History(ctx, q)
}

// historyPage is how many runs eachRun reads at a time.
const historyPage = 2000

// eachRun calls visit on all the runs that q picks, newest first. Its keys must be canonical.
func eachRun(ctx context.Context, j journal.Journal, q journal.Query, visit func(*job.Run)) error {
	q.Limit = historyPage
	for {
		page, err := j.History(ctx, q)
		for i := range page {
			visit(&page[i])
		}
		if err != nil || len(page) < historyPage {
			return err
		}
		q.Before = page[len(page)-1].ID
	}
}

// Output returns the next piece of what a run has written, from offset on. To
// follow a run, ask again from [job.Chunk.Next] until the chunk is Done. Of long
// output that gives the head and the tail, unless the offset is [job.Unabridged].
func (s *Scheduler) Output(ctx context.Context, run job.RunID, offset int64) (job.Chunk, error) {
	var owner job.Key
	s.loop.Read(ctx, func(v *store.View) { owner, _ = v.Unfinished(run) })
	unfinished := owner != ""
	asked := offset
	offset, unabridged := job.PlainOffset(asked)
	if unfinished || unabridged && offset > 0 { // history has the head, and most often that is all
		chunk, err := s.loop.Executor.Output(ctx, run, asked)
		chunk.Next = max(chunk.Next, offset)
		switch {
		case !errors.Is(err, ErrNotRunning):
			return chunk, err
		case unfinished: // it is about to start, or has just ended
			return chunk, nil
		}
	}
	j, err := s.loop.Journal(ctx)
	if err != nil {
		return job.Chunk{}, err
	}
	outputs, err := j.Outputs(ctx, run)
	if err != nil {
		return job.Chunk{}, err
	}
	output := outputs[run]
	if output == nil {
		return job.Chunk{}, fmt.Errorf("run %d: %w", run, ErrNoRun)
	}
	chunk := output.From(offset)
	chunk.Next = max(chunk.Next, offset) // a failing journal may not have it yet
	chunk.Done = chunk.Next >= output.Total && s.loop.Status().Fault == nil
	return chunk, nil
}
