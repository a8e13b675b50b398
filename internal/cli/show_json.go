package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

// detailsJSON picks its fields one by one, as a definition holds secrets.
type detailsJSON struct {
	rowJSON
	Does        string        `json:"does"`
	Description *string       `json:"description"`
	Settings    []string      `json:"settings"` // the trigger's and the job's, in words
	After       []string      `json:"after"`
	When        *trigger.When `json:"when"`
	Locks       []string      `json:"locks"`
	Retries     int           `json:"retries"`
	Timeout     *float64      `json:"timeout_seconds"`
	Concurrent  bool          `json:"concurrent"`
	Upcoming    []time.Time   `json:"upcoming"`
	LastSuccess *time.Time    `json:"last_success"`
	Health      healthJSON    `json:"health"`
	Runs        []runJSON     `json:"runs"`
	Changes     []auditJSON   `json:"changes"`
	Flow        *flowJSON     `json:"flow"`
}

type healthJSON struct {
	Runs      int      `json:"runs"`
	Succeeded int      `json:"succeeded"`
	Missed    int      `json:"missed"`
	Median    *float64 `json:"median_seconds"`
	Longest   *float64 `json:"longest_seconds"`
}

type flowJSON struct {
	Root   job.Key    `json:"root"`
	Latest *job.RunID `json:"latest"`
	Steps  []stepJSON `json:"steps"`
}

type stepJSON struct {
	Job   job.Key       `json:"job"`
	After []job.Key     `json:"after"`
	When  *trigger.When `json:"when"` // null for the root
	Run   *runJSON      `json:"run"`
}

func (d *jobDetails) object() detailsJSON {
	j := &d.Job
	object := detailsJSON{
		rowJSON: rowObject(&d.Row, &d.status), Does: j.Summary(), Description: orNull(redact.Text(j.Description)),
		After: []string{}, Locks: orEmpty(j.Locks), Retries: j.Retries, Timeout: orNull(j.Timeout.Seconds()), Concurrent: j.Concurrent,
		Upcoming: []time.Time{}, LastSuccess: timeOrNull(d.LastSuccess), Health: healthObject(wording.HealthOf(d.runs)),
		Runs: []runJSON{}, Changes: []auditJSON{},
	}
	if d.Trigger != nil && len(d.Trigger.After) > 0 {
		object.After, object.When = d.Trigger.After, new(cmp.Or(d.Trigger.When, trigger.WhenOK))
	}
	object.Settings = []string{}
	for _, fact := range wording.Facts(&d.Detail, clockAt(d.status.Now)) {
		if fact.Name == "trigger" || fact.Name == "job" {
			object.Settings = append(object.Settings, strings.Split(fact.Text, wording.Separator)...)
		}
	}
	for _, t := range d.Upcoming {
		object.Upcoming = append(object.Upcoming, t.Local())
	}
	for i := range firstOf(d.runs, linesShown) {
		object.Runs = append(object.Runs, runObject(&d.runs[i]))
	}
	for _, change := range d.changes {
		object.Changes = append(object.Changes, auditObject(change))
	}
	if d.inFlow() {
		object.Flow = d.flowObject()
	}
	return object
}

func healthObject(h wording.Health) healthJSON {
	object := healthJSON{Runs: len(h.Ended), Succeeded: len(h.Durations), Missed: h.Missed}
	n := len(h.Durations)
	if n > 0 {
		object.Median, object.Longest = new(h.Durations[n/2].Seconds()), new(h.Durations[n-1].Seconds())
	}
	return object
}

func (d *jobDetails) flowObject() *flowJSON {
	steps := d.flow.Steps
	flow := &flowJSON{Root: steps[0].Job, Latest: orNull(d.latestFlow)}
	for place, step := range steps {
		object := stepJSON{Job: step.Job, After: wording.Upstreams(d.flow, step)}
		if place > 0 {
			object.When = new(cmp.Or(step.When, trigger.WhenOK))
		}
		run := d.results[step.Job]
		if run != nil {
			object.Run = new(runObject(run))
		}
		flow.Steps = append(flow.Steps, object)
	}
	return flow
}
