package tui

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/human"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

const (
	pausedMark = "‖"
	nothing    = "–"
	// maxChart is the most rows that a chart takes.
	maxChart = 12
	// tenthsBelow is where human.Brief starts to show tenths of a second.
	tenthsBelow = 10 * time.Second
)

// label spells a key as people type it: without the default group.
func label(key job.Key) string { return string(key.Canonical()) }

// printKey prints a label with the group toned down. Where room is short, the
// group gives way first.
func printKey(a screen.Area, y int, key job.Key, style screen.Style) {
	const leastOfGroup = 3
	group, name, grouped := strings.Cut(label(key), "/")
	if !grouped {
		a.Print(0, y, style.Text(group))
		return
	}
	rest := screen.Line{screen.Dim.Text("/"), style.Text(name)}
	x := a.Sub(0, y, max(a.Width()-a.Measure(rest...), leastOfGroup), 1).Print(0, 0, screen.Dim.Text(group))
	a.Print(x, y, rest...)
}

// keyOf returns the key that names a row. A pending retry's own is made up.
func keyOf(row *core.Row) job.Key {
	if row.Origin != job.Scheduled {
		return row.Job
	}
	return row.Trigger
}

func nameOf(row *core.Row) string { return label(keyOf(row)) }

// digits writes a count with commas between the thousands.
func digits(n int) string {
	text := strconv.Itoa(n)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func lastOf[T any](items []T, n int) []T { return items[max(0, len(items)-max(n, 0)):] }

// ticking writes a duration that changes as time passes, and notes whether the
// screen must be redrawn several times a second to keep up.
func (m *model) ticking(d time.Duration) string {
	if d >= tenthsBelow {
		return human.Brief(d)
	}
	m.lively = true
	return fmt.Sprintf("%.1fs", max(d, 0).Truncate(100*time.Millisecond).Seconds())
}

// roughly writes a duration in whole seconds at best.
func roughly(d time.Duration) string {
	if d < tenthsBelow {
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	}
	return human.Brief(d)
}

// oneUnit writes a duration in its largest unit alone.
func oneUnit(d time.Duration) string {
	text := roughly(d)
	return text[:strings.IndexAny(text, "dhms")+1]
}

// clock writes a time with as much of its date as tells it from today.
func (m *model) clock(t time.Time) string {
	t, now := t.In(m.zone), m.now.In(m.zone)
	switch {
	case t.YearDay() == now.YearDay() && t.Year() == now.Year():
		return t.Format(time.TimeOnly)
	case t.Sub(now).Abs() < 6*24*time.Hour:
		return t.Format("Mon 15:04")
	}
	return t.Format(time.DateOnly)
}

func lateness(d time.Duration, onTime screen.Style) screen.Span {
	if d >= time.Second {
		return screen.Warn.Text(human.Brief(d))
	}
	return onTime.Text(human.Brief(d))
}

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
	switch due := !row.Next.IsZero() && !row.Next.After(m.now) && row.Pause == nil; {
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

// markOf returns an outcome's glyph, in its style.
func markOf(outcome job.Outcome) screen.Span {
	switch {
	case outcome == job.OK:
		return screen.Good.Text("✓")
	case outcome == job.Running:
		return screen.Busy.Text("●")
	case outcome.Bad():
		return screen.Bad.Text("✗")
	}
	return screen.Warn.Text("○")
}

func outcomeOf(run *job.Run) screen.Span {
	mark := markOf(run.Outcome)
	return mark.Style.Text(mark.Text + " " + string(run.Outcome))
}

// reasonOf says what there is to say of a run beyond its outcome and times.
func reasonOf(run *job.Run) string {
	var parts []string
	if run.Outcome == job.Missed {
		parts = append(parts, "×"+digits(run.Missed))
	}
	if run.Reason != "" {
		parts = append(parts, human.Redact(run.Reason))
	}
	if run.Attempt > 1 {
		parts = append(parts, "attempt "+strconv.Itoa(run.Attempt))
	} else if run.Origin != job.Scheduled {
		parts = append(parts, string(run.Origin))
	}
	return strings.Join(parts, ", ")
}

// took returns how long a run took, or has been going.
func (m *model) took(run *job.Run) string {
	switch run.Outcome {
	case job.Missed, job.Vetoed:
		return nothing
	case job.Running:
		return m.ticking(m.now.Sub(run.Started))
	}
	return human.Brief(run.Duration())
}

// sparkline draws a job's last runs: a block as high as each success was long,
// and the glyph of anything else.
func sparkline(a screen.Area, y int, marks []core.Mark) {
	marks = lastOf(marks, a.Width())
	var longest time.Duration
	for _, mark := range marks {
		if mark.Outcome == job.OK {
			longest = max(longest, mark.Duration)
		}
	}
	for x, mark := range marks {
		glyph := markOf(mark.Outcome)
		if mark.Outcome == job.OK {
			// Short of the top, so that the rows of a table do not run together.
			glyph.Text = screen.Level(0.6 * float64(mark.Duration) / float64(cmp.Or(longest, 1)))
		}
		a.Print(x, y, glyph)
	}
}

// pad adds spaces to text that has no wide characters.
func pad(text string, width int) string { return fmt.Sprintf("%-*s", width, text) }
