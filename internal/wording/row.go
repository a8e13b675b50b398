package wording

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// IsPendingRun reports whether a row is no trigger but one run that is queued or
// going, such as a manual run, a retry or a step's turn in a flow.
func IsPendingRun(row *core.Row) bool { return row.Origin != job.Scheduled || row.Step }

// RowKey returns the key that people know a row by. For a pending extra run that
// is its job's, since its own is made up.
func RowKey(row *core.Row) job.Key {
	if IsPendingRun(row) {
		return row.Job
	}
	return row.Trigger
}

var stateTones = map[trigger.State]Tone{
	trigger.Waiting: Quiet, trigger.Acquired: Notable, trigger.Executing: Busy, trigger.Complete: Quiet,
	trigger.Blocked: Warning, trigger.Paused: Warning, trigger.PausedBlocked: Warning, trigger.Error: Bad,
}

// State returns a row's state in one word. [Causes] says the rest.
func State(row *core.Row) Phrase {
	switch {
	case row.ByHand && row.Run == 0:
		return Phrase{"manual", Quiet}
	case row.State == trigger.PausedBlocked:
		return Phrase{string(trigger.Paused), Warning}
	}
	return Phrase{string(row.State), stateTones[row.State]}
}

// A Cause is one reason why a row is not simply waiting for its time.
type Cause struct {
	Phrase
	// Briefs say the same in less room, the longest first. There are none if a
	// table's other columns say enough.
	Briefs []string
}

func newCause(tone Tone, text string, briefs ...string) Cause {
	return Cause{Phrase{text, tone}, briefs}
}

// Causes returns all that is unusual about a row, the most important first.
func Causes(row *core.Row, status *core.Status, clock Clock) []Cause {
	var causes []Cause
	if row.State == trigger.Error {
		failure := redact.Text(row.Error)
		causes = append(causes, newCause(Bad, "in error until it is cleared: "+failure, failure))
	}
	if row.Pause != nil {
		causes = append(causes, pauseCause(row.Pause, clock))
	}
	if row.Overdue != "" {
		overdue := "overdue: " + row.Overdue
		causes = append(causes, newCause(Bad, overdue, overdue))
	}
	if cause, ok := progressCause(row, status, clock); ok {
		causes = append(causes, cause)
	}
	if IsPendingRun(row) {
		causes = append(causes, pendingCause(row, clock))
	}
	if !row.MovedFrom.IsZero() {
		from := row.MovedFrom.In(clock.Zone)
		causes = append(causes, newCause(Notable, Moved(from, row.MovedBy),
			"moved from "+from.Format("Mon 2 Jan")+" by "+row.MovedBy, "moved from "+from.Format("Mon 2")))
	} else if row.MovedBy != "" {
		causes = append(causes, newCause(Notable, "calendar "+row.MovedBy+" excludes an earlier time",
			"moved by calendar "+row.MovedBy, "moved by "+row.MovedBy, "moved: "+row.MovedBy))
	}
	if outcome, ok := lastFailure(row); ok {
		causes = append(causes, newCause(Bad, "last run: "+string(outcome)))
	}
	return causes
}

// Reason says on one line, in full, what holds a row up or which run it has
// going. It leaves out the causes that a table's other columns show.
func Reason(row *core.Row, status *core.Status, clock Clock) string {
	var texts []string
	for _, cause := range Causes(row, status, clock) {
		if len(cause.Briefs) > 0 || cause.Text == isRunning(row.Run) {
			texts = append(texts, cause.Text)
		}
	}
	return strings.Join(texts, "; ")
}

// Moved says from when and why a fire has been rolled.
func Moved(from time.Time, calendar string) string {
	return "moved from " + from.Format("Mon 2 Jan") + ", which calendar " + calendar + " excludes"
}

func pendingCause(row *core.Row, clock Clock) Cause {
	p := row.Progress
	switch {
	case p != nil:
		place := fmt.Sprintf("%d of %d", p.Current, p.Total)
		return newCause(Busy, "backfill at slot "+place+", "+clock.Time(p.Slot), "at "+clock.Time(p.Slot), place)
	case row.Origin == job.Scheduled:
		return newCause(Busy, fmt.Sprint("its turn in flow ", row.Flow))
	case row.Origin == job.Rerun:
		return newCause(Busy, "a pending rerun")
	}
	return newCause(Busy, "a pending "+string(row.Origin)+" run")
}

