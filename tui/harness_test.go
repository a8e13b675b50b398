package tui

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A console drives a model as Bubble Tea would, inside a synctest bubble.
type console struct {
	*model
	t    *testing.T
	msgs chan tea.Msg
	left bool // it has quit
}

func openConsole(t *testing.T, control core.Control, opts Options) *console {
	t.Helper()
	c := newConsole(t, control, opts)
	c.resize(120, 30)
	return c
}

// newConsole returns a console that has not yet heard of its window, nor asked for anything.
func newConsole(t *testing.T, control core.Control, opts Options) *console {
	t.Helper()
	c := &console{model: newModel(t.Context(), control, opts), t: t, msgs: make(chan tea.Msg)}
	c.zone = time.UTC
	go watch(t.Context(), control, c.deliver)
	t.Cleanup(func() { time.Sleep(time.Minute) }) // for its ticks to run out
	return c
}

func (c *console) deliver(msg tea.Msg) {
	select {
	case c.msgs <- msg:
	case <-c.ctx.Done():
	}
}

func (c *console) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	go func() {
		switch msg := cmd().(type) {
		case nil:
		case tea.BatchMsg:
			for _, cmd := range msg {
				c.run(cmd)
			}
		default:
			c.deliver(msg)
		}
	}()
}

func (c *console) send(msg tea.Msg) {
	if _, quits := msg.(tea.QuitMsg); quits {
		c.left = true
	}
	_, cmd := c.Update(msg)
	c.run(cmd)
}

// settle handles all that happens before time passes.
func (c *console) settle() {
	for {
		synctest.Wait()
		select {
		case msg := <-c.msgs:
			c.send(msg)
		default:
			return
		}
	}
}

func (c *console) wait(d time.Duration) {
	for over := time.After(d); ; {
		select {
		case msg := <-c.msgs:
			c.send(msg)
		case <-over:
			c.settle()
			return
		}
	}
}

// after is wait without the frames in between.
func (c *console) after(d time.Duration) {
	time.Sleep(d)
	c.settle()
}

func (c *console) resize(width, height int) {
	c.send(tea.WindowSizeMsg{Width: width, Height: height})
	c.settle()
}

// The characters that stand for keys in what a test types.
var testKeys = map[rune]tea.KeyPressMsg{
	'\n': {Code: tea.KeyEnter}, '\t': {Code: tea.KeyTab}, '⎋': {Code: tea.KeyEscape}, '⇤': {Code: tea.KeyTab, Mod: tea.ModShift},
	'←': {Code: tea.KeyLeft}, '→': {Code: tea.KeyRight}, '⇟': {Code: tea.KeyPgDown},
	'⌧': {Code: 'u', Mod: tea.ModCtrl}, '␃': {Code: 'c', Mod: tea.ModCtrl},
}

// burst types keys faster than the scheduler can answer.
func (c *console) burst(keys string) {
	for _, r := range keys {
		key, special := testKeys[r]
		if !special {
			key = tea.KeyPressMsg{Code: r, Text: string(r)}
		}
		c.send(key)
	}
}

// typeIn types keys in one burst, and lets the console catch up.
func (c *console) typeIn(keys string) {
	c.burst(keys)
	c.settle()
}

func (c *console) screen() string { return ansi.Strip(c.View().Content) }

func (c *console) shows(texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if !strings.Contains(c.screen(), text) {
			c.t.Fatalf("the screen lacks %q:\n%s", text, c.screen())
		}
	}
}

func (c *console) lacks(texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if strings.Contains(c.screen(), text) {
			c.t.Fatalf("the screen has %q:\n%s", text, c.screen())
		}
	}
}

// highlights checks the line that has the selection's pointer.
func (c *console) highlights(text string) {
	c.t.Helper()
	_, after, _ := strings.Cut(c.screen(), "▸")
	if line, _, _ := strings.Cut(after, "│"); !strings.Contains(line, text) {
		c.t.Fatalf("the selection is not on %q:\n%s", text, c.screen())
	}
}

// A rig is a real scheduler, whose jobs do what their data says.
type rig struct {
	*core.Scheduler
	t *testing.T
}

// inBubble runs a test on a scheduler that has not been started.
func inBubble(t *testing.T, test func(*testing.T, rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := rig{core.New(core.Options{Workers: 2}), t}
		r.Register(job.ShellFunc, func(ctx context.Context, x job.Execution) error {
			_, _ = x.Write([]byte(x.Data["print"]))
			if x.Data["then"] == "error" {
				x.Then(job.FailTrigger)
			}
			// Selecting on a timer that is due already can crash the race detector in a bubble.
			if d, _ := time.ParseDuration(x.Data["take"]); d > 0 {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case <-time.After(d):
				}
			}
			_, _ = x.Write([]byte(x.Data["finally"]))
			return nil
		})
		t.Cleanup(func() { _ = r.Shutdown(t.Context()) })
		test(t, r)
	})
}

func (r rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// every schedules a job, with data given as names and values.
func (r rig) every(key job.Key, period time.Duration, data ...string) {
	r.t.Helper()
	j := job.Job{Key: key, Command: &job.Command{Line: "true"}, Data: job.Data{}}
	for i := 0; i < len(data); i += 2 {
		j.Data[data[i]] = data[i+1]
	}
	r.check(r.Schedule(r.t.Context(), j, trigger.Trigger{Schedule: trigger.Every(period)}))
}

// watch starts the scheduler and opens a console on it.
func (r rig) watch() *console {
	r.t.Helper()
	r.check(r.Start(r.t.Context()))
	return openConsole(r.t, r.Scheduler, Options{})
}

func (r rig) detail(key job.Key) core.Detail {
	r.t.Helper()
	detail, err := r.Detail(r.t.Context(), key)
	r.check(err)
	return detail
}

func (r rig) status() core.Status {
	r.t.Helper()
	s, err := r.Snapshot(r.t.Context(), core.View{})
	r.check(err)
	return s.Status
}

func (r rig) wantRuns(key job.Key, outcome job.Outcome, want int) {
	r.t.Helper()
	runs, err := r.History(r.t.Context(), journal.Query{Job: key, Outcomes: []job.Outcome{outcome}, Limit: 1000})
	r.check(err)
	if len(runs) != want {
		r.t.Fatalf("%s has %d %s runs, want %d", key, len(runs), outcome, want)
	}
}

func (r rig) wantPaused(key job.Key, want bool) {
	r.t.Helper()
	if got := r.detail(key).Row.Pause != nil; got != want {
		r.t.Fatalf("%s is paused: %t, want %t", key, got, want)
	}
}
