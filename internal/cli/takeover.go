package cli

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// A waitEnd is why the wait for serve ended.
type waitEnd int

const (
	quit waitEnd = iota
	serveIsBack
	takeOverState
)

// waitForServe holds a console back from a state that serve last held, and that
// it would lock out. It holds no lock itself.
func (a *app) waitForServe(ctx context.Context) (waitEnd, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &waiting{state: a.state, mayTakeOver: !a.readOnly, watch: func() tea.Msg {
		for ctx.Err() == nil && a.describeHolder(ctx) == "" {
			time.Sleep(200 * time.Millisecond)
		}
		return serveIsBack
	}}
	_, err := tea.NewProgram(w, tea.WithContext(ctx), tea.WithoutSignalHandler()).Run()
	return w.end, err
}

type waiting struct {
	state       host.State
	mayTakeOver bool
	watch       tea.Cmd

	width int
	end   waitEnd
}

func (w *waiting) Init() tea.Cmd { return w.watch }

func (w *waiting) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		w.width = msg.Width
	case waitEnd:
		w.end = msg
		return w, tea.Quit
	case tea.KeyPressMsg:
		switch key := msg.String(); {
		case key == "q" || key == "esc" || key == "ctrl+c":
			return w, tea.Quit
		case (key == "t" || key == "y") && w.mayTakeOver:
			return w.Update(takeOverState)
		}
	}
	return w, nil
}

func (w *waiting) View() tea.View {
	bold := lipgloss.NewStyle().Bold(true).Render
	text := bold("Waiting for belfry serve…") + "\n\n" +
		"It last held " + human.Clean(w.state.String()) + "\n" +
		"and is not running now, so nothing fires. This console attaches as soon as it is back.\n\n"
	if w.mayTakeOver {
		text += bold("t") + "  take over: run the jobs here, as you, and keep serve out until you quit\n"
	}
	view := tea.NewView(lipgloss.NewStyle().Padding(1, 2).Width(w.width).Render(text + bold("q") + "  quit"))
	view.AltScreen = true
	return view
}
