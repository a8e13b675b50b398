package alert

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// A report is what an alert says. Its JSON is a contract with users' scripts.
type report struct {
	Event job.Trouble `json:"event"`
	Text  string      `json:"text"` // the field that chat services' webhooks show
	Time  time.Time   `json:"time"`
	Job   job.Key     `json:"job"`

	Trigger   job.Key     `json:"trigger,omitzero"`
	Run       job.RunID   `json:"run,omitzero"`
	Outcome   job.Outcome `json:"outcome,omitzero"`
	Reason    string      `json:"reason,omitzero"`
	ExitCode  *int        `json:"exit_code,omitzero"`
	Attempt   int         `json:"attempt,omitzero"`
	Missed    int         `json:"missed,omitzero"`
	Scheduled time.Time   `json:"scheduled,omitzero"`
	Node      string      `json:"node,omitzero"`
	// Suppressed counts the troubles since the last alert that got none of their own.
	Suppressed int `json:"suppressed,omitzero"`
}

// classify says whether an event bears on a job's health, and which alert it
// calls for: none for a run that was killed by hand or will be retried.
func classify(e *event.Event) (kind job.Trouble, relevant bool) {
	switch e.Kind {
	case event.Missed:
		return job.OnMissed, true
	case event.Overdue:
		return job.OnOverdue, true
	case event.Recovered:
		return job.OnRecovered, true
	case event.RunFinished:
		switch retried := e.Text != ""; {
		case e.Run.Outcome == job.Interrupted:
			return job.OnInterrupted, true
		case e.Run.Outcome == job.Failed && !retried:
			return job.OnFailed, true
		case e.Run.Outcome == job.TimedOut && !retried:
			return job.OnTimeout, true
		}
		return "", e.Run.Outcome.Bad()
	}
	return "", false
}

func newReport(kind job.Trouble, e *event.Event) *report {
	r := &report{Event: kind, Time: e.Time, Job: e.Job, Trigger: e.Trigger}
	if run := e.Run; run != nil {
		r.Trigger, r.Run, r.Outcome, r.Reason = run.Trigger, run.ID, run.Outcome, run.Reason
		r.Attempt, r.Missed, r.Scheduled, r.Node = run.Attempt, run.Missed, run.Scheduled, run.Node
		if run.Exit != nil {
			r.ExitCode = &run.Exit.Code
		}
	}
	r.Reason = cmp.Or(r.Reason, e.Text)
	return r
}

// worded returns the report as it is sent. Few of a flapping job's get this far.
func (r report) worded() *report {
	what := string(r.Event)
	switch r.Event {
	case job.OnTimeout:
		what = "timed out"
	case job.OnMissed:
		what = "missed " + human.Count(r.Missed, "fire")
	case job.OnInterrupted:
		what = "was interrupted"
	case job.OnOverdue:
		what = "is overdue"
	}
	r.Text = fmt.Sprintf("belfry: %s %s", r.Job, what)
	if r.Reason = human.Clean(human.Redact(r.Reason)); r.Reason != "" {
		r.Text += ": " + r.Reason
	}
	if r.Suppressed > 0 {
		r.Text += fmt.Sprintf(" (%s since the last alert)", human.Count(r.Suppressed, "other problem"))
	}
	return &r
}

// variables returns the report for a command's environment. What does not apply is empty.
func (r *report) variables() map[string]string {
	vars := map[string]string{
		"BELFRY_EVENT":          string(r.Event),
		"BELFRY_MESSAGE":        r.Text,
		"BELFRY_JOB":            r.Job.String(),
		"BELFRY_TRIGGER":        r.Trigger.String(),
		"BELFRY_OUTCOME":        string(r.Outcome),
		"BELFRY_REASON":         r.Reason,
		"BELFRY_RUN_ID":         "",
		"BELFRY_SCHEDULED_TIME": "",
		"BELFRY_EXIT_CODE":      "",
	}
	if r.Run != 0 {
		vars["BELFRY_RUN_ID"] = strconv.FormatInt(int64(r.Run), 10)
		vars["BELFRY_SCHEDULED_TIME"] = r.Scheduled.Format(time.RFC3339Nano)
	}
	if r.ExitCode != nil {
		vars["BELFRY_EXIT_CODE"] = strconv.Itoa(*r.ExitCode)
	}
	return vars
}
