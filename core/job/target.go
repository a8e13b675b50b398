package job

import "fmt"

// A Target picks triggers to pause, resume or listen to. Set exactly one field.
type Target struct {
	Trigger  Key    `json:"trigger,omitzero"`   // this trigger
	Job      Key    `json:"job,omitzero"`       // the triggers of this job
	Group    string `json:"group,omitzero"`     // the triggers in this group
	JobGroup string `json:"job_group,omitzero"` // the triggers of the jobs in this group
	All      bool   `json:"all,omitzero"`       // every trigger, also those added later
}

// Validate reports a target that picks nothing, or picks in several ways.
func (t Target) Validate() error {
	set := 0
	for _, isSet := range [...]bool{t.Trigger != "", t.Job != "", t.Group != "", t.JobGroup != "", t.All} {
		if isSet {
			set++
		}
	}
	if set != 1 {
		return fmt.Errorf("%w target: name exactly one trigger, job or group, or all", ErrInvalid)
	}
	if group := t.Group + t.JobGroup; group != "" && Key(group+"/-").Validate() != nil {
		return fmt.Errorf("%w group %.40q: a group's name is short, printable and has no slash", ErrInvalid, group)
	}
	return nil
}

// Matches reports whether t picks the given trigger of the given job. An empty
// key matches nothing but All.
func (t Target) Matches(job, trigger Key) bool {
	return t.All ||
		trigger != "" && (t.Trigger.Canonical() == trigger || t.Group == trigger.Group()) ||
		job != "" && (t.Job.Canonical() == job || t.JobGroup == job.Group())
}

// String names the target in words, such as "group etl".
func (t Target) String() string {
	switch {
	case t.Trigger != "":
		return "trigger " + t.Trigger.String()
	case t.Job != "":
		return "job " + t.Job.String()
	case t.Group != "":
		return "group " + t.Group
	case t.JobGroup != "":
		return "job group " + t.JobGroup
	case t.All:
		return "everything"
	}
	return "nothing"
}
