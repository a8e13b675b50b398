package tui

import (
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// A reader is a page of text that scrolls.
type reader struct {
	title     string
	layout    func(a screen.Area) []screen.Line
	top, rows int
}

func (r *reader) scope() scope          { return inHelp }
func (r *reader) height() int           { return r.rows }
func (r *reader) pick() subject         { return subject{} }
func (r *reader) query(*model) query    { return query{} }
func (r *reader) move(_ *model, by int) { r.top = max(0, r.top+min(by, toEnd-r.top)) }

func (r *reader) draw(_ *model, a screen.Area) {
	lines := r.layout(a.Sub(0, 0, a.Width()-4, a.Height()-2))
	r.rows = a.Height() - 2
	r.top = max(0, min(r.top, len(lines)-r.rows))
	box := screen.Box{Focused: true, Title: r.title}
	if r.top+r.rows < len(lines) {
		box.Count = hintLine([]hint{{"↓", "more"}})
	}
	inside := box.Draw(a).Padded()
	for y, line := range lines[min(r.top, len(lines)):] {
		inside.Print(0, y, line...)
	}
}

func (m *model) toggleHelp() {
	if m.page().scope() == inHelp {
		m.back()
		return
	}
	from := m.page().scope()
	if from&onDashboard != 0 {
		from = onDashboard
	}
	m.open(&reader{title: "Help", layout: func(a screen.Area) []screen.Line { return m.helpLines(from, a.Width()) }})
}

const (
	helpKeyWidth  = 12
	helpTextWidth = 26
)

// helpLines lists the keys that work in a scope, by section, in two columns if they fit.
func (m *model) helpLines(in scope, width int) []screen.Line {
	var sections [][]*binding
	total := 0
	for i := range m.keys {
		b := &m.keys[i]
		if b.scope&in == 0 || m.disabled(b) {
			continue
		}
		if len(sections) == 0 || sections[len(sections)-1][0].section != b.section {
			sections = append(sections, nil)
			total += 2
		}
		sections[len(sections)-1] = append(sections[len(sections)-1], b)
		total++
	}

	column := min(width/2, 56)
	var left, right []screen.Line
	for _, section := range sections {
		lines := &left
		if column >= helpKeyWidth+helpTextWidth && 2*len(left)+len(section) > total {
			lines = &right
		}
		keyWidth := 0
		for _, b := range section {
			keyWidth = max(keyWidth, len([]rune(b.label()))+1)
		}
		if len(*lines) > 0 {
			*lines = append(*lines, nil)
		}
		*lines = append(*lines, screen.Line{screen.Bold.Text(section[0].section)})
		for _, b := range section {
			*lines = append(*lines, screen.Line{(screen.Accent | screen.Bold).Text(pad(b.label(), max(keyWidth, 6))), screen.Plain.Text(b.help)})
		}
	}
	for y, line := range right {
		if y == len(left) {
			left = append(left, nil)
		}
		used := 0
		for _, span := range left[y] {
			used += len([]rune(span.Text))
		}
		left[y] = append(append(left[y], screen.Plain.Text(pad("", max(1, column-used)))), line...)
	}
	return left
}
