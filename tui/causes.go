package tui

import (
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// pauseSpan says from when and until when a pause holds.
func (m *model) pauseSpan(p *core.Pause) string {
	if p.Until.IsZero() {
		return "since " + m.clock(p.Since)
	}
	return "since " + m.clock(p.Since) + ", until " + m.clock(p.Until)
}

func stateOf(row *core.Row) screen.Span {
	if row.ByHand && row.Run == 0 {
		return screen.Dim.Text("manual")
	}
	style := screen.Dim
	switch row.State {
	case trigger.Acquired:
		style = screen.Accent
	case trigger.Executing:
		style = screen.Busy
	case trigger.Blocked, trigger.Paused:
		style = screen.Warn
	case trigger.PausedBlocked:
		return screen.Warn.Text(string(trigger.Paused)) // why says the rest
	case trigger.Error:
		style = screen.Bad | screen.Bold
	}
	return style.Text(string(row.State))
}

// A cause says why a row is not simply waiting: in a few words, and in full.
type cause struct {
	brief, full string
	style       screen.Style
}

// noticeable is how long a fire is due before its wait needs explaining.
const noticeable = 100 * time.Millisecond

// causes returns all that is unusual about a row, what matters most first.
func (m *model) causes(row *core.Row) []cause {
	var causes []cause
	add := func(style screen.Style, brief, full string) { causes = append(causes, cause{brief, full, style}) }
	if row.State == trigger.Error {
		add(screen.Bad, row.Error, "in error until c clears it: "+row.Error)
	}
	if p := row.Pause; p != nil {
		add(screen.Warn, m.briefPause(p), p.Target.String()+" is paused "+m.pauseSpan(p))
	}
	if row.Overdue != "" {
		add(screen.Bad, "overdue: "+row.Overdue, "overdue: "+row.Overdue)
	}
	switch due := !row.Next.IsZero() && m.now.Sub(row.Next) >= noticeable && row.Pause == nil; {
	case row.State == trigger.Blocked || row.State == trigger.PausedBlocked:
		add(screen.Warn, fmt.Sprintf("by run %d", row.Run), fmt.Sprintf("blocked by run %d of %s", row.Run, label(row.Job)))
	case row.State == trigger.Executing:
		add(screen.Busy, "", fmt.Sprintf("run %d is in a worker", row.Run))
	case row.State == trigger.Complete && !row.ByHand:
		add(screen.Dim, "", "it will not fire again")
	case !due || row.State == trigger.Error:
	case m.status.Mode != core.Running || m.status.Fault != "":
		add(screen.Warn, "nothing fires", "due, but the scheduler is not firing")
	case m.status.Backlog > 0:
		add(screen.Warn, "needs a worker", "waiting for a worker since "+m.clock(row.Next))
	}
	if row.Origin != job.Scheduled {
		add(screen.Busy, string(row.Origin)+" run", "a pending "+string(row.Origin)+" run")
	}
	if row.MovedBy != "" {
		add(screen.Accent, "moved by "+row.MovedBy, "calendar "+row.MovedBy+" excludes an earlier time")
	}
	return causes
}

func (m *model) briefPause(p *core.Pause) string {
	who := ""
	switch {
	case p.Target.All:
		who = "with all, "
	case p.Target.Job != "":
		who = "by job, "
	case p.Target.Trigger == "":
		who = "by group, "
	}
	if !p.Until.IsZero() {
		return who + oneUnit(p.Until.Sub(m.now)) + " left"
	}
	return who + oneUnit(m.now.Sub(p.Since)) + " ago"
}
