package e2e

import (
	"bufio"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// A viewer is a command whose output is not read until the test says so.
type viewer struct {
	cmd    *exec.Cmd
	output *bufio.Reader
}

// stalledViewer returns once the command has printed something.
func (s *sandbox) stalledViewer(args ...string) *viewer {
	s.t.Helper()
	cmd := s.command(args...)
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have exited
		_ = cmd.Wait()
	})
	v := &viewer{cmd, bufio.NewReader(pipe)}
	if _, err := v.output.Peek(1); err != nil {
		s.t.Fatal(err)
	}
	return v
}

func (v *viewer) finish() outcome {
	text, _ := io.ReadAll(v.output)
	_ = v.cmd.Wait() // the code says it
	return outcome{stdout: string(text), code: v.cmd.ProcessState.ExitCode()}
}

func peakKiB(pid int) int { return procNumber(pid, "VmHWM") }

func TestEveryByteReachesFastAndSlowReaders(t *testing.T) {
	t.Parallel()
	s, want := newSandbox(t), numbers(3_000_000)
	d := s.serve("-f", s.write("jobs.toml", handJob("seq 1 3000000", "")))
	if got := s.must("run", "work", "--wait"); got != want {
		t.Errorf("a fast reader got %d of %d bytes", len(got), len(want))
	}

	slow := s.stalledViewer("run", "work", "--wait")
	s.awaitEnd(2)
	before := peakKiB(d.cmd.Process.Pid) + peakKiB(s.supervisors()[0])
	for range 20 {
		v := s.stalledViewer("logs", "2", "--follow")
		_, _ = v.output.Discard(1 << 20) // past the head
	}
	grown := peakKiB(d.cmd.Process.Pid) + peakKiB(s.supervisors()[0]) - before
	t.Logf("20 stalled viewers took %d KiB", grown)
	if grown > 30<<10 {
		t.Error("that is too much")
	}
	if got := slow.finish(); got.stdout != want || got.code != 0 {
		t.Errorf("a slow reader got %d of %d bytes, and exit %d", len(got.stdout), len(want), got.code)
	}
	d.stop()
	s.wantNothingLeftBehind()
}

func TestEveryByteOutlastsTheScheduler(t *testing.T) {
	t.Parallel()
	s, want := newSandbox(t), numbers(1_000_000)
	d := s.serve("-f", s.write("jobs.toml", handJob("seq 1 500000; "+untilGoAhead+"; seq 500001 1000000; echo >finished", "")))
	slow := s.stalledViewer("run", "work", "--wait")
	d.kill()
	s.write("go", "")
	eventually(t, "the command ends", func() bool { return s.read("finished") != "" })
	s.serve()
	if got := slow.finish(); got.stdout != want || got.code != 0 {
		t.Errorf("got %d of %d bytes, and exit %d", len(got.stdout), len(want), got.code)
	}
}

func TestAFullDiskStallsNoCommandAndItsLossIsTold(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	d := s.serve("-f", s.write("jobs.toml", handJob("seq 1 50000; "+untilGoAhead+"; seq 1 1000000; echo >finished; sleep 1", "")))
	slow := s.stalledViewer("run", "work", "--wait")
	if err := unix.Prlimit(s.supervisors()[0], unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 4096, Max: 4096}, nil); err != nil {
		t.Fatal(err)
	}
	s.write("go", "")
	eventually(t, "the command has written all", func() bool { return s.read("finished") != "" })
	d.kill() // and now the result cannot be saved either
	eventually(t, "the command ends", func() bool {
		children, _ := exec.Command("ps", "-o", "pid=", "--ppid", strconv.Itoa(s.supervisors()[0])).Output()
		return len(children) == 0
	})
	s.serve()
	if run := s.awaitEnd(1); run.Outcome != "ok" {
		t.Errorf("got %+v", run)
	}
	if got := slow.finish(); got.code != 1 || !strings.Contains(got.stdout, "dropped here") || !strings.HasSuffix(got.stdout, "\n1000000\n") {
		t.Errorf("got %d bytes, and exit %d", len(got.stdout), got.code)
	}
}
