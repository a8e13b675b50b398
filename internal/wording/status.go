package wording

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/redact"
	"github.com/belfry-scheduler/belfry/internal/timetext"
)

// Condition says in one word whether a scheduler fires, and if not, why.
func Condition(status *core.Status) Phrase {
	switch {
	case status.Fault != "":
		return Phrase{"fault", Bad}
	case status.Mode == core.Idle:
		return Phrase{string(core.Standby), Warning}
	case status.Mode != core.Running:
		return Phrase{string(status.Mode), Warning}
	case status.Pause != nil:
		return Phrase{"paused", Warning}
	}
	return Phrase{string(core.Running), Good}
}

// An Alarm is something about a scheduler that its operator must not overlook.
type Alarm struct {
	Phrase
	Kind AlarmKind // lets a viewer add its own remedy, such as the key to press
}

// An AlarmKind is what an [Alarm] is about.
type AlarmKind int

// The kinds of alarm, the gravest first.
const (
	JournalFault AlarmKind = iota
	InStandby
	Stopping
	AllPaused
	Notice
)

// Alarms returns a scheduler's alarms, the gravest first.
func Alarms(status *core.Status, clock Clock) []Alarm {
	var alarms []Alarm
	add := func(kind AlarmKind, tone Tone, text string) {
		alarms = append(alarms, Alarm{Phrase{redact.Text(text), tone}, kind})
	}
	if status.Fault != "" {
		add(JournalFault, Bad, "Nothing fires: "+status.Fault)
	}
	switch status.Mode {
	case core.Standby, core.Idle:
		add(InStandby, Warning, "In standby: nothing fires.")
	case core.Stopping:
		add(Stopping, Warning, "Stopping: waiting for "+plural.Count(status.Busy, "running job")+".")
	}
	if status.Pause != nil {
		add(AllPaused, Warning, "Everything is paused "+PauseSpan(status.Pause, clock)+".")
	}
	for _, notice := range status.Notices {
		add(Notice, Warning, notice)
	}
	return alarms
}

// Workers writes the size of a pool.
func Workers(n int) string {
	if n == core.Unlimited {
		return "unlimited"
	}
	return strconv.Itoa(n)
}

// Pool says how busy the workers are, and how many triggers wait to start.
func Pool(status *core.Status) string {
	text := fmt.Sprintf("%d of %s workers busy", status.Busy, Workers(status.Workers))
	if status.Backlog > status.Limited {
		text += "; " + plural.Count(status.Backlog-status.Limited, "trigger") + " waiting for one"
	}
	if status.Limited > 0 {
		text += "; " + plural.Count(status.Limited, "trigger") + " waiting for room under the system's limits"
	}
	return text
}

// Lock says who holds a lock and how many wait for it, as in
// "db, held by nightly/dump (run 812); 2 waiting".
func Lock(lock core.LockStatus) string {
	held := trigger.Wait{What: lock.Name, Holders: lock.Holders, Others: lock.Held - len(lock.Holders)}
	if lock.Slots > 1 || lock.Held == 0 {
		held.What += fmt.Sprintf(" (%d of %s)", lock.Held, plural.Count(lock.Slots, "slot"))
	}
	text := held.String()
	if lock.Waiters > 0 {
		text += fmt.Sprintf("; %d waiting", lock.Waiters)
	}
	return text
}

// Fires says how many runs a scheduler has started, and how late.
func Fires(status *core.Status) string {
	text := fmt.Sprintf("%d since it started", status.Fires)
	if status.LateP99 > 0 {
		text += fmt.Sprintf("; late by %s at the median, %s at p99", timetext.Brief(status.LateP50), timetext.Brief(status.LateP99))
	}
	return text
}

// Node describes one machine's share of the workers.
func Node(node core.Node) string {
	text := fmt.Sprintf("%s: %d of %s busy", node.Name, node.Busy, Workers(node.Workers))
	if node.Leader {
		text += ", leader"
	}
	if len(node.Queues) > 0 {
		text += ", queues " + strings.Join(node.Queues, " ")
	}
	return text
}
