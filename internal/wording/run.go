package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// RunName names a run, such as "run 812 of etl/load".
func RunName(id job.RunID, key job.Key) string { return fmt.Sprintf("run %d of %s", id, Key(key)) }

// Outcome returns an outcome with its tone.
func Outcome(outcome job.Outcome) Phrase {
	tone := Warning
	switch {
	case outcome == job.OK:
		tone = Good
	case outcome == job.Running:
		tone = Busy
	case outcome == job.Skipped:
		tone = Quiet
	case outcome.Bad():
		tone = Bad
	}
	return Phrase{string(outcome), tone}
}

// RunReason returns the cause of a run's outcome. One that an older version
// recorded may still hold secrets.
func RunReason(run *job.Run) string { return redact.Text(run.Reason) }

// shownReason is [RunReason] with the job that caused a skip spelled as [Key] does.
func shownReason(run *job.Run) string {
	if run.Outcome == job.Skipped {
		return strings.TrimPrefix(RunReason(run), job.DefaultGroup+"/")
	}
	return RunReason(run)
}

// RunNote says briefly what a run's outcome and times do not.
func RunNote(run *job.Run) string {
	missed := ""
	if run.Outcome == job.Missed {
		missed = "×" + humanize.Comma(int64(run.Missed))
	}
	return joinNonEmpty(", ", missed, shownReason(run), whyExtra(run))
}

// FullRunNote is [RunNote] for a wide table that has no columns for the run's
// slot, trigger, flow and lateness.
func FullRunNote(run *job.Run, clock Clock) string {
	var missed, slot, trigger, flow, late string
	if run.Outcome == job.Missed {
		missed = plural.Count(run.Missed, "fire") + " from " + clock.Time(run.Scheduled)
	}
	if run.Outcome != job.Missed && (run.Origin == job.Rerun || run.Origin == job.Backfill) {
		slot = "for " + clock.Time(run.Scheduled)
	}
	if run.Flow != 0 {
		flow = fmt.Sprint("flow ", run.Flow)
	}
	if run.Origin != job.Manual && run.Trigger != run.Job {
		trigger = "trigger " + Key(run.Trigger)
	}
	if Lateness(run.Late).Tone == Warning {
		late = timetext.Brief(run.Late) + " late"
	}
	return joinNonEmpty("; ", missed, shownReason(run), joinNonEmpty(" ", whyExtra(run), slot), trigger, flow, late)
}

// whyExtra says why a run exists, if not because its trigger came due.
func whyExtra(run *job.Run) string {
	if run.Attempt <= 1 {
		return string(run.Origin)
	}
	attempt := fmt.Sprint("attempt ", run.Attempt)
	if run.Origin == job.Retry { // which the attempt implies
		return attempt
	}
	return joinNonEmpty(", ", string(run.Origin), attempt)
}

// Heading names a run among others, such as "run 812 of etl/load (attempt 2)".
func Heading(run *job.Run, clock Clock) string {
	name := RunName(run.ID, run.Job)
	switch {
	case run.Attempt > 1:
		return name + " (" + whyExtra(run) + ")"
	case run.Origin == job.Backfill:
		return name + ", for " + clock.Time(run.Scheduled)
	}
	return name
}

// Ended says how a run ended, such as "run 812 of etl/load: failed after 2.0s: exit 3".
func Ended(run *job.Run) string {
	if run.Outcome == job.TimedOut && run.Reason != "" { // which says after how long
		return RunName(run.ID, run.Job) + ": " + RunReason(run)
	}
	outcome := string(run.Outcome)
	if d, ok := Took(run, run.Finished); ok {
		outcome += " after " + timetext.Brief(d)
	}
	return joinNonEmpty(": ", RunName(run.ID, run.Job), outcome, shownReason(run))
}

// Took returns how long a run took or has been going, and false if it never started.
func Took(run *job.Run, now time.Time) (time.Duration, bool) {
	switch {
	case !run.Outcome.Started():
		return 0, false
	case run.Outcome == job.Running:
		return now.Sub(run.Started), true
	}
	return run.Duration(), true
}

// Lateness writes how late a run started, as a warning from one second on.
func Lateness(late time.Duration) Phrase {
	if late >= time.Second {
		return Phrase{timetext.Brief(late), Warning}
	}
	return Phrase{timetext.Brief(late), Plain}
}

// Usage says what a command used, or returns "" if that was not measured.
func Usage(exit *job.Exit) string {
	if exit == nil || exit.PeakMemory == 0 {
		return ""
	}
	return timetext.Brief(exit.CPU) + " CPU, " + humanize.IBytes(uint64(exit.PeakMemory))
}

func joinNonEmpty(separator string, texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}

// Query says whose runs a query picks, such as "group etl", or returns "" for everyone's.
func Query(q journal.Query) string {
	switch {
	case q.Flow != 0:
		return fmt.Sprint("flow ", q.Flow)
	case q.Name != "":
		return "job " + q.Name
	case q.Job != "":
		return "job " + Key(q.Job)
	case q.Trigger != "":
		return "trigger " + Key(q.Trigger)
	case q.Group != "":
		return "group " + q.Group
	}
	return ""
}
