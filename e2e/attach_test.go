package e2e

import (
	"strings"
	"testing"
	"time"
)

// answer waits until the screen shows text, and then types keys.
func (c *console) answer(text, keys string) {
	c.s.t.Helper()
	c.sees(text)
	c.press(keys)
}

// wantExit waits for belfry to end with that code, having written all of texts.
func (c *console) wantExit(code int, texts ...string) {
	c.s.t.Helper()
	if got := c.exit(); got != code {
		c.s.t.Fatalf("exit %d, want %d", got, code)
	}
	wantText(c.s.t, c.Raw(), texts...)
}

type listedStatus struct{ Mode, Holder string }

func (s *sandbox) status() listedStatus {
	s.t.Helper()
	return objects[listedStatus](s, "status")[0]
}

func (s *sandbox) awaitFiring() {
	s.t.Helper()
	eventually(s.t, "the scheduler fires", func() bool { return s.status().Mode == "running" })
}

func (s *sandbox) awaitOwing() {
	s.t.Helper()
	eventually(s.t, "several fires are owed", func() bool { return time.Since(s.ls()[0].Next) > 100*time.Millisecond })
}

func TestConsoleRefusesAFileThatTheSchedulerLacks(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.serve("-f", s.write("jobs.toml", idleJob("first")))
	c := s.console("-f", "./jobs.toml")
	c.answer("attached", "q")
	c.wantExit(0)

	s.console("-f", s.write("other.toml", idleJob("other"))).wantExit(1, "--state")
	if rows := s.ls(); len(rows) > 1 {
		t.Errorf("it was loaded: %v", rows)
	}
}

func TestConsoleWaitsForServeAndOffersToTakeOver(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.serve().stop()

	c := s.console()
	c.sees("take over")
	if got := s.status(); got.Holder != "" {
		t.Fatalf("while it waits, the state is held: %+v", got)
	}
	d := s.serve()
	c.answer("attached", "q")
	c.wantExit(0)
	d.stop()

	c = s.console()
	c.answer("take over", "t")
	c.sees("embedded")
	s.awaitFiring()
	if got := s.try("serve"); got.code != 1 || !strings.Contains(got.stderr, "console, pid") {
		t.Errorf("serve: %+v", got)
	}
}

func TestReadOnlyConsoleStartsNoScheduler(t *testing.T) {
	t.Parallel()
	c := newSandbox(t).console("--read-only")
	c.wantExit(1, "does not start one")
}

func TestConsoleAsksBeforeItFirstRunsACrontab(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("crontab", "0 0 29 2 * true\n")
	c := s.console("-f", "crontab")
	c.sees("cron may be running")
	if got := s.status(); got.Mode == "running" {
		t.Fatalf("before the answer: %+v", got)
	}
	c.Close()
	c.wantExit(0)

	c = s.console()
	c.answer("cron may be running", "y")
	s.awaitFiring()
	c.press("q")
	c.wantExit(0)

	s.console().sees("embedded")
	s.awaitFiring()
}

func TestConsoleAsksBeforeItSetsOffMissedFires(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.must("add", "owing", "--every", "10ms", "--misfire", "catch-up", "--", "true")
	s.awaitOwing()
	c := s.console()
	c.sees("follow policies")
	if runs := s.history(); len(runs) > 0 {
		t.Errorf("before the answer: %v", runs)
	}
}

func TestEmbeddedConsoleServesCommandsKeepsItsScreenAndSaysWhatQuittingMeans(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("jobs.toml", idleJob("first"))
	c := s.console("-f", "jobs.toml")
	c.sees("embedded")
	s.awaitFiring()

	s.write("jobs.toml", "[[job")
	eventually(t, "the reload has failed", func() bool { return strings.Contains(s.must("status"), "jobs.toml:1") })
	s.must("add", "slow", "--every", "24h", "--", "sleep 120")
	id := objects[listedRun](s, "run", "slow")[0].ID
	c.answer("Pool 1/", "q")
	c.answer("still running", "y")
	c.answer("Ctrl-C interrupts", "\x03")
	c.wantExit(0, "nothing will fire")
	if runs := s.history(); len(runs) != 1 || runs[0].ID != id || runs[0].Outcome != "interrupted" {
		t.Errorf("history is %+v", runs)
	}
	if strings.Contains(c.Raw(), "not reloaded") {
		t.Error("the log reached the screen")
	}
}

func TestResumeAsksOnATerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.must("add", "owing", "--every", "1ms", "--paused", "--", "true")
	s.awaitOwing()
	for _, c := range []struct {
		keys, state string
		code, lines int
	}{{"\r", "paused", 1, 0}, {"s\r", "waiting", 0, 1}} {
		resume := s.console("resume", "owing")
		resume.answer("sets off 1 run", c.keys)
		resume.wantExit(c.code)
		if state, runs := s.ls()[0].State, s.history(); state != c.state || len(runs) != c.lines {
			t.Errorf("after %q it is %s, with history %v", c.keys, state, runs)
		}
	}
}

func TestLogsOnATerminalHoldNoControlSequence(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.serve()
	s.must("add", "loud", "--every", "24h", "--", `printf '\033]0;title\007\033[2Jdone\n'`)
	if got := s.must("run", "loud", "--wait"); got != "\x1b]0;title\a\x1b[2Jdone\n" {
		t.Errorf("in a pipe: %q", got)
	}
	logs := s.console("logs", "loud")
	logs.sees("done")
	if strings.ContainsAny(logs.Raw(), "\x1b\a") {
		t.Errorf("on a terminal: %q", logs.Raw())
	}
}
