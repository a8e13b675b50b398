package wording

import (
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// HealthRuns is how many of a job's runs its health is judged by.
const HealthRuns = 100

// Health sums up a job's runs.
type Health struct {
	Ended     []job.Run       // those that succeeded or failed, oldest first
	Durations []time.Duration // of the successes, sorted
	Missed    int
	Usage     job.Exit // the mean CPU time and the highest memory
}

// HealthOf takes runs newest first.
func HealthOf(runs []job.Run) Health {
	var h Health
	measured := 0
	for _, run := range slices.Backward(runs) {
		h.Missed += run.Missed
		if run.Outcome == job.OK {
			h.Durations = append(h.Durations, run.Duration())
		}
		if run.Outcome == job.OK || run.Outcome.Bad() {
			h.Ended = append(h.Ended, run)
		}
		if run.Exit != nil && run.Exit.PeakMemory > 0 {
			measured++
			h.Usage.CPU += run.Exit.CPU
			h.Usage.PeakMemory = max(h.Usage.PeakMemory, run.Exit.PeakMemory)
		}
	}
	h.Usage.CPU /= time.Duration(max(measured, 1))
	slices.Sort(h.Durations)
	return h
}

// Facts says how the job has fared. lastSuccess may be zero.
func (h *Health) Facts(lastSuccess, now time.Time) (facts []Fact) {
	add := func(name string, tone Tone, text string) { facts = append(facts, Fact{name, Phrase{text, tone}}) }
	successes, ended := len(h.Durations), len(h.Ended)
	if ended > 0 {
		tone := Good
		if successes < ended {
			tone = Warning
		}
		add("success", tone, fmt.Sprintf("%d%% of %s", 100*successes/ended, plural.Count(ended, "run")))
	}
	if h.Missed > 0 {
		add("missed", Warning, plural.Count(h.Missed, "fire"))
	}
	if !lastSuccess.IsZero() {
		add("last ok", Plain, timetext.WholeSeconds(now.Sub(lastSuccess))+" ago")
	}
	if successes > 0 {
		add("takes", Plain, timetext.Brief(h.Durations[successes/2])+", at most "+timetext.Brief(h.Durations[successes-1]))
	}
	usage := Usage(&h.Usage)
	if usage != "" {
		add("uses", Plain, usage)
	}
	return facts
}
