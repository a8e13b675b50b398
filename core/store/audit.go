package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/actor"
)

// maxAudited is how many entries are kept of each action, once for this process's
// own changes and once for those from outside. So a program that adds jobs all
// day does not push out who paused one.
const maxAudited = 2000

// An Action is a kind of change. Package core documents them.
type Action uint8

// The actions. Stored states depend on their order.
const (
	Added Action = iota
	Edited
	Removed
	Reloaded
	Paused
	Resumed
	Ran
	Reran
	Backfilled
	Killed
	Skipped
	Reset
	Resized
	Started
	Stopped
	actionCount
)

var actionNames = [actionCount]string{
	"add", "edit", "remove", "reload", "pause", "resume", "run", "rerun", "backfill", "kill", "skip", "reset", "resize", "start", "standby",
}

func (a Action) String() string { return actionNames[a] }

// An AuditEntry is one change.
type AuditEntry struct {
	Number  int64          `json:"number"` // orders the entries
	Time    series.Instant `json:"time"`
	User    string         `json:"user"`
	Reason  string         `json:"reason,omitzero"`
	Action  Action         `json:"action"`
	Outside bool           `json:"outside,omitzero"`
	Subject
}

// A Subject is what a change was made to: a job, a trigger and its job, or else what Name says.
type Subject struct {
	Job     job.Key `json:"job,omitzero"`
	Trigger job.Key `json:"trigger,omitzero"`
	Name    string  `json:"name,omitzero"`
	// Detail says more, such as which run.
	Detail string `json:"detail,omitzero"`
}

// The Audit records who changed what, in the same commit as the change.
type Audit struct {
	// Actor is who makes the changes from now on. While it has no user, as when a
	// timed pause ends, nothing is recorded.
	Actor actor.Actor

	rings   [actionCount][2]auditRing
	last    int64
	changes *changeLog
}

// An auditRing holds the latest entries of one kind.
type auditRing struct {
	entries []AuditEntry
	oldest  int // once it is full
}

// Record adds an entry for what the actor has just done.
func (a *Audit) Record(action Action, subject Subject, now series.Instant) {
	if a.Actor.User == "" {
		return
	}
	a.last++
	entry, evicted := a.ring(action, a.Actor.Outside).next()
	*entry = AuditEntry{a.last, now, a.Actor.User, a.Actor.Reason, action, a.Actor.Outside, subject}
	a.changes.audit(entry, evicted)
}

// has reports whether there is an entry for that action on that subject.
func (a *Audit) has(action Action, subject Subject) bool {
	return slices.ContainsFunc(a.rings[action][:], func(r auditRing) bool {
		return slices.ContainsFunc(r.entries, func(e AuditEntry) bool { return e.Subject == subject })
	})
}

// describe says who makes the change and why, as in "by ann for 5m: disk swap".
// It is empty if nobody does.
func (a *Audit) describe(detail string) string {
	if a.Actor.User == "" {
		return ""
	}
	text := strings.TrimSpace("by " + a.Actor.User + " " + detail)
	if a.Actor.Reason != "" {
		text += ": " + a.Actor.Reason
	}
	return text
}

func (a *Audit) ring(action Action, outside bool) *auditRing { return &a.rings[action][count(outside)] }

// next returns the place for a new entry, and the number of the one that it evicts, or 0.
func (r *auditRing) next() (entry *AuditEntry, evicted int64) {
	if len(r.entries) < maxAudited {
		r.entries = append(r.entries, AuditEntry{})
		return &r.entries[len(r.entries)-1], 0
	}
	entry = &r.entries[r.oldest]
	r.oldest = (r.oldest + 1) % maxAudited
	return entry, entry.Number
}

func (a *Audit) restore(stored map[string]*AuditEntry) error {
	for _, entry := range slices.SortedFunc(maps.Values(stored), byNumber) {
		if entry.Action >= actionCount {
			return fmt.Errorf("entry %d of the audit has an unknown action", entry.Number)
		}
		place, _ := a.ring(entry.Action, entry.Outside).next()
		*place, a.last = *entry, entry.Number
	}
	return nil
}

func byNumber(a, b *AuditEntry) int { return cmp.Compare(a.Number, b.Number) }

// Audit returns the latest entries, newest first. Given a key, it returns those
// about that job or trigger, and the pauses and resumes that reach it.
func (v *View) Audit(key job.Key, limit int) (entries []AuditEntry) {
	key = key.Canonical()
	wider := []string{job.Target{Group: key.Group()}.String(), job.Target{JobGroup: key.Group()}.String(), job.Target{All: true}.String()}
	for action := range actionCount {
		for _, r := range v.store.Audit.rings[action] {
			found := 0
			for i := len(r.entries) - 1; i >= 0 && found < limit; i-- {
				entry := &r.entries[(r.oldest+i)%len(r.entries)]
				if key == "" || entry.Job == key || entry.Trigger == key || entry.Job == "" && slices.Contains(wider, entry.Name) {
					entries = append(entries, *entry)
					found++
				}
			}
		}
	}
	slices.SortFunc(entries, func(a, b AuditEntry) int { return byNumber(&b, &a) })
	return entries[:min(len(entries), limit)]
}

func (e *triggerEntry) subject() Subject { return Subject{Job: e.job.key, Trigger: e.key} }

// subjectOf returns what a target that exists stands for.
func (s *Store) subjectOf(target job.Target) Subject {
	switch {
	case target.Job != "":
		return Subject{Job: target.Job.Canonical()}
	case target.Trigger == "":
		return Subject{Name: target.String()}
	}
	subject := Subject{Trigger: target.Trigger.Canonical()}
	if e := s.index.trigger(subject.Trigger); e != nil {
		subject.Job = e.job.key
	}
	return subject
}

// runSubject returns the subject of a change to one run of a job.
func runSubject(key job.Key, id job.RunID) Subject {
	return Subject{Job: key, Detail: "run " + idKey(id)}
}
