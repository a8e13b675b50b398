package alert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

const (
	// maxListed is how many of its jobs a report lists.
	maxListed = 100
	// maxReason is how many characters of a reason it gives.
	maxReason = 1000
)

// onTest is the event of a test alert, which no filter holds back.
const onTest job.Trouble = "test"

// A report is what an alert says. Its JSON is a contract with users' scripts, and is stored.
type report struct {
	ID    string      `json:"id"`
	Event job.Trouble `json:"event"`
	Text  string      `json:"text"` // the field that chat services' webhooks show
	Time  time.Time   `json:"time"`
	Job   job.Key     `json:"job,omitzero"` // of several, the first; none for a fault

	Trigger   job.Key     `json:"trigger,omitzero"`
	Run       job.RunID   `json:"run,omitzero"`
	Outcome   job.Outcome `json:"outcome,omitzero"`
	Reason    string      `json:"reason,omitzero"`
	ExitCode  *int        `json:"exit_code,omitzero"`
	Attempt   int         `json:"attempt,omitzero"`
	Missed    int         `json:"missed,omitzero"`
	Scheduled time.Time   `json:"scheduled,omitzero"`
	Node      string      `json:"node,omitzero"`

	Flow        job.RunID `json:"flow,omitzero"`
	Skipped     []job.Key `json:"skipped,omitempty"` // the steps that do not run because of this
	SkippedMore bool      `json:"skipped_more,omitzero"`
	Output      string    `json:"output,omitzero"`
	// Suppressed counts the troubles since the last alert that got none of their own.
	Suppressed int `json:"suppressed,omitzero"`
	// Dropped counts the earlier alerts that this receiver will never get.
	Dropped int `json:"dropped,omitzero"`
	// JobCount and Jobs are set in a report about a shared cause. It is sent with them if there are several.
	JobCount int       `json:"job_count,omitzero"`
	Jobs     []job.Key `json:"jobs,omitempty"`

	unlisted    map[job.Key]bool // the jobs that are counted, and not among Jobs
	gatherUntil time.Time
}

func newReport(kind job.Trouble, e *event.Event) *report {
	r := &report{Event: kind, Time: e.Time, Job: e.Job, Trigger: e.Trigger, Skipped: e.SkippedSteps, SkippedMore: e.MoreSkipped}
	happened := e.Time
	run := e.Run
	if run != nil {
		r.Trigger, r.Run, r.Outcome, r.Reason = run.Trigger, run.ID, run.Outcome, run.Reason
		r.Attempt, r.Missed, r.Scheduled, r.Node = run.Attempt, run.Missed, run.Scheduled, run.Node
		r.Flow, happened = run.Flow, run.Scheduled
		if run.Exit != nil {
			r.ExitCode = &run.Exit.Code
		}
	}
	r.Reason = cmp.Or(r.Reason, e.Text)
	// It follows from the event, so that a scheduler which redoes what was not committed gives the same.
	r.ID = digest(fmt.Appendln(nil, kind, e.Job, r.Run, happened.UnixNano()))
	return r
}

// newSharedReport returns a report that other jobs with the same cause can join.
func newSharedReport(kind job.Trouble, e *event.Event, cause string) *report {
	r := newReport(kind, e)
	r.ID = digest([]byte(r.ID + cause))
	r.JobCount, r.Jobs, r.gatherUntil = 1, []job.Key{e.Job}, time.Now().Add(gatherTime)
	return r
}

// merge returns one report in place of two of a kind, either of which may be nil.
// Reports about a shared cause add up. Otherwise the newer counts the older.
func merge(older, newer *report) *report {
	switch {
	case older == nil || newer == nil:
		return cmp.Or(older, newer)
	case older.JobCount > 0:
		for _, key := range newer.Jobs {
			older.gather(key)
		}
		older.JobCount += newer.JobCount - len(newer.Jobs)
		older.Missed += newer.Missed
		older.Suppressed += newer.Suppressed
		return older
	}
	newer.Suppressed += older.problems()
	return newer
}

// gather counts a job among the report's, unless it is already.
func (r *report) gather(key job.Key) {
	i, listed := slices.BinarySearchFunc(r.Jobs, key, job.Key.Compare)
	if listed || r.unlisted[key] {
		return
	}
	r.JobCount++
	r.Jobs = slices.Insert(r.Jobs, i, key)
	if len(r.Jobs) > maxListed {
		if r.unlisted == nil {
			r.unlisted = map[job.Key]bool{}
		}
		r.unlisted[r.Jobs[maxListed]] = true
		r.Jobs = r.Jobs[:maxListed]
	}
}

// problems returns how many troubles r stands for.
func (r *report) problems() int {
	if r.Event == job.OnRecovered {
		return r.Suppressed
	}
	return r.Suppressed + max(1, r.JobCount)
}

// final returns the report as it is sent, but for its words and its output. That is
// left until now because few of a flapping job's reports are.
func (r report) final() *report {
	if r.JobCount == 1 {
		r.JobCount, r.Jobs = 0, nil
	}
	r.Reason, r.unlisted = clip(printable.Line(redact.Text(r.Reason)), maxReason), nil
	return &r
}
