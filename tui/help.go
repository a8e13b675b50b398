package tui

import (
	"strings"
	"unicode/utf8"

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
	m.open(&reader{title: "Help", layout: func(a screen.Area) []screen.Line { return helpLines(a, m.helpSections(from)) }})
}

// A helpSection is the keys that go together, as help and the manual list them.
type helpSection struct {
	title   string
	entries []helpEntry
}

type helpEntry struct{ keys, help string }

// helpSections describes the keys that work in a scope.
func (m *model) helpSections(in scope) []helpSection {
	var sections []helpSection
	for i := range m.keys {
		b := &m.keys[i]
		if b.scope&in == 0 || m.disabled(b) {
			continue
		}
		if len(sections) == 0 || sections[len(sections)-1].title != b.section {
			sections = append(sections, helpSection{title: b.section})
		}
		section, keys := &sections[len(sections)-1], keyNames.Replace(strings.Join(b.keys, " "))
		if b.help == "" {
			section.entries[len(section.entries)-1].keys += ", " + keys
		} else {
			section.entries = append(section.entries, helpEntry{keys, b.help})
		}
	}
	return sections
}

func (s helpSection) lines() []screen.Line {
	width := len("space")
	for _, entry := range s.entries {
		width = max(width, utf8.RuneCountInString(entry.keys))
	}
	lines := []screen.Line{{screen.Bold.Text(s.title)}}
	for _, entry := range s.entries {
		lines = append(lines, screen.Line{(screen.Accent | screen.Bold).Text(pad(entry.keys, width+2)), screen.Plain.Text(entry.help)})
	}
	return lines
}

// helpLines lays the sections out, in two columns if they fit.
func helpLines(a screen.Area, sections []helpSection) []screen.Line {
	const leastColumn, mostColumn = 37, 50
	column := min(a.Width()/2-1, mostColumn)
	var left, right []screen.Line
	for i, section := range sections {
		lines := &left
		if column >= leastColumn && 2*i >= len(sections) {
			lines = &right
		}
		if len(*lines) > 0 {
			*lines = append(*lines, nil)
		}
		*lines = append(*lines, section.lines()...)
	}
	for y, line := range right {
		if y == len(left) {
			left = append(left, nil)
		}
		gap := screen.Plain.Text(pad("", max(1, column-a.Measure(left[y]...))))
		left[y] = append(append(left[y], gap), line...)
	}
	return left
}