func isRunning(id job.RunID) string { return fmt.Sprintf("run %d is running", id) }

// noticeable is how long a fire is due before its wait needs explaining.
const noticeable = 100 * time.Millisecond

// progressCause says what a row is doing or waiting for, other than its time.
func progressCause(row *core.Row, status *core.Status, clock Clock) (Cause, bool) {
	due := !row.Next.IsZero() && clock.Now.Sub(row.Next) >= noticeable && row.Pause == nil
	// A flow holds up its root and its steps whether or not they are due.
	heldByFlow := row.Wait != nil && row.Wait.Kind == trigger.ForFlow && row.Run == 0 && !due
	switch {
	case heldByFlow:
		return newCause(Notable, "waits for "+row.Wait.String(), waitBriefs(row.Wait)...), true
	case row.Run != 0 && (row.State == trigger.Blocked || row.State == trigger.PausedBlocked):
		by := fmt.Sprint("by run ", row.Run)
		return newCause(Warning, "blocked by "+RunName(row.Run, row.Job), "blocked "+by, by), true
	case row.State == trigger.Executing && due:
		run := fmt.Sprint("run ", row.Run)
		return newCause(Warning, "due, but its "+run+" is still going", run+" is still going", "behind "+run), true
	case row.State == trigger.Executing:
		return newCause(Busy, isRunning(row.Run)), true
	case row.State == trigger.Complete && !row.ByHand:
		return newCause(Quiet, "it will not fire again"), true
	case !due || row.State == trigger.Error:
	case status.Mode != core.Running || status.Fault != "":
		return newCause(Warning, "due, but the scheduler is not firing", "nothing fires"), true
	case row.Wait != nil && strings.Contains(row.Overdue, row.Wait.String()): // said already
	case row.Wait != nil:
		return waitCause(row.Wait, clock.Time(row.Next)), true
	}
	return Cause{}, false
}

// waitCause words every kind of wait alike.
func waitCause(wait *trigger.Wait, since string) Cause {
	text := "waits for " + wait.String()
	if len(wait.Holders) > 0 {
		text += ","
	}
	return newCause(Warning, text+" since "+since, waitBriefs(wait)...)
}

// shortestWaits stand in for a What that is a long phrase.
var shortestWaits = map[trigger.WaitKind]string{
	trigger.ForFlow: "in a flow", trigger.ForGate: "at a gate", trigger.ForLock: "needs a lock", trigger.ForCapacity: "at a limit",
}

func waitBriefs(wait *trigger.Wait) []string {
	briefs := []string{"waits for " + wait.What, "needs " + wait.What}
	shortest := shortestWaits[wait.Kind]
	if shortest != "" && len(shortest) < len(briefs[1]) {
		briefs = append(briefs, shortest)
	}
	return briefs
}

func pauseCause(p *core.Pause, clock Clock) Cause {
	var scope, by string // empty for the trigger's own pause
	switch {
	case p.Target.All:
		scope, by = "all ", "with all, "
	case p.Target.Job != "":
		scope, by = "job ", "by job, "
	case p.Target.Trigger == "":
		scope, by = "group ", "by group, "
	}
	ago := timetext.LargestUnit(clock.Now.Sub(p.Since)) + " ago"
	briefs := []string{scope + "paused " + ago, by + ago}
	if !p.Until.IsZero() {
		left := timetext.LargestUnit(p.Until.Sub(clock.Now)) + " left"
		briefs = []string{scope + "paused, " + left, by + left}
	}
	who := pausedBy(p)
	if who != "" {
		briefs = slices.Insert(briefs, 0, briefs[0]+", "+who)
	}
	if p.Reason != "" {
		briefs = slices.Insert(briefs, 1, pausedBy(p))
	}
	return newCause(Warning, Pause(p, clock), briefs...)
}

// lastFailure returns how the row's job last failed, unless it has succeeded since.
func lastFailure(row *core.Row) (job.Outcome, bool) {
	for _, run := range slices.Backward(row.Recent) {
		if run.Outcome == job.OK || run.Outcome.Bad() {
			return run.Outcome, run.Outcome.Bad()
		}
	}
	return "", false
}
