package core

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// upcomingTimes is how many fires a [Detail] lists.
const upcomingTimes = 5

// A Row is a trigger as a viewer sees it. A job with no trigger gets a row too,
// with ByHand set and its own key in Trigger.
type Row struct {
	Trigger  job.Key       `json:"trigger"`
	Job      job.Key       `json:"job"`
	ByHand   bool          `json:"by_hand,omitzero"`
	State    trigger.State `json:"state"`
	Next     time.Time     `json:"next,omitzero"` // in the past while a fire is owed
	Priority int           `json:"priority"`
	Schedule string        `json:"schedule"`      // in English
	Zone     string        `json:"zone,omitzero"` // of its times of day, if it names one
	Root     job.Key       `json:"root,omitzero"` // set for a step
	Source   job.Source    `json:"source,omitzero"`

	// A row may also be one run that is pending. Origin says why, and Step is set
	// if it is a step's turn. Flow and Slot are that run's or, on a step's own row,
	// those of the open flow that has yet to come to it.
	Origin   job.Origin `json:"origin,omitzero"`
	Step     bool       `json:"step,omitzero"`
	Flow     job.RunID  `json:"flow,omitzero"`
	Slot     time.Time  `json:"slot,omitzero"`
	Progress *Progress  `json:"progress,omitzero"` // set for a backfill

	// Why the trigger is not simply waiting for its time.
	Pause   *Pause        `json:"pause,omitzero"`    // the narrowest pause that holds it
	Run     job.RunID     `json:"run,omitzero"`      // the run that it is executing, or is blocked by
	Wait    *trigger.Wait `json:"wait,omitzero"`     // what its due fire waits for
	Error   string        `json:"error,omitzero"`    // what put it in error
	MovedBy string        `json:"moved_by,omitzero"` // the calendar that excludes an earlier slot
	// MovedFrom is that slot, if the trigger's roll has moved it to Next. It may then be the later.
	MovedFrom time.Time `json:"moved_from,omitzero"`
	Overdue   string    `json:"overdue,omitzero"` // why its job is overdue

	Recent []RunSummary `json:"recent,omitempty"` // its job's last few runs, oldest first
}

// Progress is how far a backfill has come.
type Progress struct {
	Slot    time.Time `json:"slot"`    // that it is at
	Current int       `json:"current"` // that slot's number, from 1
	Total   int       `json:"total"`
}

// A RunSummary is a run in brief.
type RunSummary struct {
	Outcome  job.Outcome   `json:"outcome"`
	Duration time.Duration `json:"duration,omitzero"` // to three digits
}

func newRow(r store.Row) Row {
	def := r.Trigger()
	marks := r.Marks()
	due, pause := r.Next()
	row := Row{Next: due.Time(), Pause: (*Pause)(pause), Wait: r.Wait(), Error: marks.Failure, Overdue: r.Overdue(), Source: r.Source()}
	row.Trigger, row.Job = r.Keys()
	row.State, row.Run = r.State()
	if recent := r.Recent(); len(recent) > 0 {
		row.Recent = make([]RunSummary, len(recent))
		for i, run := range recent {
			row.Recent[i] = RunSummary{run.Outcome(), run.Duration()}
		}
	}
	if def == nil {
		row.ByHand, row.Schedule = true, "by hand"
		row.Priority = trigger.DefaultPriority
		return row
	}
	row.Priority = def.EffectivePriority()
	if extra := marks.ExtraRun; extra != nil {
		row.Origin, row.Flow, row.Schedule = extra.Origin, extra.Flow, describeExtraRun(extra)
		row.Step, row.Slot = extra.Step, extra.Scheduled.Time()
		if b := extra.Backfill; b != nil {
			row.Progress = &Progress{extra.Scheduled.Time(), b.Begun, b.Total()}
		}
		return row
	}
	row.Root = marks.Root
	if flow := r.AwaitedFlow(); flow != nil {
		row.Flow, row.Slot = flow.Number, flow.Scheduled.Time()
	}
	row.Schedule, row.Zone = def.Describe(row.Job.Group()), trigger.SpecOf(def.Schedule).TZ
	calendar, from := r.Moved()
	row.MovedBy, row.MovedFrom = calendar, from.Time()
	return row
}

func describeExtraRun(extra *store.ExtraRun) string {
	switch {
	case extra.Backfill != nil:
		return fmt.Sprintf("backfill, %d of %d", extra.Backfill.Begun, extra.Backfill.Total())
	case extra.Step:
		return fmt.Sprintf("step of flow %d", extra.Flow)
	case extra.Origin == job.Manual:
		return "manual run"
	case extra.Origin == job.Rerun:
		return "rerun"
	}
	return fmt.Sprintf("%s, attempt %d", extra.Origin, extra.Attempt)
}

// ScheduleIn returns Schedule for a reader in the given zone: with its own zone
// named, if the clocks there read differently at the next fire.
func (r *Row) ScheduleIn(reader *time.Location) string {
	zone, err := trigger.LoadZone(r.Zone)
	if r.Zone == "" || err != nil {
		return r.Schedule
	}
	_, theirs := r.Next.In(zone).Zone()
	_, ours := r.Next.In(reader).Zone()
	if ours == theirs {
		return r.Schedule
	}
	return r.Schedule + ", " + r.Zone
}

// A Detail is all there is to say of one row.
type Detail struct {
	Row     Row              `json:"row"`
	Job     job.Job          `json:"job"` // may hold secrets: show Job.Summary
	Trigger *trigger.Trigger `json:"trigger,omitzero"`

	Upcoming    []time.Time `json:"upcoming,omitempty"`
	Previous    time.Time   `json:"previous,omitzero"`
	LastSuccess time.Time   `json:"last_success,omitzero"`
	Kept        job.Data    `json:"kept,omitempty"`    // what its runs have kept; may hold secrets
	Siblings    int         `json:"siblings,omitzero"` // how many other rows the job has: triggers and queued runs
}

// Detail describes a trigger or, given a job's key, the job and its first trigger.
func (s *Scheduler) Detail(ctx context.Context, row job.Key) (detail Detail, err error) {
	s.loop.Read(ctx, func(v *store.View) {
		var r store.Row
		r, err = v.Row(row)
		if err == nil {
			detail = newDetail(r)
		}
	})
	return detail, err
}

func newDetail(r store.Row) Detail {
	progress := r.JobProgress()
	d := Detail{
		Row: newRow(r), Upcoming: r.Upcoming(upcomingTimes), Previous: r.Previous().Time(),
		Kept: maps.Clone(progress.Kept), Siblings: r.Siblings(),
	}
	d.Trigger, d.Job = r.Definitions()
	if progress.Succeeded {
		d.LastSuccess = progress.Since.Time()
	}
	return d
}

// A Match is something that a typed key could mean. Trigger is empty where the
// key is a job's and no trigger's.
type Match struct {
	Job     job.Key `json:"job"`
	Trigger job.Key `json:"trigger,omitzero"`
}

// Find returns what a key could mean as people type it: "group/name", or a name
// in any group. No match is not an error.
func (s *Scheduler) Find(ctx context.Context, typed string) (matches []Match, err error) {
	s.loop.Read(ctx, func(v *store.View) {
		for jobKey, triggerKey := range v.Find(typed) {
			matches = append(matches, Match{jobKey, triggerKey})
		}
	})
	slices.SortFunc(matches, func(a, b Match) int { return cmp.Or(a.Job.Compare(b.Job), a.Trigger.Compare(b.Trigger)) })
	return matches, nil
}
