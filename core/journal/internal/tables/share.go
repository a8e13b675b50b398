package tables

import (
	"cmp"
	"slices"
	"time"
)

// Limits bound history. Between two prunings it may pass them by about a quarter.
type Limits struct {
	Runs        int64         // for each job
	RunBytes    int64         // for all jobs together
	OutputBytes int64         // for all jobs together
	Idle        time.Duration // a job that has not run for this long is forgotten
}

// DefaultLimits keep a night of a job that fires every two seconds, and the
// last run of one that fires every year.
var DefaultLimits = Limits{Runs: 20_000, RunBytes: 512 << 20, OutputBytes: 512 << 20, Idle: 400 * 24 * time.Hour}

// usage is what one job holds in a table.
type usage struct {
	job         []byte
	rows, bytes int64
	newest      int64 // ID
	forget      bool  // every row goes; otherwise the newest stays
}

// share divides a budget among jobs, and returns the most that one may hold.
// Those that need less than an equal part keep all that they have, so a busy
// job only ever pushes out its own rows, and those of jobs as busy.
//
// Each job keeps its newest row. Where there are so many jobs that those alone
// would take half the budget, the ones idle longest are marked to be forgotten.
func share(jobs []usage, budget int64) int64 {
	slices.SortFunc(jobs, func(a, b usage) int { return cmp.Compare(b.newest, a.newest) })
	var needs []int64
	var newestRows int64
	for i := range jobs {
		u := &jobs[i]
		newestRows += u.bytes / u.rows
		if u.forget = u.forget || newestRows > budget/2; !u.forget {
			needs = append(needs, u.bytes)
		}
	}
	slices.Sort(needs)
	left := budget
	for i, need := range needs {
		if part := left / int64(len(needs)-i); need > part {
			return part
		}
		left -= need
	}
	return budget
}
