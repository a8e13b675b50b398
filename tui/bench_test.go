package tui

import (
	"fmt"
	"runtime"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/belfry-scheduler/belfry/demo"
	"github.com/belfry-scheduler/belfry/tui/internal/screen"
)

// BenchmarkFrame times all that the console does for one frame at 160x50: the
// snapshot, history, drawing and rendering, with the selection mid-queue.
func BenchmarkFrame(b *testing.B) {
	for _, triggers := range []int{100, 1_000_000} {
		b.Run(fmt.Sprint("triggers=", triggers), func(b *testing.B) {
			s, err := demo.New(b.Context(), triggers)
			if err != nil {
				b.Fatal(err)
			}
			m := newModel(b.Context(), s, Options{})
			m.theme = screen.RichTheme(true)
			m.handle(tea.WindowSizeMsg{Width: 160, Height: 50})
			m.draw()
			frame := func() {
				q := m.dashboard.query(m)
				snapshot, err := s.Snapshot(b.Context(), q.view)
				if err == nil {
					err = q.more(b.Context(), s)
				}
				if err != nil {
					b.Fatal(err)
				}
				m.status, m.now = snapshot.Status, snapshot.Status.Now
				q.apply(snapshot)
				m.draw()
			}
			frame()
			m.dashboard.queue.Move(triggers / 2)
			runtime.GC() // what loading left behind is not the frame's
			b.ReportAllocs()
			for b.Loop() {
				frame()
			}
		})
	}
}
