package job

import "slices"

// An Outcome is how a run ended, or that it has not.
type Outcome string

// The outcomes.
const (
	Running     Outcome = "running"
	OK          Outcome = "ok"
	Failed      Outcome = "failed"
	TimedOut    Outcome = "timeout"
	Killed      Outcome = "killed"      // stopped on request
	Vetoed      Outcome = "vetoed"      // a listener kept it from starting
	Missed      Outcome = "missed"      // fires that were dropped, not a run at all
	Interrupted Outcome = "interrupted" // cut short by a shutdown or a crash
	Skipped     Outcome = "skipped"     // a step that was not to run in its flow
)

// Outcomes lists every outcome. Stored states refer to them by their positions,
// so a new one goes at the end.
func Outcomes() []Outcome {
	return []Outcome{Running, OK, Failed, TimedOut, Killed, Vetoed, Missed, Interrupted, Skipped}
}

// BadOutcomes lists the outcomes that are [Outcome.Bad].
func BadOutcomes() []Outcome {
	return slices.DeleteFunc(Outcomes(), func(o Outcome) bool { return !o.Bad() })
}

// Bad reports whether the job started and did not get to the end well.
func (o Outcome) Bad() bool {
	return o == Failed || o == TimedOut || o == Killed || o == Interrupted
}

// Started reports whether the job's function was called.
func (o Outcome) Started() bool { return o == Running || o == OK || o.Bad() }

// StartedOutcomes lists the outcomes that are [Outcome.Started].
func StartedOutcomes() []Outcome {
	return slices.DeleteFunc(Outcomes(), func(o Outcome) bool { return !o.Started() })
}
