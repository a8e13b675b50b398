package screen

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// A Style is one ink, combined with any of Bold, Badge and Selected.
type Style uint8

// The inks say what text means; a [Theme] says how that looks.
const (
	Plain  Style = iota
	Dim          // secondary text
	Faint        // borders and empty tracks
	Accent       // focus and keys
	Good
	Warn
	Bad
	Busy // something is running

	inks = 8
)

// The modifiers.
const (
	Bold     Style = inks << iota
	Badge          // the ink becomes the background
	Selected       // part of the highlighted row

	styles = inks << iota
)

// A Theme holds the escape sequence of every [Style].
type Theme [styles]string

// RichTheme suits a terminal with 256 colours or more and a known background.
func RichTheme(dark bool) *Theme {
	pick := func(onLight, onDark string) color.Color {
		return lipgloss.LightDark(dark)(lipgloss.Color(onLight), lipgloss.Color(onDark))
	}
	return newTheme(pick("#dde6f5", "#2b3550"), [inks]color.Color{
		Dim:    pick("#626a78", "#8e98ab"),
		Faint:  pick("#b4bbc7", "#4a5368"),
		Accent: pick("#1d5bd0", "#7aa9ff"),
		Good:   pick("#16773a", "#7fd08a"),
		Warn:   pick("#b35f00", "#f0bd5e"),
		Bad:    pick("#c4232f", "#ff7882"),
		Busy:   pick("#00758a", "#5fd3e0"),
	})
}

// BasicTheme uses the terminal's own colours, which suit its background whatever
// that is; but not its plain blue and red, which many make too dark for black. It
// also reads well with the colours stripped.
func BasicTheme() *Theme {
	return newTheme(nil, [inks]color.Color{
		Accent: lipgloss.BrightBlue, Good: lipgloss.Green, Warn: lipgloss.Yellow, Bad: lipgloss.BrightRed, Busy: lipgloss.Cyan,
	})
}

// newTheme marks the selection by reverse video if there is no colour for it.
func newTheme(selection color.Color, palette [inks]color.Color) *Theme {
	var theme Theme
	for style := range Style(styles) {
		sgr, ink := ansi.Style{}.Reset(), style%inks
		switch selected := style&Selected != 0; {
		case selected && selection == nil:
			sgr, ink = sgr.Reverse(true), Plain
		case style&Badge != 0:
			sgr = sgr.Reverse(true)
		case selected:
			sgr = sgr.BackgroundColor(selection)
		}
		if palette[ink] != nil {
			sgr = sgr.ForegroundColor(palette[ink])
		} else if ink != Plain {
			sgr = sgr.Faint()
		}
		if style&Bold != 0 {
			sgr = sgr.Bold()
		}
		theme[style] = sgr.String()
	}
	return &theme
}

// A Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Text returns text in style s.
func (s Style) Text(text string) Span { return Span{text, s} }

// A Line is spans side by side.
type Line []Span
