package tui

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/wording"
	"github.com/belfry-scheduler/belfry/tui/internal/grid"
)

// What the grid reads at most.
const (
	maxGroupRows  = 2000 // of a group's queue
	maxRowRuns    = 4000 // of one job
	maxFlowRuns   = 100_000
	maxFailedRows = 20 // jobs off the screen that may have the latest failure
)

// historyMaxAge is how long a job's runs are trusted while its rows look the same.
const historyMaxAge = 5 * time.Second

// A gridScope is what a grid shows: the flow of key, or else the group, or else everything.
type gridScope struct {
	key   job.Key
	group string
}

// A gridLayout is the rows of a scope.
type gridLayout struct {
	rows    []grid.Row
	isFlow  bool
	partial bool // the group has more
}

func readLayout(ctx context.Context, viewer core.Viewer, scope gridScope) (gridLayout, error) {
	if scope.key != "" {
		rows, err := readFlowRows(ctx, viewer, scope.key)
		if err != nil || len(rows) > 1 {
			return gridLayout{rows: rows, isFlow: true}, err
		}
	}
	view := core.View{Group: scope.group, Rows: core.Window{Limit: maxGroupRows}}
	snapshot, err := viewer.Snapshot(ctx, view)
	if err != nil {
		return gridLayout{}, err
	}
	hasSteps := map[job.Key]bool{} // has a key for each job that is no step
	if scope.key != "" && snapshot.Rows.Total > maxGroupRows {
		hasSteps[scope.key] = false
	}
	for _, row := range snapshot.Rows.Items {
		if !wording.IsPendingRun(&row) {
			root := cmp.Or(row.Root, row.Job)
			hasSteps[root] = hasSteps[root] || row.Root != ""
		}
	}
	layout := gridLayout{partial: snapshot.Rows.Total > maxGroupRows}
	for _, root := range slices.SortedFunc(maps.Keys(hasSteps), job.Key.Compare) {
		rows := []grid.Row{grid.Lone(root)}
		if hasSteps[root] {
			rows, err = readFlowRows(ctx, viewer, root)
		}
		if err != nil {
			return gridLayout{}, err
		}
		layout.rows = append(layout.rows, rows...)
	}
	return layout, nil
}

// readFlowRows returns no rows for a job that is gone.
func readFlowRows(ctx context.Context, viewer core.Viewer, key job.Key) ([]grid.Row, error) {
	flow, err := readFlow(ctx, viewer, key)
	if len(flow.Steps) == 0 {
		return nil, err
	}
	return grid.Rows(flow), nil
}

// readFlow returns a flow with no steps at all for a job that is gone.
func readFlow(ctx context.Context, viewer core.Viewer, key job.Key) (core.Flow, error) {
	flow, err := viewer.Flow(ctx, key)
	if errors.Is(err, core.ErrNotFound) {
		return core.Flow{}, nil
	}
	return flow, err
}

// A rowHistory is what is known of one row of the grid.
type rowHistory struct {
	queue  []core.Row // its job's rows
	cells  grid.Cells
	slots  int       // how many were asked for
	oldest job.RunID // of the runs that were read
	readAt time.Time
}

// newRowHistory takes runs newest first.
func newRowHistory(runs []job.Run, slots int) rowHistory {
	r := rowHistory{slots: slots, readAt: time.Now()}
	if len(runs) > 0 {
		r.oldest = runs[len(runs)-1].ID
	}
	r.cells = grid.CellsOf(runs)
	return r
}

// hasResultsOf reports whether two histories of a row say the same of each slot.
func (r *rowHistory) hasResultsOf(other *rowHistory) bool {
	return slices.EqualFunc(r.cells, other.cells, func(a, b grid.Cell) bool {
		return a.Result().ID == b.Result().ID && a.Result().Outcome == b.Result().Outcome
	})
}

// isCurrent reports whether nothing suggests that the job has run since r was read.
func (r *rowHistory) isCurrent(queue []core.Row, slots int) bool {
	alike := func(a, b core.Row) bool {
		return a.Run == b.Run && a.Flow == b.Flow && a.Next.Equal(b.Next) && slices.Equal(a.Recent, b.Recent)
	}
	return r.slots == slots && time.Since(r.readAt) < historyMaxAge && slices.EqualFunc(r.queue, queue, alike)
}

// histories are by row. A map of them is never changed once a page has it.
type histories map[grid.ID]rowHistory

