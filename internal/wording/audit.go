package wording

import (
	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// ChangeTarget names what a change was made to, with a key as people type it.
func ChangeTarget(e core.AuditEntry) string {
	if e.Job == "" {
		return e.Target
	}
	return Key(job.Key(e.Target))
}

// ChangeNote gives a change's detail and its reason, as in "for 2h: disk swap".
func ChangeNote(e core.AuditEntry) string { return redact.Text(joinNonEmpty(": ", e.Detail, e.Reason)) }
