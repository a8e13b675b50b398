package cli

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/printable"
)

// daemonNames are the holders that a console waits for, as it names them.
var daemonNames = map[host.Holder]string{host.Serve: "belfry serve", host.GoProgram: "the Go program"}

// A waitResult is why the wait for serve ended.
type waitResult int

const (
	quit waitResult = iota
	serveIsBack
	takeOverState
)

// waitForServe shows a screen until serve is back or the user chooses. A console
// that started a scheduler unasked would lock out a serve that is only restarting.
func (a *app) waitForServe(ctx context.Context) (waitResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &waitScreen{state: a.state, daemon: daemonNames[a.state.LastHolder()], mayTakeOver: !a.readOnly, watch: func() tea.Msg {
		for ctx.Err() == nil && a.describeHolder(ctx) == "" {
			time.Sleep(200 * time.Millisecond)
		}
		return serveIsBack
	}}
	_, err := tea.NewProgram(w, tea.WithContext(ctx), tea.WithoutSignalHandler()).Run()
	return w.result, err
}

// A waitScreen is the Bubble Tea model of that screen.
type waitScreen struct {
	state       host.State
	daemon      string
	mayTakeOver bool
	watch       tea.Cmd

	width  int
	result waitResult
}

func (w *waitScreen) Init() tea.Cmd { return w.watch }

func (w *waitScreen) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		w.width = msg.Width
	case waitResult:
		w.result = msg
		return w, tea.Quit
	case tea.KeyPressMsg:
		switch msg.String() {
		case "q", "esc", "ctrl+c":
			return w, tea.Quit
		case "t", "y":
			if w.mayTakeOver {
				return w.Update(takeOverState)
			}
		}
	}
	return w, nil
}

func (w *waitScreen) View() tea.View {
	bold := lipgloss.NewStyle().Bold(true).Render
	text := bold("Waiting for "+w.daemon+"…") + "\n\n" +
		"It last held " + printable.Line(w.state.String()) + "\n" +
		"and is not running now, so nothing fires. This console attaches as soon as it is back.\n\n"
	if w.mayTakeOver {
		text += bold("t") + "  take over: run the jobs here, as you, and keep it out until you quit\n"
	}
	view := tea.NewView(lipgloss.NewStyle().Padding(1, 2).Width(w.width).Render(text + bold("q") + "  quit"))
	view.AltScreen = true
	return view
}
