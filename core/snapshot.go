package core

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
)

// A View says which part of a scheduler to look at. The zero View asks for the
// [Status] alone.
type View struct {
	// Group and Filter narrow the rows: to one trigger group, and to those whose
	// trigger or job key holds Filter, in any letter case.
	Group  string `json:"group,omitzero"`
	Filter string `json:"filter,omitzero"`

	Rows    Window `json:"rows,omitzero"`
	Groups  Window `json:"groups,omitzero"`
	Running int    `json:"running,omitzero"` // how many running jobs to list, longest running first

	// Attention is how many to list of the rows that an operator should look at.
	Attention int `json:"attention,omitzero"`
	// Jobs asks for the rows of these jobs: up to 16 of each.
	Jobs []job.Key `json:"jobs,omitempty"`

	// Follow, if it is among the rows, moves the window so that this row is the
	// FollowAt-th in it, or as near as the ends of the list allow.
	Follow   job.Key `json:"follow,omitzero"`
	FollowAt int     `json:"follow_at,omitzero"`
}

// A Window is a stretch of a list. One that reaches past the end slides back.
type Window struct {
	Offset int `json:"offset,omitzero"`
	Limit  int `json:"limit,omitzero"`
}

// A Page is what a [Window] shows.
type Page[T any] struct {
	Items  []T `json:"items,omitempty"`
	Offset int `json:"offset"` // of the first item
	Total  int `json:"total"`
}

// A Snapshot is a [View] of a scheduler at one instant.
type Snapshot struct {
	Status Status `json:"status"`
	// Rows are in fire order. Those that are held up or have ended follow the rest.
	Rows    Page[Row]   `json:"rows"`
	Groups  Page[Group] `json:"groups"` // the default group first, then by name
	Running []Active    `json:"running,omitempty"`
	// Killed are all the runs that have been killed and have yet to end, if the view asks for any that run.
	Killed []job.RunID `json:"killed,omitempty"`
	// Attention has a row for each job whose latest result is finally bad, that is
	// overdue or in error, newest first. Then come paused steps and fires at gates.
	Attention Page[Row] `json:"attention,omitzero"`
	Jobs      []Row     `json:"jobs,omitempty"`
}

// An Active is a run that holds a worker.
type Active struct {
	Run    job.Run       `json:"run"`
	Worker int           `json:"worker"`         // from 1, on Run.Node; 0 if not known
	Usual  time.Duration `json:"usual,omitzero"` // what the job's last successes took
}

// A Group is a trigger group as a viewer sees it.
type Group struct {
	Name     string `json:"name"`
	Triggers int    `json:"triggers"` // how many rows it has
	Pause    *Pause `json:"pause,omitzero"`
}

// Snapshot returns what a view shows. It costs what it returns, at any offset,
// except that the first look through a new group or filter builds an index,
// without holding up fires; ctx cancels that.
func (s *Scheduler) Snapshot(ctx context.Context, view View) (snap Snapshot, err error) {
	snap.Status = s.loopStatus()
	s.loop.Read(ctx, func(v *store.View) {
		snap.Rows, err = readRows(v, view)
		snap.Groups = readGroups(v, view.Groups)
		if view.Attention > 0 {
			snap.Attention.Total = v.Attention(view.Attention, appendTo(&snap.Attention.Items))
		}
		for _, key := range view.Jobs {
			v.RowsOf(key, appendTo(&snap.Jobs))
		}
		snap.Status.readStore(v)
		if view.Running > 0 {
			snap.Running, snap.Killed = readRunning(v, view.Running, &snap.Status), v.Runs().Killed()
		}
	})
	return snap, err
}

func readRows(v *store.View, view View) (page Page[Row], err error) {
	if view.Rows.Limit <= 0 {
		return page, nil
	}
	q := store.Query{
		Group: view.Group, Filter: view.Filter, Offset: view.Rows.Offset, Limit: view.Rows.Limit,
		Follow: view.Follow, FollowAt: view.FollowAt,
	}
	page.Items = make([]Row, 0, min(q.Limit, usualPage))
	page.Offset, page.Total, err = v.Rows(q, appendTo(&page.Items))
	return page, err
}

func appendTo(rows *[]Row) func(store.Row) {
	return func(r store.Row) { *rows = append(*rows, newRow(r)) }
}

// usualPage is more rows than most screens have.
const usualPage = 128

func readGroups(v *store.View, window Window) (page Page[Group]) {
	page.Offset, page.Total = v.Groups(window.Offset, window.Limit, func(name string, rows int, pause *store.Pause) {
		page.Items = append(page.Items, Group{Name: name, Triggers: rows, Pause: (*Pause)(pause)})
	})
	return page
}

func readRunning(v *store.View, limit int, status *Status) []Active {
	fires, _ := v.Runs().Longest(limit)
	active := make([]Active, len(fires))
	for i, fire := range fires {
		active[i] = Active{Run: fire.Run(), Usual: v.Usual(fire.Job)}
		if len(status.Nodes) == 1 && (fire.Index < status.Workers || status.Workers == Unlimited) {
			active[i].Worker = fire.Index + 1
		}
	}
	return active
}
