package store

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A Flow is what is fixed when a fire of a root opens a flow. Later edits leave
// it as it is: a step that is added joins the next.
type Flow struct {
	Number    job.RunID      `json:"number"` // the ID of the root's first run
	Scheduled series.Instant `json:"scheduled"`
	Data      job.Data       `json:"data,omitempty"`
	Steps     []FlowStep     `json:"steps"` // the root first
	Request
}

// A Request is an operator's wish for runs that no schedule calls for. The zero
// Request stands for the schedule.
type Request struct {
	Origin job.Origin `json:"origin,omitzero"`
	ID     job.RunID  `json:"request,omitzero"`
}

// A Turn is how far one job has come in one flow.
type Turn struct {
	Stage stage `json:"stage,omitzero"`
	// Outcome is that of its latest attempt. Cause is that attempt or, if the step
	// was skipped, the run that caused that.
	Outcome job.Outcome `json:"outcome,omitzero"`
	Cause   Cause       `json:"cause,omitzero"`
	Request
}

type stage uint8

const (
	undecided stage = iota // not all of its upstreams are final
	underway               // queued, running or waiting to be retried
	final
)

// A Cause is a run that decides what becomes of the steps after it.
type Cause struct {
	Job     job.Key     `json:"job"`
	Run     job.RunID   `json:"run,omitzero"`
	Outcome job.Outcome `json:"outcome,omitzero"`
}

var pastTense = map[job.Outcome]string{
	job.OK: "succeeded", job.Failed: "failed", job.TimedOut: "timed out", "": "has no result in this flow",
}

// String says what came of the run, as in "nightly/dump failed (run 812)".
func (c Cause) String() string {
	text := c.Job.String() + " " + cmp.Or(pastTense[c.Outcome], "was "+string(c.Outcome))
	if c.Run == 0 {
		return text
	}
	return fmt.Sprintf("%s (run %d)", text, c.Run)
}

// A flow is a [Flow] with its turns. It is open while any of them is not final.
type flow struct {
	*Flow
	*graph
	turns    []Turn
	blockers []int // for each turn, how many of its upstreams are not final

	unfinished, underway int
	entries              map[*triggerEntry]struct{} // the extra runs that belong to it
}

// newFlow returns a flow in which nothing is decided.
func newFlow(fixed *Flow, g *graph) *flow {
	n := len(g.steps)
	f := &flow{Flow: fixed, graph: g, turns: make([]Turn, n), blockers: make([]int, n), unfinished: n, entries: map[*triggerEntry]struct{}{}}
	for place, step := range g.steps {
		f.turns[place].Request = fixed.Request
		f.blockers[place] = len(step.After)
	}
	return f
}

func (f *flow) root() job.Key { return f.Steps[0].Job }

func (f *flow) isOpen() bool { return f.unfinished > 0 }

// placeOf returns the turn that a run of that job and trigger belongs to.
func (f *flow) placeOf(jobKey, triggerKey job.Key) (place int, ok bool) {
	if jobKey == f.root() {
		return 0, true
	}
	place, ok = f.places[triggerKey]
	return place, ok && f.Steps[place].Job == jobKey
}

// setTurn replaces a turn, and calls ready on each that this leaves with no upstream to wait for.
func (f *flow) setTurn(place int, next Turn, ready func(place int)) {
	old := f.turns[place]
	f.turns[place] = next
	f.underway += count(next.Stage == underway) - count(old.Stage == underway)
	finished := count(next.Stage == final) - count(old.Stage == final)
	if finished == 0 {
		return
	}
	f.unfinished -= finished
	for _, follower := range f.downstream[place] {
		f.blockers[follower] -= finished
		if f.blockers[follower] == 0 {
			ready(follower)
		}
	}
}

// decide says whether a step runs, given that its upstreams are final. If it does
// not, cause is why.
func (f *flow) decide(place int) (runs bool, cause Cause) {
	step := &f.Steps[place]
	allOK, anyBad := true, false
	for _, upstream := range step.After {
		turn := &f.turns[upstream]
		ok, bad := turn.Outcome == job.OK, turn.Cause.Outcome.Bad()
		if !anyBad && (bad || allOK) { // the first that is bad, or else the first that is not ok
			cause = turn.Cause
		}
		allOK, anyBad = allOK && ok, anyBad || bad
	}
	switch step.When {
	case trigger.WhenDone:
		return true, cause
	case trigger.WhenFailed:
		return anyBad, cause
	}
	return allOK, cause
}

// reach yields a turn and then, each once, those downstream of it through steps that follow accepts.
func (f *flow) reach(from int, follow func(*FlowStep) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		seen := map[int]bool{}
		var visit func(place int) bool
		visit = func(place int) bool {
			seen[place] = true
			if !yield(place) {
				return false
			}
			for _, follower := range f.downstream[place] {
				if !seen[follower] && follow(&f.Steps[follower]) && !visit(follower) {
					return false
				}
			}
			return true
		}
		visit(from)
	}
}

// isStalled reports whether nothing but pauses keeps the flow open.
func (f *flow) isStalled() bool {
	paused := 0
	for e := range f.entries {
		switch {
		case e.extras.ExtraRun.Reopens:
		case e.canFire() && e.paused():
			paused++
		default:
			return false
		}
	}
	return paused > 0 && paused == f.underway
}
