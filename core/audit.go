package core

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/internal/actor"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// maxReason is the most bytes of a reason that are kept.
const maxReason = 500

// WithReason returns a context that gives the reason for the changes that are made
// with it. The reason is kept in the audit, and with a pause.
func WithReason(ctx context.Context, reason string) context.Context {
	a := actor.Of(ctx)
	reason = redact.Text(reason)
	a.Reason = strings.ToValidUTF8(reason[:min(len(reason), maxReason)], "")
	return actor.With(ctx, a)
}

// An AuditEntry is one change by a person, a program or a reload.
type AuditEntry struct {
	Time time.Time `json:"time"`
	// User is the system's word for who it was: the owner of the process that asked
	// or, from another machine of a cluster, its database role.
	User string `json:"user"`
	// Action is add, edit, remove, reload, pause, resume, run, rerun, backfill, kill,
	// skip, reset, resize, start or standby.
	Action string `json:"action"`
	// Target is a job's or a trigger's key, a file's path, or words such as "group etl".
	Target string  `json:"target"`
	Job    job.Key `json:"job,omitzero"`    // if the target is a job or a trigger
	Detail string  `json:"detail,omitzero"` // such as the run, or the file that was edited
	Reason string  `json:"reason,omitzero"` // see [WithReason]
}

// An AuditQuery picks entries of the audit.
type AuditQuery struct {
	// Key narrows it to one job or trigger, with the pauses of its group and of everything.
	Key   job.Key `json:"key,omitzero"`
	Limit int     `json:"limit,omitzero"` // [journal.DefaultLimit] if zero
}

// Audit returns who changed what, newest first. A request that changes nothing is
// not recorded. The latest 2,000 entries of each action are kept, once for the
// scheduler's own program and once for everyone else.
func (s *Scheduler) Audit(ctx context.Context, q AuditQuery) ([]AuditEntry, error) {
	var found []store.AuditEntry
	s.loop.Read(ctx, func(v *store.View) { found = v.Audit(q.Key, cmp.Or(max(q.Limit, 0), journal.DefaultLimit)) })
	entries := make([]AuditEntry, len(found))
	for i, e := range found {
		entries[i] = AuditEntry{
			Time: e.Time.Time(), User: e.User, Action: e.Action.String(), Target: cmp.Or(e.Trigger.String(), e.Job.String(), e.Name),
			Job: e.Job, Detail: e.Detail, Reason: e.Reason,
		}
	}
	return entries, nil
}

// auditOutside records a change that was not made to the store. That has had its
// effect even if the journal fails, and so the error is of no use to the caller.
func (s *Scheduler) auditOutside(ctx context.Context, record func(*store.Store, series.Instant)) {
	_ = s.loop.Change(ctx, func(st *store.Store, now series.Instant) error {
		record(st, now)
		return nil
	})
}
