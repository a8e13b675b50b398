package tui

import (
	"fmt"
	"image/color"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"github.com/belfry-scheduler/belfry/core"
)

// views are the keys that lead to each view, and how its scheduler differs from the usual.
var views = map[string]struct {
	keys  string
	alter func(*stub)
}{
	"dashboard": {},
	"groups":    {keys: "⇤jjj"},
	"details":   {keys: "j\n"},
	"output":    {keys: "jl/tax\n"},
	"timeline":  {keys: "t"},
	"history":   {keys: "hj"},
	"find":      {keys: "Ftax\n"},
	"changes":   {keys: "A"},
	"group":     {keys: "jjv"},
	"run":       {keys: "hjx"},
	"workers":   {keys: "w"},
	"help":      {keys: "?"},
	"add":       {keys: "anightly\treports\t30 2 * * mon-fri\tmake report\t\tUTC"},
	"edit":      {keys: "je⌧61 * * * *\n"},
	"confirm":   {keys: "jd"},
	"resume":    {keys: "r"},
	"empty":     {alter: func(s *stub) { *s = stub{status: core.Status{Now: s.status.Now, Mode: core.Running, Workers: 10}} }},
	"alarms": {alter: func(s *stub) {
		s.status.Mode, s.status.Fault = core.Standby, "the journal cannot be written: disk full"
		s.status.Pause = &core.Pause{Target: everything, Since: s.status.Now.Add(-time.Hour)}
		s.status.Notices = []string{"/etc/belfry/jobs.toml:12: unknown key \"evry\"; did you mean \"every\"? Its last good schedule goes on."}
	}},
	"cluster": {alter: func(s *stub) {
		s.status.Workers, s.status.Backlog = 12, 0
		s.rows[0].Wait = nil
		s.status.Nodes = []core.Node{
			{Name: "ams-1", Leader: true, Workers: 4, Busy: 2},
			{Name: "ams-2", Workers: 4, Busy: 1, Queues: []string{"gpu"}},
			{Name: "fra-1", Workers: 4},
		}
		for i := range s.running {
			s.running[i].Worker, s.running[i].Run.Node = 0, s.status.Nodes[i/2].Name
		}
		for i := range s.runs {
			s.runs[i].Node = s.status.Nodes[i%3].Name
		}
	}},
}

func inView(t *testing.T, name string, test func(*testing.T, *terminal)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := newStub()
		if alter := views[name].alter; alter != nil {
			alter(s)
		}
		c := openConsole(t, s, Options{Label: "attached"})
		c.typeIn(views[name].keys)
		test(t, c)
	})
}

func TestGoldenScreens(t *testing.T) {
	for name := range views {
		t.Run(name, func(t *testing.T) { inView(t, name, wantGoldenScreens) })
	}
}

func wantGoldenScreens(t *testing.T, c *terminal) {
	t.Helper()
	var screens strings.Builder
	for _, size := range [][2]int{{80, 24}, {160, 50}, {56, 30}, {40, 10}} {
		c.resize(size[0], size[1])
		fmt.Fprintf(&screens, "%dx%d\n", size[0], size[1])
		for line := range strings.Lines(c.screen()) {
			screens.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
	}
	golden.RequireEqual(t, screens.String())
}

func TestEveryViewFillsAnyWindowExactly(t *testing.T) {
	for name := range views {
		t.Run(name, func(t *testing.T) { inView(t, name, wantEveryWindowFilled) })
	}
}

func wantEveryWindowFilled(t *testing.T, c *terminal) {
	t.Helper()
	for _, width := range []int{1, 2, 5, 9, 17, 31, 47, 60, 75, 76, 141} {
		for _, height := range []int{1, 2, 4, 6, 9, 16, 23} {
			c.resize(width, height)
			lines := strings.Split(c.screen(), "\n")
			for _, line := range lines {
				if len(lines) != height || ansi.StringWidthWc(line) != width {
					t.Fatalf("it does not fill %dx%d:\n%s", width, height, c.screen())
				}
			}
		}
	}
}

func TestColoursSuitTheTerminal(t *testing.T) {
	frames := map[string]string{}
	for name, msgs := range map[string][]tea.Msg{
		"dark":    {tea.ColorProfileMsg{Profile: colorprofile.TrueColor}, tea.BackgroundColorMsg{Color: color.Black}},
		"light":   {tea.BackgroundColorMsg{Color: color.White}, tea.ColorProfileMsg{Profile: colorprofile.ANSI256}},
		"16":      {tea.ColorProfileMsg{Profile: colorprofile.ANSI}, tea.BackgroundColorMsg{Color: color.Black}},
		"unknown": {tea.ColorProfileMsg{Profile: colorprofile.TrueColor}},
	} {
		inView(t, "dashboard", func(_ *testing.T, c *terminal) {
			for _, msg := range msgs {
				c.send(msg)
			}
			frames[name] = c.View().Content
		})
	}
	if frames["dark"] == frames["light"] || !strings.Contains(frames["light"], "38;2;") {
		t.Error("a light background has no palette of its own")
	}
	if frames["16"] != frames["unknown"] || strings.Contains(frames["16"], "38;") {
		t.Error("the terminal's own colours are not used where they are the safe choice")
	}
}

func TestGoldenGrids(t *testing.T) {
	for name, play := range map[string]func(*terminal){
		"failed": func(c *terminal) { c.typeIn("nv") },
		"rerun":  func(c *terminal) { c.typeIn("nvX") },
		"mended": func(c *terminal) {
			c.typeIn("nvXy")
			c.after(time.Hour)
		},
		"live": func(c *terminal) {
			c.typeIn("nXy")
			c.nextNight(12 * time.Minute)
			c.typeIn("v→→")
			c.wait(time.Second)
		},
	} {
		t.Run(name, func(t *testing.T) {
			theMorningAfter(t, 2, func(t *testing.T, _ harness, c *terminal) {
				play(c)
				wantGoldenScreens(t, c)
				wantEveryWindowFilled(t, c)
			})
		})
	}
}
