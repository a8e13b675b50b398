package e2e

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var (
	outage        = flag.Duration("outage", 8*time.Second, "how long TestClusterOutage keeps the database away")
	clusterFaults = flag.Int("cluster-faults", 12, "how many times TestClusterChaos kills or restarts a node")
)

func (c *clusterBox) nodeNames() (names []string) {
	for _, node := range objects[struct{ Nodes []struct{ Name string } }](c.sandbox, "status")[0].Nodes {
		names = append(names, node.Name)
	}
	return names
}

// helpers returns the command lines of the sandbox's supervisors and stand-ins, by process ID.
func (c *clusterBox) helpers() map[int]string {
	found := map[int]string{}
	isHelper := func(pid int) bool {
		line := procFile(pid, "cmdline")
		dir, _ := os.Readlink(procPath(pid, "cwd")) // it may have ended
		return strings.HasPrefix(line, "belfry-supervisor\x00"+c.dir) || dir == c.dir && strings.HasPrefix(line, "belfry\x00stand-in")
	}
	for _, pid := range processesWhere(isHelper) {
		found[pid] = procFile(pid, "cmdline")
	}
	return found
}

func (c *clusterBox) expectNothingLeft() {
	c.t.Helper()
	eventually(c.t, "no supervisor, stand-in or file of theirs is left", func() bool {
		files, _ := filepath.Glob(c.path(".local/state/belfry-nodes/*"))
		return len(files) == 0 && len(c.helpers()) == 0
	})
}

func (c *clusterBox) expectPasswordHidden() {
	c.t.Helper()
	for pid, line := range c.helpers() {
		if strings.Contains(line, c.server.Password) {
			c.t.Errorf("the password is in the command line of process %d", pid)
		}
	}
	_ = filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, err error) error { // files come and go
		if err == nil && entry.Type().IsRegular() {
			if text, _ := os.ReadFile(path); bytes.Contains(text, []byte(c.server.Password)) {
				c.t.Errorf("the password is in %s", path)
			}
		}
		return nil
	})
}

// firstRun waits for the end of a job's first run.
func (c *clusterBox) firstRun(key string) (run listedRun) {
	c.t.Helper()
	eventually(c.t, key+" has ended", func() bool {
		runs := c.history(key)
		run = runs[len(runs)-1]
		return run.Outcome != "running"
	})
	return run
}

// expectTrueResult checks the first run of gatedJob, whose gate was opened at that time.
func (c *clusterBox) expectTrueResult(opened time.Time) {
	c.t.Helper()
	run := c.firstRun("gated")
	trueTimes := run.Started.Before(opened) && run.Finished.After(opened.Add(-time.Millisecond))
	if run.Outcome != "failed" || run.ExitCode == nil || *run.ExitCode != 3 || !trueTimes {
		c.t.Errorf("its gate opened at %v, and history has %+v", opened, run)
	}
	if output := c.must("logs", fmt.Sprint(run.ID)); output != "before\nafter\n" {
		c.t.Errorf("its output: %q", output)
	}
	if line := c.must("history", "gated", "--json"); !strings.Contains(line, `"cpu`) {
		c.t.Errorf("its use of resources is not recorded: %s", line)
	}
}

func (c *clusterBox) openGate() time.Time {
	opened := time.Now()
	c.write("gate", "")
	return opened
}

func TestClusterRunOutlivesNode(t *testing.T) {
	for _, name := range []string{"LeaderGone", "FollowerGone", "LeaderBack", "FollowerBack", "AloneBackLater"} {
		t.Run(name, func(t *testing.T) { runOutlivesNode(t, name) })
	}
}

