package tui

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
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

// printKey prints a label with the group toned down, and returns the column after
// it. Where room is short, the group gives way first.
func printKey(a screen.Area, y int, key job.Key, style screen.Style) int {
	const leastOfGroup = 3
	group, name, grouped := strings.Cut(label(key), "/")
	if !grouped {
		return a.Print(0, y, style.Text(group))
	}
	rest := screen.Line{screen.Dim.Text("/"), style.Text(name)}
	x := a.Sub(0, y, max(a.Width()-a.Measure(rest...), leastOfGroup), 1).Print(0, 0, screen.Dim.Text(group))
	return a.Print(x, y, rest...)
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

// pad adds spaces to text that has no wide characters.
func pad(text string, width int) string { return fmt.Sprintf("%-*s", width, text) }

// position says where the selection is in a list that does not fit.
func position(cursor, total, height int) screen.Line {
	if total <= height {
		return nil
	}
	return screen.Line{screen.Dim.Text(digits(cursor+1) + "/" + digits(total))}
}

// tags joins texts in one style, leaving out those that are empty.
func tags(style screen.Style, texts ...string) screen.Line {
	var line screen.Line
	for _, text := range texts {
		if text != "" {
			line = join(line, style.Text(text))
		}
	}
	return line
}

// join adds to a line, with a dot between.
func join(line screen.Line, more ...screen.Span) screen.Line {
	if len(line) > 0 {
		line = append(line, screen.Dim.Text(" · "))
	}
	return append(line, more...)
}

// prefixed returns prefix+text, or nothing if there is no text.
func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}
