package grid

import (
	"cmp"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A FlowSummary is how one flow went as a whole, or is expected to go.
type FlowSummary struct {
	// Busy is when any of its runs was waiting or going, in order.
	Busy []Interval
	// Path has the jobs that decided its end: the last to end, what that waited for last, and so on.
	Path map[job.Key]bool
	// Results counts its jobs by their latest outcomes.
	Results map[job.Outcome]int
	// Mended counts those that succeeded only at a later attempt.
	Mended int
	// Failed are the jobs whose latest attempt ended badly, the earliest first.
	Failed []job.Key
	// HeldUp lists, by the run that caused it, the steps that stand as skipped.
	HeldUp map[job.RunID][]job.Key
}

// Extent returns when a run came due, and when it ended or else now.
func Extent(run *job.Run, now time.Time) Interval {
	if run.Outcome == job.Running {
		return Interval{run.Started.Add(-run.Late), now}
	}
	return Interval{run.Started.Add(-run.Late), run.Finished}
}

// A turn is a job's latest attempt in a flow, or the one that is expected.
type turn struct {
	job        job.Key
	start, end time.Time
	order      int // breaks ties between ends
	started    bool
	locks      []string
}

func (t *turn) compare(other *turn) int {
	return cmp.Or(t.end.Compare(other.end), cmp.Compare(t.order, other.order))
}

// Summarize follows a flow through its runs, which it reorders, and those that are still expected.
func Summarize(rows []Row, runs []job.Run, expected []core.ExpectedStep, now time.Time) FlowSummary {
	summary := FlowSummary{Results: map[job.Outcome]int{}, HeldUp: map[job.RunID][]job.Key{}}
	byJob := map[job.Key]*Cell{}
	slices.SortFunc(runs, job.ByEnd)
	for _, run := range runs {
		if byJob[run.Job] == nil {
			byJob[run.Job] = &Cell{}
		}
		byJob[run.Job].Runs = append(byJob[run.Job].Runs, run)
		summary.Busy = append(summary.Busy, Extent(&run, now))
	}

	turns := map[job.Key]*turn{}
	for order := range runs {
		run := byJob[runs[order].Job].Result()
		if run.ID != runs[order].ID {
			continue
		}
		summary.count(byJob[run.Job])
		turns[run.Job] = &turn{run.Job, run.Started, Extent(run, now).Until, order, run.Outcome.Started(), run.Locks}
	}
	for i, step := range expected {
		turns[step.Job] = &turn{job: step.Job, start: step.Start, end: step.End, order: len(runs) + i, started: true}
	}
	summary.Busy, summary.Path = Merge(summary.Busy), criticalPath(rows, turns)
	return summary
}

func (s *FlowSummary) count(cell *Cell) {
	result := cell.Result()
	s.Results[result.Outcome]++
	switch {
	case cell.Mended():
		s.Mended++
	case result.Outcome.Bad():
		s.Failed = append(s.Failed, result.Job)
	case result.Outcome == job.Skipped:
		s.HeldUp[result.Cause] = append(s.HeldUp[result.Cause], result.Job)
	}
}

// criticalPath walks back from the turn that ends last, each time to the upstream,
// or the holder of one of its locks, that ended last before it.
func criticalPath(rows []Row, turns map[job.Key]*turn) map[job.Key]bool {
	upstreams := make(map[job.Key][]job.Key, len(turns))
	for _, row := range rows {
		if turns[row.Job] != nil {
			upstreams[row.Job] = append(upstreams[row.Job], row.After...)
		}
	}
	var next *turn
	path := map[job.Key]bool{}
	consider := func(t *turn) {
		if t != nil && !path[t.job] && (next == nil || t.compare(next) > 0) {
			next = t
		}
	}
	holders := map[string][]*turn{}
	for _, t := range turns {
		if t.started {
			consider(t)
		}
		for _, lock := range t.locks {
			holders[lock] = append(holders[lock], t)
		}
	}
	for _, held := range holders {
		slices.SortFunc(held, (*turn).compare)
	}

	for next != nil {
		t := next
		path[t.job], next = true, nil
		for _, upstream := range upstreams[t.job] {
			consider(turns[upstream])
		}
		for _, lock := range t.locks {
			before, _ := slices.BinarySearchFunc(holders[lock], &turn{end: t.start, order: t.order}, (*turn).compare)
			if before > 0 {
				consider(holders[lock][before-1])
			}
		}
	}
	return path
}