// runOutlivesNode takes the node's role and its fate from the case's name.
func runOutlivesNode(t *testing.T, name string) {
	c := newClusterBox(t)
	args := []string{"-f", c.write("jobs.toml", "notify = 'echo $BELFRY_EVENT $BELFRY_JOB >> alerts'\n"+gatedJob+`retries = 1
backoff = "10ms"
[[job]]
name = "slow"
timeout = "4s"
run = "echo $$ > slow; sleep 300"
[[job]]
name = "doomed"
run = "echo begun; sleep 300"
`)}
	if strings.HasPrefix(name, "Follower") {
		c.start("other", append(args, "--workers", "1")...)
		c.must("add", "filler", "--every", "24h", "--", "until [ -e gate ]; do sleep 0.1; done")
		c.must("run", "filler")
		eventually(t, "the leader is full", func() bool { return len(c.history("filler")) == 1 })
	}
	victim := c.start("victim", args...)
	c.runGated()
	c.must("run", "doomed")
	c.must("run", "slow")
	eventually(t, "all three run", func() bool { return c.read("slow") != "" })
	if strings.HasPrefix(name, "Leader") {
		c.start("other", args...)
	}
	victim.kill()
	var opened time.Time
	if name == "AloneBackLater" {
		opened = c.openGate()
		eventually(t, "the command ends", func() bool { return !c.commandLives() })
	}
	if strings.Contains(name, "Back") {
		c.start("victim", args...)
	}

	eventually(t, "live output shows", func() bool { return c.try("logs", "doomed").stdout == "begun\n" })
	c.expectPasswordHidden()
	c.must("kill", "doomed")
	if doomed, slow := c.firstRun("doomed"), c.firstRun("slow"); doomed.Outcome != "killed" || slow.Outcome != "timeout" {
		t.Errorf("got %+v and %+v", doomed, slow)
	}
	if opened.IsZero() {
		opened = c.openGate()
	}
	c.expectTrueResult(opened)
	eventually(t, "the retry and the timeout are told of", func() bool {
		return strings.Contains(c.read("alerts"), "failed DEFAULT/gated") && strings.Contains(c.read("alerts"), "timeout DEFAULT/slow")
	})
	if runs := c.history("gated"); len(runs) != 2 || runs[0].Attempt != 2 || runs[1].Node != "victim" {
		t.Errorf("got %+v", runs)
	}
	for _, node := range c.nodes {
		if node.running() {
			node.stop()
		}
	}
	c.expectNothingLeft()
}

// With the default lease, commands outlast the database, even those of a node that dies meanwhile.
func TestClusterOutage(t *testing.T) {
	c := newClusterBox(t)
	jobs := c.write("jobs.toml", gatedJob+`queue = "dies"
[[job]]
name = "steady"
queue = "lives"
every = "200ms"
run = 'mkdir held || echo overlap >> overlaps; until [ -e gate ]; do sleep 0.1; done; rmdir held'
`)
	c.start("lives", "-f", jobs, "--queue", "lives")
	dies := c.start("dies", "-f", jobs, "--queue", "dies")
	c.start("spare", "-f", jobs, "--queue", "lives")
	c.runGated()
	eventually(t, "steady runs", func() bool { return len(c.history("steady")) > 0 })
	c.server.Stop()
	dies.kill()
	time.Sleep(*outage)
	c.server.Resume()
	eventually(t, "a stand-in has joined", func() bool { return strings.Contains(c.try("status").stdout, "node dies has gone") })
	c.expectTrueResult(c.openGate())
	if run := c.firstRun("steady"); run.Outcome != "ok" || run.Finished.Sub(run.Started) < *outage || c.read("overlaps") != "" {
		t.Errorf("%+v, and %q", run, c.read("overlaps"))
	}
}

// A command that ignores SIGTERM, and that no result can be had of, is gone before its job runs again.
func TestClusterLeaseEnds(t *testing.T) {
	c := newClusterBox(t)
	jobs := c.write("jobs.toml", `[[job]]
name = "stubborn"
recover = true
run = '''
if [ $BELFRY_ATTEMPT = 1 ]; then trap '' TERM; for i in $(seq 1000); do echo $i >> beats; sleep 0.1; done; fi
before=$(cat beats); sleep 0.5
if [ "$before" = "$(cat beats)" ]; then echo alone; else echo overlap; fi > verdict'''
`)
	victim := c.start("victim", "-f", jobs, "--lease", "8s")
	t.Cleanup(victim.kill)
	c.must("run", "stubborn")
	eventually(t, "it runs", func() bool { return c.read("beats") != "" })
	c.start("heir", "-f", jobs)
	victim.signal(syscall.SIGSTOP)
	eventually(t, "it is recovered", func() bool { return c.read("verdict") != "" })
	if runs := c.history("stubborn"); c.read("verdict") != "alone\n" || runs[1].Outcome != "interrupted" || runs[0].Node != "heir" {
		t.Errorf("%s: %+v", c.read("verdict"), runs)
	}
	victim.kill()
	c.nodes["heir"].stop()
	c.expectNothingLeft()
}

