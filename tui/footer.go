package tui

import (
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// A message takes the footer's place until the next key, or for a while.
type message struct {
	text  string
	style screen.Style
	until time.Time
}

func (m *model) say(text string)  { m.show(text, screen.Good, 3*time.Second) }
func (m *model) warn(text string) { m.show(text, screen.Warn, 8*time.Second) }
func (m *model) fail(text string) { m.show("✗ "+text, screen.Bad, time.Minute) }

func (m *model) show(text string, style screen.Style, d time.Duration) {
	m.message = message{text, style, time.Now().Add(d)}
}

// A hint offers a key.
type hint struct{ key, label string }

func hintLine(hints []hint) screen.Line {
	var line screen.Line
	for i, h := range hints {
		if i > 0 {
			line = append(line, screen.Plain.Text("  "))
		}
		line = append(line, (screen.Accent | screen.Bold).Text(h.key), screen.Dim.Text(" "+h.label))
	}
	return line
}

// drawFooter draws along the bottom of a.
func (m *model) drawFooter(a screen.Area) {
	line := a.Below(a.Height() - 1).Padded()
	switch {
	case m.dialog != nil:
		line.Print(0, 0, hintLine(m.dialog.hints())...)
	case time.Now().Before(m.message.until):
		drawMessage(a, m.message)
	default:
		line.Print(0, 0, hintLine(m.hints(line.Width()))...)
	}
}

// drawMessage draws over as many of a's last lines as the message needs.
func drawMessage(a screen.Area, msg message) {
	lines := a.Wrap(msg.text, a.Width()-2)
	a = a.Below(max(a.Height()/2, a.Height()-len(lines)))
	a.Fill(screen.Plain.Text(" "))
	printAll(a.Padded(), 0, msg.style, lines)
}

// hints returns the page's keys that fit a width. The last two, which lead to
// help and out, always stay.
func (m *model) hints(width int) []hint {
	var hints []hint
	for i := range m.keys {
		if b := &m.keys[i]; b.hinted&m.page().scope() != 0 && !m.disabled(b) {
			h := hint{keyNames.Replace(b.keys[0]), b.hint}
			hints = append(hints, h)
			width -= h.width()
		}
	}
	for i := len(hints) - 3; i >= 0 && width < -2; i-- {
		width += hints[i].width()
		hints = slices.Delete(hints, i, i+1)
	}
	return hints
}

// width counts the gap that follows the hint.
func (h hint) width() int { return len([]rune(h.key)) + len(h.label) + 3 }
