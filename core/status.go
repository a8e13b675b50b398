package core

import (
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/store"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// Status is a scheduler in figures.
type Status struct {
	Now   time.Time `json:"now"`
	Mode  Mode      `json:"mode"`
	Since time.Time `json:"since"`          // when the mode last changed
	Pause *Pause    `json:"pause,omitzero"` // set while everything is paused
	Fault string    `json:"fault,omitzero"` // set while the journal fails, and nothing fires
	// Notices are what the program around the scheduler wants operators to see,
	// such as a job file that does not load.
	Notices []string    `json:"notices,omitempty"`
	Alerts  AlertStatus `json:"alerts,omitzero"`

	Jobs      int      `json:"jobs"`
	Triggers  int      `json:"triggers"`
	Calendars []string `json:"calendars,omitempty"`

	// Locks are the first few that are held or waited for, by name.
	Locks []LockStatus `json:"locks,omitempty"`

	Workers int    `json:"workers"` // on all nodes, or [Unlimited]
	Busy    int    `json:"busy"`
	Backlog int    `json:"backlog"`          // triggers that are due and wait for a worker
	Limited int    `json:"limited,omitzero"` // those of them that lack only room under the system's limits
	Nodes   []Node `json:"nodes"`            // one, outside a cluster

	Fires   int64         `json:"fires"`    // runs started by this process
	LastRun job.RunID     `json:"last_run"` // the highest ID given out
	LateP50 time.Duration `json:"late_p50"` // over the last minute or two
	LateP99 time.Duration `json:"late_p99"`
	Seconds []Second      `json:"seconds,omitempty"` // the last 60 whole seconds, oldest first
}

// A Mode says whether a scheduler fires.
type Mode string

// The modes.
const (
	Idle     Mode = "idle"     // not started yet
	Running  Mode = "running"  // firing
	Standby  Mode = "standby"  // not firing, until started again
	Stopping Mode = "stopping" // waiting for running jobs
	Stopped  Mode = "stopped"
)

// A Node is one machine's share of the workers.
type Node struct {
	Name    string   `json:"name"`
	Leader  bool     `json:"leader,omitzero"` // set in a cluster only
	Workers int      `json:"workers"`         // or [Unlimited]
	Busy    int      `json:"busy"`
	Queues  []string `json:"queues,omitempty"`
	Funcs   []string `json:"funcs,omitempty"` // the registered functions, sorted
}

// A LockStatus is a lock that is in use.
type LockStatus struct {
	Name    string           `json:"name"`
	Slots   int              `json:"slots"`
	Held    int              `json:"held"`
	Holders []trigger.Holder `json:"holders,omitempty"` // the few that have held it longest
	Waiters int              `json:"waiters,omitzero"`
	Waiting []job.Key        `json:"waiting,omitempty"` // the jobs of the first few waiters
}

// A Second is what the pool did in one second.
type Second struct {
	Fires int `json:"fires,omitzero"`
	Busy  int `json:"busy,omitzero"` // the most workers in use at once
}

// loopStatus returns the part of the status that does not come from the store.
func (s *Scheduler) loopStatus() Status {
	l := s.loop.Status()
	status := Status{
		Mode: Mode(l.Mode), Since: l.Since, Notices: s.notices.texts(), Alerts: *s.outbox.status.Load(),
		Fires: l.Fires, LateP50: l.LateP50, LateP99: l.LateP99, Seconds: make([]Second, len(l.Seconds)),
	}
	for i, second := range l.Seconds {
		status.Seconds[i] = Second(second)
	}
	if l.Fault != nil {
		status.Fault = l.Fault.Error()
	}
	for _, node := range s.loop.Executor.Nodes() {
		status.Nodes = append(status.Nodes, Node(node))
		if node.Workers == Unlimited || status.Workers == Unlimited {
			status.Workers = Unlimited
		} else {
			status.Workers += node.Workers
		}
	}
	return status
}

// readStore fills in the rest.
func (status *Status) readStore(v *store.View) {
	totals := v.Totals()
	status.Now, status.Pause, status.Calendars = v.Now().Time(), (*Pause)(totals.Pause), totals.Calendars
	status.Jobs, status.Triggers, status.LastRun = totals.Jobs, totals.Triggers, totals.LastRun

	for _, lock := range v.Locks() {
		status.Locks = append(status.Locks, LockStatus(lock))
	}
	status.Busy = v.Runs().Count()
	if status.Fault != "" { // some may be waiting for their commit
		_, status.Busy = v.Runs().Longest(0)
	}
	if len(status.Nodes) == 1 {
		status.Nodes[0].Busy = status.Busy
	}
	if status.Mode == Running && status.Fault == "" && status.Pause == nil {
		status.Backlog, status.Limited = totals.Backlog, totals.Limited
		status.Notices = append(status.Notices, v.Shortages()...)
	}
	status.Notices = append(status.Notices, v.FeedNotices()...)
	if behind := v.ClockBehind(); behind > 0 {
		status.Notices = append(status.Notices, "the clock is "+timetext.Brief(behind)+
			" behind the latest fire, and triggers wait for it to catch up; if it is right now, resume everything")
	}
}
