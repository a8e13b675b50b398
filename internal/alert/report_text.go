package alert

import (
	"fmt"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

// maxNamed is how many of the jobs with one cause a report's text names.
const maxNamed = 3

// worded returns the report with its text, which is one line.
func (r report) worded() *report {
	r.Text = strings.Join(r.lines(), " | ")
	return &r
}

// lines say what happened and why, and then the particulars.
func (r *report) lines() []string {
	first := r.title()
	if r.Reason != "" {
		first += ": " + r.Reason
	}
	if r.Suppressed > 0 {
		first += fmt.Sprintf(" (%s since the last alert)", plural.Count(r.Suppressed, "other problem"))
	}
	lines := []string{first}
	if r.Run != 0 && r.JobCount == 0 && r.Event != job.OnRecovered {
		lines = append(lines, r.aboutRun()...)
	}
	if r.Dropped > 0 {
		lines = append(lines, plural.Count(r.Dropped, "earlier alert")+" could not be delivered")
	}
	return lines
}

func (r *report) aboutRun() []string {
	lines := []string{"Slot: " + r.Scheduled.Local().Format("2006-01-02 15:04:05 MST")}
	if len(r.Skipped) > 0 {
		lines = append(lines, "Skipped as a result: "+names(r.Skipped, r.SkippedMore))
	}
	if r.Outcome != job.Missed {
		lines = append(lines, fmt.Sprintf("See: belfry logs %d", r.Run))
	}
	return append(lines, fmt.Sprintf("Rerun: belfry rerun %d", r.Run))
}

func (r *report) title() string { return "belfry: " + r.headline() }

func (r *report) headline() string {
	switch {
	case r.Event == onTest:
		return "this is a test, and nothing is wrong"
	case r.Event == job.OnFault:
		return "nothing fires"
	case r.Job == "":
		return "the journal can be written again, and firing goes on"
	case r.Event == job.OnTimeout:
		return r.subject() + " timed out"
	case r.Event == job.OnMissed:
		return r.subject() + " missed " + plural.Count(r.Missed, "fire")
	case r.Event == job.OnInterrupted:
		return r.subject() + " was interrupted"
	case r.Event == job.OnOverdue && r.JobCount > 1:
		return r.subject() + " are overdue"
	case r.Event == job.OnOverdue:
		return r.subject() + " is overdue"
	}
	return r.subject() + " " + string(r.Event)
}

// subject names the job, or counts the jobs and names a few.
func (r *report) subject() string {
	if r.JobCount == 0 {
		return r.Job.String()
	}
	return fmt.Sprintf("%d jobs (%s)", r.JobCount, names(r.Jobs[:min(len(r.Jobs), maxNamed)], r.JobCount > maxNamed))
}

func names(keys []job.Key, more bool) string {
	var all []string
	for _, key := range keys {
		all = append(all, key.String())
	}
	if more {
		all = append(all, "…")
	}
	return strings.Join(all, ", ")
}

// clip returns text in at most n characters, of which the last marks a cut.
func clip(text string, n int) string {
	runes := []rune(text)
	if len(runes) <= n {
		return text
	}
	return string(runes[:n-1]) + "…"
}
