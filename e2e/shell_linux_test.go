package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

func TestFloodOfOutputTakesBoundedMemory(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	d := s.serve("-f", s.write("jobs.toml", handJob("echo first; head -c 200000000 /dev/zero; echo last", "")))
	s.must("run", "work")
	eventually(t, "the run ends", func() bool { return strings.Contains(d.log(), "run finished") })
	if kept := s.must("logs", "work"); !strings.HasPrefix(kept, "first\n") || !strings.HasSuffix(kept, "last\n") || len(kept) > 1<<20 {
		t.Errorf("kept %d bytes: %.20q", len(kept), kept)
	}
	for _, pid := range []int{d.cmd.Process.Pid, s.supervisors()[0]} {
		if kib := peakKiB(pid); kib == 0 || kib > 100<<10 {
			t.Errorf("%s grew to %d KiB", procField(pid, "Name"), kib)
		}
	}
}

func TestJobsAreApartFromTheTerminal(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	s.write("jobs.toml", handJob("(echo hello >/dev/tty) || echo no terminal; echo >ready; "+untilGoAhead, `every = "100ms"`))
	cmd := s.command("serve", "-f", "jobs.toml", "--log-level", "error")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	defer cmd.Process.Kill() //nolint:errcheck // it has exited, unless the test failed
	eventually(t, "the job is under way", func() bool { return s.read("ready") != "" })
	if _, err := terminal.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "Ctrl-C takes effect", func() bool { return strings.Contains(s.try("status").stdout, "stopping") })
	s.write("go", "")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	if run, output := s.history()[0], s.must("logs", "work"); run.Outcome != "ok" || !strings.HasSuffix(output, "no terminal\n") {
		t.Errorf("got %+v with %q", run, output)
	}
}

func TestAsPID1LeavesNoZombies(t *testing.T) {
	t.Parallel()
	unshare := []string{"unshare", "--map-root-user", "--pid", "--mount-proc", "--kill-child"}
	if out, err := exec.Command(unshare[0], append(unshare[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("a PID namespace is not permitted here: %v: %s", err, out)
	}
	s := newSandbox(t)
	// The orphan's entry in /proc goes only once someone reaps it.
	const run = `orphan=$(sleep 0.1 >/dev/null & echo $!); while [ -e /proc/$orphan ]; do sleep 0.02; done; exit 7`
	serve := s.command("serve", "-f", s.write("jobs.toml", handJob(run, `every = "50ms"`)))
	cmd := exec.CommandContext(t.Context(), unshare[0], append(unshare[1:], serve.Args...)...)
	cmd.Env, cmd.Dir = serve.Env, serve.Dir
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "orphans are reaped, and exit codes are not lost to that", func() bool {
		return strings.Count(s.try("history").stdout, "exit 7") >= 3
	})

	children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", cmd.Process.Pid))
	if err != nil {
		t.Skip("this kernel does not list children:", err)
	}
	first, err := strconv.Atoi(strings.TrimSpace(string(children)))
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(first, syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	eventually(t, "SIGTERM to PID 1 stops it", func() bool { return procField(cmd.Process.Pid, "State") == "Z" })
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}
