package screen

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func shown(c *Canvas) string { return ansi.Strip(c.Render(BasicTheme())) }

func TestPrint(t *testing.T) {
	for text, want := range map[string]string{
		"abcdef":          "abcdef",
		"abcdefg":         "abcde…",
		"备份数":             "备份数",
		"备份数据":            "备份… ",
		"a备份数":            "a备份…",
		"e\u0301x":        "e\u0301x    ",
		"👩\u200d💻❤\ufe0f": "👩💻❤ ",
		"👍🏽":              "👍    ",
		"\u200bx":         "x     ",
		"a\x1b[2Jb":       "a\ufffd[2Jb",
		"a\nb\xff\u009b":  "a b\ufffd\ufffd ",
	} {
		var c Canvas
		c.Reset(6, 1).Print(0, 0, Plain.Text(text))
		if got := shown(&c); got != want {
			t.Errorf("%q shows as %q, want %q", text, got, want)
		}
	}
}

func TestWhateverIsDrawnLinesUp(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", "备", "🎉", "❤️", "👨‍👩‍👧", "\x1b[H", "\t", "\xfe"})
	rapid.Check(t, func(t *rapid.T) {
		c := Canvas{Method: rapid.SampledFrom([]ansi.Method{ansi.WcWidth, ansi.GraphemeWidth}).Draw(t, "method")}
		all, place := c.Reset(12, 2), rapid.IntRange(-2, 14)
		for range 6 {
			text := strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, "text"), "")
			all.Sub(place.Draw(t, "x"), 0, place.Draw(t, "width"), 1).Print(place.Draw(t, "at"), 0, Bad.Text(text))
		}
		first, second, _ := strings.Cut(shown(&c), "\n")
		if c.Method.StringWidth(first) != 12 || strings.TrimSpace(second) != "" {
			t.Fatalf("got %q and %q", first, second)
		}
	})
}

func TestColumnsGrowAndDrop(t *testing.T) {
	columns := []Column{{Width: 3}, {Width: 4, Grow: 1, Max: 6}, {Width: 2, From: 12}, {Width: 2, Grow: 1}}
	for width, want := range map[int][4]int{11: {3, 4, 0, 2}, 14: {3, 4, 2, 2}, 30: {3, 6, 2, 16}} {
		var c Canvas
		var got [4]int
		for i, area := range c.Reset(width, 1).Columns(columns) {
			got[i] = area.Width()
		}
		if got != want {
			t.Errorf("in %d columns: %v, want %v", width, got, want)
		}
	}
}

func TestABarTellsLittleFromNothing(t *testing.T) {
	var c Canvas
	a := c.Reset(4, 2)
	for x, share := range []float64{0.001, 0.5, 0.75, 7} {
		a.Bar(x, share, Good)
	}
	if got, want := shown(&c), "  ▄█\n▁███"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