// jobsOf returns the jobs whose part of the queue some rows need.
func jobsOf(rows []grid.Row) []job.Key {
	keys := make([]job.Key, 0, 2*len(rows))
	for _, row := range rows {
		keys = append(keys, row.Root, row.Job)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// renewed returns the histories of some rows and their roots, reaching a number of
// slots back. It reads history only for those that are new or out of date, and
// reports whether any result has changed.
func (old histories) renewed(ctx context.Context, viewer core.Viewer, rows []grid.Row, queue []core.Row, slots int) (_ histories, changed bool, err error) {
	queueOf := make(map[job.Key][]core.Row, len(rows)+1)
	for _, row := range queue {
		queueOf[row.Job] = append(queueOf[row.Job], row)
	}
	next := make(histories, len(rows)+1)
	renew := func(id grid.ID, force bool, enough func([]job.Run) bool) error {
		r := old[id]
		if force || !r.isCurrent(queueOf[id.Job], slots) {
			runs, err := readRuns(ctx, viewer, journal.Query{Job: id.Job, Trigger: id.Trigger, Limit: slots + slots/2}, maxRowRuns, enough)
			if err != nil {
				return err
			}
			before := r
			r = newRowHistory(runs, slots)
			changed = changed || before.slots > 0 && !r.hasResultsOf(&before)
		}
		r.queue = queueOf[id.Job]
		next[id] = r
		return nil
	}

	for _, row := range rows {
		root := grid.ID{Job: row.Root}
		if _, done := next[root]; !done {
			err = renew(root, false, func(runs []job.Run) bool { return countOwnSlots(runs) >= slots })
		}
		if err == nil && row.ID != root {
			rootChanged := !next[root].readAt.Equal(old[root].readAt)
			reachesAsFar := func(runs []job.Run) bool {
				return runs[len(runs)-1].ID <= next[root].oldest || countOwnSlots(runs) > slots
			}
			err = renew(row.ID, rootChanged, reachesAsFar)
		}
		if err != nil {
			return nil, false, err
		}
	}
	return next, changed, nil
}

// countOwnSlots counts the first attempts at slots that ran in their own time,
// since a backfill must not push last night out of the grid.
func countOwnSlots(runs []job.Run) (n int) {
	for i := range runs {
		if runs[i].Origin == job.Scheduled || runs[i].Origin == job.Manual {
			n++
		}
	}
	return n
}

// readRuns reads history in growing pages, until it has enough or the most, or there is no more.
func readRuns(ctx context.Context, viewer core.Viewer, q journal.Query, most int, enough func([]job.Run) bool) ([]job.Run, error) {
	const maxPage = 2000
	var runs []job.Run
	for {
		page, err := viewer.History(ctx, q)
		runs = append(runs, page...)
		if err != nil || len(page) < q.Limit || len(runs) >= most || enough(runs) {
			return runs, err
		}
		q.Before, q.Limit = page[len(page)-1].ID, min(4*q.Limit, maxPage)
	}
}

// columns returns the slots of a job that is no step, with those that are due and have yet to start.
func (r *rowHistory) columns(now time.Time) grid.Cells {
	cells := r.cells
	for i := range r.queue {
		slot := pendingSlot(&r.queue[i], now)
		if !slot.IsZero() {
			cells = cells.With(slot)
		}
	}
	return cells
}

// pending returns the row that is still to run for a slot, or nil.
func (r *rowHistory) pending(slot, now time.Time) (found *core.Row) {
	for i := range r.queue {
		row := &r.queue[i]
		if pendingSlot(row, now).Equal(slot) && (found == nil || wording.IsPendingRun(row)) {
			found = row
		}
	}
	return found
}

// pendingSlot returns the slot that a row is waiting to run for, or the zero time.
func pendingSlot(row *core.Row, now time.Time) time.Time {
	switch {
	case row.Root != "", wording.IsPendingRun(row) && !row.Next.IsZero():
		return row.Slot
	case !wording.IsPendingRun(row) && row.Wait != nil && row.Next.Before(now):
		return row.Next
	}
	return time.Time{}
}

// readFailedRows returns the rows whose jobs have lately ended badly, wherever they are in the grid.
func readFailedRows(ctx context.Context, viewer core.Viewer, rows []grid.Row) ([]grid.Row, error) {
	const maxGroups, runsPerGroup = 8, 500
	byJob, groups := make(map[job.Key]*grid.Row, len(rows)), map[string]bool{}
	for i := range rows {
		byJob[rows[i].Job] = &rows[i]
		groups[rows[i].Job.Group()] = true
	}
	if len(groups) > maxGroups {
		groups = map[string]bool{"": true} // all at once
	}
	var failures []job.Run
	for group := range groups {
		runs, err := viewer.History(ctx, journal.Query{Group: group, Outcomes: job.BadOutcomes(), Limit: runsPerGroup})
		if err != nil {
			return nil, err
		}
		failures = append(failures, runs...)
	}
	slices.SortFunc(failures, func(a, b job.Run) int { return cmp.Compare(b.ID, a.ID) })
	var failed []grid.Row
	for _, run := range failures {
		row := byJob[run.Job]
		if row != nil && len(failed) < maxFailedRows {
			failed = append(failed, *row)
			delete(byJob, run.Job)
		}
	}
	return failed, nil
}

// readFlowSummary reads all the runs of a flow, and sums them up.
func readFlowSummary(ctx context.Context, viewer core.Viewer, rows []grid.Row, flow job.RunID, expected []core.ExpectedStep, now time.Time) (grid.FlowSummary, error) {
	runs, err := readRuns(ctx, viewer, journal.Query{Flow: flow, Limit: 200}, maxFlowRuns, func([]job.Run) bool { return false })
	return grid.Summarize(rows, runs, expected, now), err
}

// A flowForecast is how a flow that is going is expected to go on.
type flowForecast struct {
	core.ExpectedFlow
	byJob map[job.Key]grid.Interval
}

// readFlowForecast simulates ever longer spans, until one holds the end of the flow.
func readFlowForecast(ctx context.Context, viewer core.Viewer, flow job.RunID, now time.Time) (flowForecast, error) {
	o := flowForecast{byJob: map[job.Key]grid.Interval{}}
	for _, ahead := range []time.Duration{5 * time.Minute, 2 * time.Hour, 48 * time.Hour} {
		timeline, err := viewer.Timeline(ctx, core.Span{Until: now.Add(ahead)}, 1)
		i := slices.IndexFunc(timeline.Flows, func(f core.ExpectedFlow) bool { return f.Number == flow })
		if err != nil || i < 0 {
			return flowForecast{}, err
		}
		o.ExpectedFlow = timeline.Flows[i]
		if !o.End.IsZero() || !timeline.CutOff.IsZero() {
			break
		}
	}
	for _, step := range o.Steps {
		o.byJob[step.Job] = grid.Interval{From: step.Start, Until: step.End}
	}
	return o, nil
}
