package store

import (
	"math"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// recentRuns is how many of a job's runs its health sums up.
const recentRuns = 8

// Health is what a job's runs leave behind.
type Health struct {
	Recent [recentRuns]RunSummary `json:"recent"` // oldest first; zero where there was none

	// Since is the last success or, before the first, when the job began to be watched.
	Since       series.Instant `json:"since,omitzero"`
	SuccessSlot series.Instant `json:"success_slot,omitzero"` // the latest that it has succeeded for
	Succeeded   bool           `json:"succeeded,omitzero"`
	Troubled    bool           `json:"troubled,omitzero"` // something went wrong since then
	Failing     bool           `json:"failing,omitzero"`  // its latest run ended badly, with no retry to come
	Overdue     bool           `json:"overdue,omitzero"`  // and that was announced
}

// health adds what is not saved. It holds no pointer, so that the collector passes it by.
type health struct {
	Health
	lastEnd series.Instant
}

func (j *jobEntry) ensureHealth() *health {
	if j.health == nil {
		j.health = new(health)
	}
	return j.health
}

// updateHealth adds a line of history to j's health.
func (s *Store) updateHealth(j *jobEntry, run *job.Run, trouble bool, now series.Instant) {
	h := j.ensureHealth()
	copy(h.Recent[:], h.Recent[1:])
	h.Recent[recentRuns-1] = summarize(run.Outcome, run.Duration())
	if run.Outcome == job.OK {
		if h.Troubled {
			s.Outbox.alert(j, true, func() event.Event { return runEvent(event.Recovered, *run, nil, now) })
		}
		s.gates.noteSuccess(j, series.InstantOf(run.Scheduled), now)
		h.Since, h.Succeeded = now, true
		h.Troubled, h.Overdue, h.Failing = false, false, false
		s.attention.review(j)
	}
	h.Troubled = h.Troubled || trouble
	s.changes.health(j.key)
}

// recent returns the job's last few runs, oldest first.
func (h *health) recent() []RunSummary {
	if h == nil {
		return nil
	}
	first := slices.IndexFunc(h.Recent[:], func(run RunSummary) bool { return run != 0 })
	if first < 0 {
		return nil
	}
	return h.Recent[first:]
}

// usual returns the median time of the job's recent successes, or 0 if it has none.
func (h *health) usual() time.Duration {
	took := make([]time.Duration, 0, recentRuns)
	for _, run := range h.recent() {
		if run.Outcome() == job.OK {
			took = append(took, run.Duration())
		}
	}
	if len(took) == 0 {
		return 0
	}
	slices.Sort(took)
	return took[len(took)/2]
}

// A RunSummary is a run's outcome and duration, small enough for a million jobs
// to have several. From the lowest bit up, it has 10 bits for three digits of the
// duration, 3 for their power of ten, and the outcome's place in [job.Outcomes].
type RunSummary uint32

const (
	summaryUnit   = 100 * time.Microsecond
	maxDigits     = 999
	maxExponent   = 7
	exponentShift = 10
	outcomeShift  = 13
)

var outcomes = job.Outcomes()

func summarize(outcome job.Outcome, d time.Duration) RunSummary {
	digits, exponent := max(0, d/summaryUnit), 0
	for digits > maxDigits && exponent < maxExponent {
		digits /= 10
		exponent++
	}
	place := max(0, slices.Index(outcomes, outcome))
	return RunSummary(place<<outcomeShift | exponent<<exponentShift | int(min(digits, maxDigits)))
}

// Outcome returns how the run ended.
func (r RunSummary) Outcome() job.Outcome { return outcomes[int(r>>outcomeShift)%len(outcomes)] }

// Duration returns how long the run took, to three digits.
func (r RunSummary) Duration() time.Duration {
	digits, exponent := r%(1<<exponentShift), r>>exponentShift&maxExponent
	return time.Duration(digits) * summaryUnit * time.Duration(math.Pow10(int(exponent)))
}
