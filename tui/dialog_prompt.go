package tui

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// A prompt is a dialog that reads one line in the footer, leaving the page in view.
type prompt struct {
	label string
	field field
	// changed, if set, sees the text as it is typed, and "" if the prompt is cancelled.
	changed func(text string)
	// accept, if set, takes the final text. Its error keeps the prompt open.
	accept func(text string) error
}

// openPrompt opens a prompt, for the caller to set what it does.
func openPrompt(c *console, label, placeholder string) *prompt {
	p := &prompt{label: label, field: newField("", placeholder)}
	c.dialogs.push(p)
	return p
}

func (p *prompt) input(c *console, msg tea.Msg) {
	before := p.field.text()
	switch keyName(msg) {
	case "esc":
		p.field.editor.Reset()
		c.dialogs.remove(p)
	case "enter":
		p.submit(c)
	case "up":
		c.pages.top().move(c, -1)
	case "down":
		c.pages.top().move(c, +1)
	default:
		p.field.input(c, msg)
	}
	if p.field.text() != before && p.changed != nil {
		p.changed(p.field.text())
	}
}

func (p *prompt) submit(c *console) {
	if p.accept != nil {
		if err := p.accept(p.field.text()); err != nil {
			c.footer.fail(err)
			return
		}
	}
	c.dialogs.remove(p)
}

func (p *prompt) draw(f *frame, s *screen) {
	label := ui.Line{ui.Space(1), ui.Key.Text(p.label)}
	keys := " " + newHelp(f).ShortHelpView([]key.Binding{keyHint("enter", "done"), keyHint("esc", "cancel")}) + " "
	if s.size.Width < 2*lipgloss.Width(keys)+f.Width(label...) {
		keys = ""
	}
	width := s.size.Width - lipgloss.Width(keys)
	text, cursor := p.field.view(f, width-f.Width(label...), true)
	s.footer = f.Block(width, slices.Concat(label, text)) + keys
	x := f.Width(label...) + cursor
	if x < width {
		f.cursor = tea.NewCursor(x, s.size.Height-1)
	}
}
