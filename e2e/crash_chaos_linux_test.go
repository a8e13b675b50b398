package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
)

// chaosScript picks an exit code, an amount of output and a duration of up to $2
// tenths of a second from its run's ID, and notes them in the file "ledger". $1
// names what it must not share with another run.
const chaosScript = noteStart + `
mkdir $1.lock || echo $1 >>overlaps
id=$BELFRY_RUN_ID code=$((BELFRY_RUN_ID % 3)) lines=$((BELFRY_RUN_ID * 37 % 20000))
echo run $id
sleep $((id % $2 / 10)).$((id % $2 % 10))
seq $lines
rmdir $1.lock
echo $id $code $lines >>ledger
exit $code
`

var chaosLoad = []struct {
	name, args, keys string
	every            time.Duration
}{
	{"quick", "quick 1", "", 50 * time.Millisecond},
	{"skip", "skip 2", "misfire = 'skip'\nmisfire_threshold = '50ms'", 70 * time.Millisecond},
	{"long", "long 20", "", 100 * time.Millisecond},
	{"parallel", "$BELFRY_RUN_ID 7", "concurrent = true", 150 * time.Millisecond},
	{"retried", "retried 4", "retries = 1\nbackoff = '20ms'", 300 * time.Millisecond},
	{"left", "shared 5", "lock = 'shared'", 200 * time.Millisecond},
	{"right", "shared 5", "lock = 'shared'", 200 * time.Millisecond},
}

// chaos calls strike at random moments, and starts serve again whenever that has
// killed it. It checks what must hold whatever is killed, and returns history.
func chaos(t *testing.T, s *sandbox, strike func(*daemon, *rand.Rand)) []listedRun {
	t.Helper()
	s.write("work.sh", chaosScript)
	var file strings.Builder
	for _, j := range chaosLoad {
		fmt.Fprintf(&file, "[[job]]\nname = %q\nrun = %q\nevery = %q\n%s\n", j.name, "exec sh work.sh "+j.args, j.every, j.keys)
	}
	d := s.serve("-f", s.write("jobs.toml", file.String()))
	random := rand.New(rand.NewPCG(3, 4))
	for i := range killsWanted(t, 20) {
		if i%4 != 3 { // the others land while it starts up
			d.awaitLog("scheduler started")
		}
		time.Sleep(time.Duration(random.Int64N(int64(200 * time.Millisecond))))
		if !d.running() {
			t.Fatalf("serve exited by itself:\n%s", d.log())
		}
		strike(d, random)
		if !d.running() {
			d = s.startServe()
		}
	}
	d.awaitLog("scheduler started")
	calm := time.Now()
	for _, j := range chaosLoad {
		eventually(t, j.name+" is not stuck", func() bool {
			return slices.ContainsFunc(s.history(j.name, "-n", "20"), func(r listedRun) bool { return r.ExitCode != nil && r.Started.After(calm) })
		})
	}
	d.stop()
	s.wantNothingLeftBehind()

	history := s.history()
	checkStarts(t, s, history)
	for _, j := range chaosLoad {
		checkSlots(t, history, "DEFAULT/"+j.name, j.every)
	}
	if overlaps := s.read("overlaps"); overlaps != "" {
		t.Errorf("these overlapped:\n%s", overlaps)
	}
	return history
}

// numbers returns what seq prints.
func numbers(last int) string {
	var text []byte
	for n := range last {
		text = append(strconv.AppendInt(text, int64(n+1), 10), '\n')
	}
	return string(text)
}

// checkLedger requires each run that has an exit code to have the one, and the
// output, that it noted. It returns the other runs, but for missed fires.
func checkLedger(t *testing.T, s *sandbox, history []listedRun) (others []listedRun) {
	t.Helper()
	type entry struct{ code, lines int }
	ledger := map[int64]entry{}
	for line := range strings.Lines(s.read("ledger")) {
		var (
			id int64
			e  entry
		)
		if _, err := fmt.Sscan(line, &id, &e.code, &e.lines); err != nil {
			t.Fatal(err)
		}
		ledger[id] = e
	}
	journal, err := sqlite.Open(t.Context(), filepath.Join(s.state, "belfry.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer journal.Close()
	checked := 0
	for _, r := range history {
		if r.ExitCode == nil {
			others = append(others, r)
			continue
		}
		outputs, err := journal.Outputs(t.Context(), job.RunID(r.ID))
		if err != nil {
			t.Fatal(err)
		}
		output := outputs[job.RunID(r.ID)]
		e, noted := ledger[r.ID]
		text := string(output.Head) + string(output.Tail)
		if !noted || *r.ExitCode != e.code || (r.Outcome == "ok") != (e.code == 0) || text != fmt.Sprintf("run %d\n%s", r.ID, numbers(e.lines)) {
			t.Errorf("history has %+v with exit %d and %d bytes, and the ledger %+v", r, *r.ExitCode, len(text), e)
		}
		checked++
	}
	t.Logf("%d runs agree with the ledger", checked)
	return slices.DeleteFunc(others, func(r listedRun) bool { return r.Outcome == "missed" })
}

func TestChaosAmongSchedulersLosesNoResult(t *testing.T) {
	t.Parallel()
	s, outlived := newSandbox(t), 0
	history := chaos(t, s, func(d *daemon, _ *rand.Rand) {
		d.kill()
		outlived += s.countStarts() - strings.Count(s.read("ledger"), "\n")
	})
	t.Logf("a command outlived its scheduler %d times", outlived)
	if lost := checkLedger(t, s, history); len(lost) > 0 || outlived == 0 {
		t.Errorf("the kills met no command, or these have no result: %+v", lost)
	}
}

func TestChaosAmongSupervisorsStartsNothingTwice(t *testing.T) {
	t.Parallel()
	s := newSandbox(t)
	history := chaos(t, s, func(d *daemon, random *rand.Rand) {
		order := random.IntN(4) // the scheduler alone, first, last or not at all
		if order <= 1 {
			d.kill()
		}
		for _, pid := range s.supervisors() {
			if order > 0 && random.IntN(4) > 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL) // it may have exited
			}
		}
		if order == 2 {
			d.kill()
		}
	})
	lost := checkLedger(t, s, history)
	t.Logf("%d runs lost their supervisor", len(lost))
	if len(lost) == 0 {
		t.Error("the kills met no command")
	}
	for _, r := range lost {
		if r.Outcome != "interrupted" {
			t.Errorf("got %+v", r)
		}
	}
}
