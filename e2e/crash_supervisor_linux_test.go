package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// supervisors returns the process IDs of the state's supervisors.
func (s *sandbox) supervisors() []int {
	return processesWhere(func(pid int) bool { return procFile(pid, "cmdline") == "belfry-supervisor\x00"+s.state+"\x00" })
}

func (s *sandbox) supervisorFiles() []string {
	paths, _ := filepath.Glob(filepath.Join(s.state, "belfry.supervisor*"))
	return paths
}

func (s *sandbox) wantNothingLeftBehind() {
	s.t.Helper()
	eventually(s.t, "no supervisor is left", func() bool { return len(s.supervisors()) == 0 })
	if files := s.supervisorFiles(); len(files) > 0 {
		s.t.Errorf("left behind: %v", files)
	}
}

func TestRunsEndAsUsualWhileThereIsNoScheduler(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	if err := os.WriteFile(s.path("sendmail"), []byte("#!/bin/sh\ncat >>"+s.path("mail")), 0o755); err != nil {
		t.Fatal(err)
	}
	s.env = []string{"PATH=" + s.dir + ":" + os.Getenv("PATH")}
	const work = noteStart + "; [ $BELFRY_ATTEMPT = 1 ] || exit 4; echo before; " + untilGoAhead + "; echo after; exit 3"
	d := s.serve("-f", s.write("jobs.toml", handJob(work, "retries = 1\nbackoff = '1ms'\nmailto = 'ops'\nnotify = 'cat >alert'")+
		fmt.Sprintf("[[job]]\nname = 'hangs'\ntimeout = '3s'\nrun = %q", noteStart+"; sleep 300")))
	s.must("run", "work")
	s.must("run", "hangs")
	eventually(t, "both start", func() bool { return s.countStarts() == 2 })
	d.kill()
	s.write("go", "")
	eventually(t, "the supervisor ends with its runs", func() bool { return len(s.supervisors()) == 0 })
	for _, path := range s.supervisorFiles() {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
	wantText(t, s.read("mail"), "before\nafter\n")

	restarted := time.Now()
	d = s.serve()
	eventually(t, "the retry fails too, and is reported", func() bool { return strings.Contains(s.read("alert"), "exit 4") })
	d.stop()
	type usedRun struct {
		listedRun
		PeakMemory int64 `json:"peak_memory"`
	}
	var got []string
	for _, r := range slices.Backward(objects[usedRun](s, "history")) {
		got = append(got, fmt.Sprint(r.Job, " ", r.Outcome, " ", *r.ExitCode, " ", r.Finished.Before(restarted)))
		if took := r.Finished.Sub(r.Started); r.Outcome == "timeout" && (took < 3*time.Second || r.PeakMemory == 0) {
			t.Errorf("got %+v", r)
		}
	}
	if want := []string{"DEFAULT/work failed 3 true", "DEFAULT/hangs timeout 143 true", "DEFAULT/work failed 4 false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if output := s.must("logs", "1"); output != "before\nafter\n" {
		t.Errorf("output %q", output)
	}
	s.wantNothingLeftBehind()
}

func TestBackgroundProcessOutlivesSchedulerAndSupervisor(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	d := s.serve("-f", s.write("jobs.toml", handJob("("+untilGoAhead+"; head -c 1000000 /dev/zero && echo >finished) &", "")))
	s.must("run", "work", "--wait")
	d.stop()
	s.wantNothingLeftBehind()
	s.write("go", "")
	eventually(t, "it has written all", func() bool { return s.read("finished") != "" })
}

func TestCommandsOfAStateInMemoryKeepTheirTimeouts(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	run := "trap 'echo >stopped; exit' TERM; echo $PPID >supervisor; " + untilGoAhead
	d := s.serve("--state", "memory", "-f", s.write("jobs.toml", handJob(run, "every = '100ms'\ntimeout = '3s'")))
	eventually(t, "it starts", func() bool { return strings.HasSuffix(s.read("supervisor"), "\n") })
	d.kill()
	pid, _ := strconv.Atoi(strings.TrimSpace(s.read("supervisor")))
	eventually(t, "it is stopped, and its supervisor ends", func() bool {
		return s.read("stopped") != "" && slices.Contains([]string{"-", "Z"}, procField(pid, "State"))
	})
}
