package wording

import (
	"fmt"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// A Report says what came of a request, in whole sentences.
type Report struct {
	Done    string // empty if nothing changed
	Warning string // what did not go as the user will expect, if anything
}

// String returns the whole report on one line.
func (r Report) String() string { return strings.TrimSpace(r.Done + " " + r.Warning) }

// Unchanged reports a request that changed nothing, and why.
func Unchanged(format string, args ...any) Report {
	return Report{Warning: "Nothing changed: " + fmt.Sprintf(format, args...) + "."}
}

// Paused reports a pause of target for length, which is zero if it has no end.
func Paused(target job.Target, length time.Duration, effect core.Effect) Report {
	switch {
	case effect.Unchanged && effect.Triggers == 0 && target.Job != "":
		return Unchanged("%s has no trigger to pause", Target(target))
	case effect.Unchanged:
		return Unchanged("%s is paused already", Target(target))
	}
	report := Report{Done: "Paused " + withCount(target, effect)}
	if length > 0 {
		report.Done += " for " + timetext.FormatDuration(length)
	}
	report.Done += "."
	if effect.Triggers == 0 && target.Group != "" {
		report.Warning = "It has no triggers; the pause will hold any that are added."
	}
	return report
}

// Resumed reports a resume of target.
func Resumed(target job.Target, effect core.Effect) Report {
	missed := plural.Count(effect.Fires, "missed fire")
	resumed := "Resumed " + withCount(target, effect)
	var report Report
	switch {
	case effect.Unchanged && (effect.Fires == 0 || effect.Runs > 0):
		report = Unchanged("there was no pause of %s to lift", Target(target))
	case effect.Unchanged: // late fires are skipped whether or not a pause held them
		report = Report{"Skipping " + missed + ".", fmt.Sprintf("There was no pause of %s to lift.", Target(target))}
	case effect.Runs > 0:
		report.Done = fmt.Sprintf("%s: this sets off %s for %s.", resumed, plural.Count(effect.Runs, "run"), missed)
	case effect.Fires > 0:
		report.Done = resumed + ", skipping " + missed + "."
	default:
		report.Done = resumed + "."
	}
	if effect.StillPaused > 0 {
		report.Warning = strings.TrimSpace(report.Warning + " Another pause still holds " + plural.Count(effect.StillPaused, "trigger") + ".")
	}
	return report
}

// withCount names a target and, unless it is plainly one, how many triggers it has.
func withCount(target job.Target, effect core.Effect) string {
	if target.Trigger != "" || target.Job != "" && effect.Triggers == 1 {
		return Target(target)
	}
	return fmt.Sprintf("%s (%s)", Target(target), plural.Count(effect.Triggers, "trigger"))
}
