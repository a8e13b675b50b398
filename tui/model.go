package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/tui/internal/ui"
)

// model joins the console to Bubble Tea: it routes messages, and composes the screen.
type model struct {
	*console
	connected bool

	size       ui.Size
	profile    colorprofile.Profile
	background *tea.BackgroundColorMsg
	renderer   ui.Renderer

	// Of the last frame:
	view     tea.View
	pageTop  int
	animated bool
}

func newModel(ctx context.Context, control core.Control, opts Options) *model {
	return &model{
		console:  newConsole(ctx, control, opts),
		renderer: ui.Renderer{Theme: ui.BasicTheme()},
		view:     tea.View{AltScreen: true, MouseMode: tea.MouseModeCellMotion},
	}
}

func (m *model) Init() tea.Cmd { return tea.RequestBackgroundColor }

func (m *model) View() tea.View { return m.view }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	changed := m.handle(msg)
	if m.size.Width == 0 || m.size.Height == 0 {
		return m, m.tasks.take() // what to load depends on the window
	}
	if changed {
		m.catchUp()
		m.draw()
	}
	m.poller.poll(func() query { return m.pages.top().query(m.console) }, m.animated)
	return m, m.tasks.take()
}

// handle takes a message, and reports whether the screen may have changed.
func (m *model) handle(msg tea.Msg) bool {
	switch msg := msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		receive(m.console, msg)
	case tea.MouseClickMsg:
		msg.Y -= m.pageTop
		receive(m.console, msg)
	case tea.MouseWheelMsg:
		msg.Y -= m.pageTop
		receive(m.console, msg)
	case resultMsg:
		msg()
	case eventsMsg:
		ended := m.manualRun.observe(msg.batch)
		return m.poller.observe(msg, ended)
	case tickMsg:
		m.poller.tick(msg)
		return false
	case tea.WindowSizeMsg:
		m.size = ui.Size{Width: msg.Width, Height: msg.Height}
		m.poller.reload()
	case tea.ColorProfileMsg:
		m.profile = msg.Profile
		m.chooseTheme()
	case tea.BackgroundColorMsg:
		m.background = &msg
		m.chooseTheme()
	case tea.ModeReportMsg:
		// Bubble Tea measures by grapheme on the same report, and the two must agree.
		if msg.Mode == ansi.ModeUnicodeCore && !msg.Value.IsNotRecognized() && !msg.Value.IsPermanentlyReset() {
			m.renderer.Method = ansi.GraphemeWidth
		}
	default:
		return false
	}
	return true
}

func (m *model) chooseTheme() {
	if m.background != nil && m.profile >= colorprofile.ANSI256 {
		m.renderer.Theme = ui.RichTheme(m.background.IsDark())
	}
}

// catchUp does what was waiting for an answer from the scheduler.
func (m *model) catchUp() {
	if !m.connected && m.status().Mode != "" {
		m.connected = true
		offerStart(m.console)
	}
	dispatchTypeahead(m.console)
	if !m.calling {
		m.manualRun.report(&m.footer)
	}
}

func (m *model) draw() {
	f := &frame{
		Renderer: &m.renderer, clock: m.clock(), status: m.status(),
		readOnly: m.opts.ReadOnly, loading: m.status().Mode == "" || !m.poller.settled(),
	}
	width, page := m.size.Width, m.pages.top()
	s := screen{size: m.size}
	if m.size.Height > 1 {
		s.header = f.Block(width, header(m.console, f, width))
	}

	banners := bannerLines(f, alarms(m.console), ui.Size{Width: width, Height: m.size.Height / 4})
	m.pageTop = 1 + len(banners)
	pageSize := ui.Size{Width: width, Height: max(0, s.bodySize().Height-len(banners))}
	s.body = ui.Stack(f.Block(width, banners...), page.view(f, pageSize))
	if len(m.dialogs) == 0 {
		s.footer = hintRow(f, keysOf(page, m.opts).offer(page.hints(), width-2), width)
	}
	for _, d := range m.dialogs {
		f.cursor = nil
		d.draw(f, &s)
	}
	content := ui.Stack(s.header, s.body, s.footer)
	content = m.footer.overlayMessage(f, content, m.size, len(m.dialogs) > 0)
	m.view.Content, m.view.Cursor, m.animated = f.Finish(content), f.cursor, f.animated
}
