package e2e

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// handJob returns a job file with one job, "work", that runs by hand.
func handJob(run, keys string) string {
	return fmt.Sprintf("[[job]]\nname = \"work\"\nrun = %q\n%s\n", run, keys)
}

func TestCommandOutcomes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		run, keys, output, outcome, reason string
		code                               int
	}{
		"failure":    {run: "echo no; exit 3", output: "no\n", outcome: "failed", reason: "exit 3", code: 3},
		"background": {run: "(" + untilGoAhead + ") & echo ok", output: "ok\n", outcome: "ok"},
		"timeout":    {run: "sleep 300 & wait", keys: `timeout = "1s"`, outcome: "timeout", code: 143},
		"variables":  {run: "echo $BELFRY_JOB $day $BELFRY_STATE", keys: `data = { day = "$(id)" }`, output: "DEFAULT/work $(id)\n", outcome: "ok"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.serve("-f", s.write("jobs.toml", handJob(c.run, c.keys)))
			got := s.try("run", "work", "--wait")
			run := s.history()[0]
			if got.stdout != c.output || run.Outcome != c.outcome || !strings.HasPrefix(run.Reason, c.reason) || run.ExitCode == nil || *run.ExitCode != c.code {
				t.Errorf("got %+v and %+v", got, run)
			}
		})
	}
}

func TestStopSignals(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags   []string
		then    func(*daemon)
		outcome string
	}{
		"waits":         {then: func(d *daemon) { d.s.write("go", "") }, outcome: "ok"},
		"second signal": {then: func(d *daemon) { d.signal(os.Interrupt) }, outcome: "interrupted"},
		"grace":         {flags: []string{"--grace", "300ms"}, then: func(*daemon) {}, outcome: "interrupted"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSandbox(t)
			s.write("jobs.toml", handJob("trap 'echo cleaned up; exit 1' TERM; echo >ready; "+untilGoAhead, `notify = "cat >alert"`)+
				"[[job]]\nname = \"tick\"\nevery = \"20ms\"\nrun = \"true\"\n")
			d := s.serve(append(c.flags, "-f", "jobs.toml")...)
			s.must("run", "work")
			eventually(t, "the job is under way", func() bool { return s.read("ready") != "" })
			d.signal(syscall.SIGTERM)
			d.awaitLog("waiting for running jobs")
			time.Sleep(time.Second)
			c.then(d)
			if code := d.wait(); code != 0 {
				t.Errorf("exit %d:\n%s", code, d.log())
			}

			work, tick := s.history("work")[0], s.history("tick", "-n", "1")
			if work.Outcome != c.outcome {
				t.Errorf("got %+v", work)
			}
			if c.outcome == "ok" && len(tick) > 0 && work.Finished.Sub(tick[0].Started) < 100*time.Millisecond {
				t.Errorf("it fired while it waited: %+v", tick[0])
			}
			cut := c.outcome == "interrupted"
			if output, alert := s.must("logs", "work"), s.read("alert"); strings.Contains(output, "cleaned up") != cut || strings.Contains(alert, `"event":"interrupted"`) != cut {
				t.Errorf("output %q, alert %q", output, alert)
			}
		})
	}
}

// zoneFile returns a TZif file (RFC 8536) for a zone with one fixed offset.
func zoneFile(offset int) string {
	file := append([]byte("TZif"), make([]byte, 16)...)
	for _, field := range []int{0, 0, 0, 0, 1, 4, offset} { // the counts of each table, then the one type
		file = binary.BigEndian.AppendUint32(file, uint32(field))
	}
	return string(file) + "\x00\x00ODD\x00"
}

func TestCrontabEntriesStartTogether(t *testing.T) {
	t.Parallel()
	const entries = 50
	s := newSandbox(t)
	// In this zone the next minute begins in a few seconds.
	minute := time.Now().Add(4 * time.Second).Truncate(time.Second)
	s.env = []string{"TZ=" + s.write("zone", zoneFile(60-minute.Second()))}
	table := "MAILTO=\"\"\n"
	for i := range entries {
		table += fmt.Sprintf("* * * * * echo %d >>starts; %s\n", i, untilGoAhead)
	}
	s.serve("-f", s.write("crontab", table))
	eventually(t, "all are running at once", func() bool { return s.countStarts() >= entries })
	history := s.history()
	s.write("go", "")
	apart := func(r listedRun) bool { return r.Outcome != "running" || !r.Scheduled.Equal(history[0].Scheduled) }
	if len(history) != entries || slices.ContainsFunc(history, apart) {
		t.Errorf("got %+v", history)
	}
	if starts, err := os.Stat(s.path("starts")); err == nil {
		t.Logf("the last command was up %v after the minute", starts.ModTime().Sub(minute))
	}
}