// A machine is lost with all that ran on it. Only its job and that one's lock
// wait, and they wait no longer once the machine is back to prove the run over.
func TestClusterLostMachine(t *testing.T) {
	c := newClusterBox(t)
	jobs := c.write("jobs.toml", gatedJob+`lock = "disk"
[[job]]
name = "sharer"
lock = "disk"
run = "true"
[[job]]
name = "free"
run = "true"
`)
	lost := c.start("a", "-f", jobs, "--workers", "1")
	c.runGated()
	lost.signal(syscall.SIGSTOP)
	for pid := range c.helpers() {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it is this test's supervisor
	}
	lost.kill()
	command, _ := strconv.Atoi(strings.TrimSpace(c.read("pid")))
	if err := syscall.Kill(command, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}

	c.env = []string{"XDG_STATE_HOME=" + c.path("elsewhere")}
	replacement := c.start("a", "-f", jobs, "--workers", "1")
	c.must("run", "sharer")
	c.must("run", "free", "--wait")
	replacement.stop()
	if gated, sharer := c.history("gated"), c.history("sharer"); gated[0].Outcome != "running" || len(sharer) > 0 {
		t.Errorf("while the machine is away: %+v and %+v", gated, sharer)
	}
	c.env = nil
	c.start("a", "-f", jobs)
	eventually(t, "the lock is free", func() bool { return len(c.history("sharer")) == 1 })
	if run := c.firstRun("gated"); run.Outcome != "interrupted" {
		t.Errorf("got %+v", run)
	}
}

func TestClusterWaitDeliversEveryByte(t *testing.T) {
	c := newClusterBox(t)
	const command = "seq 1 3000000"
	want, err := exec.Command("sh", "-c", command).Output()
	if err != nil {
		t.Fatal(err)
	}
	jobs := c.write("jobs.toml", fmt.Sprintf("[[job]]\nname = 'flood'\nqueue = 'far'\nrun = %q\n", command))
	c.start("leader", "-f", jobs)
	c.start("far", "-f", jobs, "--queue", "far")
	// follow reads nothing until the run is over, and meanwhile has been called.
	follow := func(meanwhile func()) (whole bool, code int) {
		runs := len(c.history("flood"))
		wait := c.command("run", "flood", "--wait")
		output, err := wait.StdoutPipe()
		if err != nil || wait.Start() != nil {
			t.Fatal("cannot start run --wait", err)
		}
		if meanwhile != nil {
			eventually(t, "the run is over", func() bool {
				all := c.history("flood")
				return len(all) > runs && all[0].Outcome == "ok"
			})
			meanwhile()
		}
		got, _ := io.ReadAll(output) // the comparison tells
		_ = wait.Wait()              // and the code
		return bytes.Equal(got, want), wait.ProcessState.ExitCode()
	}
	for name, meanwhile := range map[string]func(){"fast": nil, "slow": func() {}, "restarted": func() { c.must("restart", "--all") }} {
		began := time.Now()
		if whole, code := follow(meanwhile); !whole || code != 0 {
			t.Errorf("%s: all of the output: %t, and exit %d", name, whole, code)
		}
		t.Logf("%s: %v", name, time.Since(began))
	}
	if whole, code := follow(c.nodes["far"].stop); whole || code == 0 {
		t.Errorf("with its node gone, all of the output: %t, and exit %d", whole, code)
	}
}

// Nodes are killed and restarted at random among commands that keep their own ledger.
func TestClusterChaos(t *testing.T) {
	c := newClusterBox(t)
	var text strings.Builder
	for i := range failoverJobs {
		fmt.Fprintf(&text, `[[job]]
name = "job%d"
every = %q
run = '''echo start $BELFRY_RUN_ID $BELFRY_SCHEDULED_TIME/$BELFRY_ATTEMPT >> job%[1]d; echo $BELFRY_RUN_ID
sleep 0.%[1]d5; echo end $BELFRY_RUN_ID >> job%[1]d; exit $((BELFRY_RUN_ID %% 3))'''
`, i, failoverPeriod)
	}
	jobs := c.write("jobs.toml", text.String())
	names := []string{"a", "b"}
	for _, name := range names {
		c.start(name, "-f", jobs)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range *clusterFaults {
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		name := names[random.IntN(len(names))]
		if random.IntN(3) == 0 {
			c.must("restart", name)
			continue
		}
		c.nodes[name].kill()
		time.Sleep(time.Duration(random.IntN(2)*random.IntN(600)) * time.Millisecond) // often too short for a stand-in
		c.start(name, "-f", jobs)
	}
	c.awaitFiring("the last fault")
	for _, node := range c.nodes {
		node.stop()
	}
	for i := range failoverJobs {
		name := fmt.Sprint("job", i)
		runs, trace := c.history(name), c.read(name)
		checkTrace(t, name, trace, runs)
		checkSlots(t, runs, "DEFAULT/"+name, failoverPeriod)
		for _, run := range runs {
			started := strings.Contains(trace, fmt.Sprintf("start %d ", run.ID))
			if started && (run.ExitCode == nil || int64(*run.ExitCode) != run.ID%3) {
				t.Errorf("history lacks a command's exit code: %+v", run)
			}
		}
	}
	c.expectNothingLeft()
}
