package e2e

import (
	"database/sql"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
)

// soakJobs reaches history's limits within ten minutes: on one job's runs by
// "tick", and on all output by "chatty". The flow's "report" fails now and then.
const soakJobs = `
[[job]]
name = "tick"
every = "20ms"
concurrent = true
run = "true"

[[job]]
name = "chatty"
every = "200ms"
run = "seq 100000"

[[job]]
name = "hangs"
every = "3s"
timeout = "1s"
retries = 1
backoff = "100ms"
run = "sleep 60 | cat"

[[job]]
name = "dump"
group = "night"
every = "1s"
lock = "disk"
run = "echo dumping"

[[job]]
name = "compress"
group = "night"
after = "dump"
lock = "disk"
run = "sleep 0.1"

[[job]]
name = "report"
group = "night"
after = "dump"
lock = "disk"
run = "exit $((BELFRY_RUN_ID % 4 == 0))"

[[job]]
name = "upload"
group = "night"
after = ["compress", "report"]
run = "echo uploading"
`

const (
	soakPeriods = 5
	// A restart would hide a leak of memory, so only the first periods have them.
	periodsWithRestarts = 2
)

// TestSoak runs each back end for as long as BELFRY_TEST_SOAK says, which is to be
// 20m or more, and requires all that it uses to level off.
func TestSoak(t *testing.T) {
	span, err := time.ParseDuration(os.Getenv("BELFRY_TEST_SOAK"))
	if err != nil {
		t.Skip("BELFRY_TEST_SOAK does not say for how long")
	}
	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		s := soak{sandbox: newSandbox(t), nodes: [][]string{nil}, restart: []string{"restart"}}
		s.stored = func() map[string]int64 {
			return map[string]int64{"database, MiB": sizeOfFiles(s.state+"/belfry.db*") >> 20}
		}
		s.run(t, span)
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		s := soak{sandbox: newClusterBox(t).sandbox, nodes: [][]string{{"--node", "a"}, {"--node", "b"}}, restart: []string{"restart", "--all"}}
		db, err := sql.Open("pgx", s.state)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		s.stored = func() map[string]int64 { return tableSizes(t, db) }
		s.run(t, span)
	})
}

// A soak is a busy state, and the people who work on it.
type soak struct {
	*sandbox
	nodes   [][]string // the arguments of each serve
	restart []string
	stored  func() map[string]int64 // sizes, by name

	receiver string
	daemons  []*daemon
}

func (s *soak) run(t *testing.T, span time.Duration) {
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s.receiver = receiver.URL
	s.editJobs(0)
	for i := range s.nodes {
		s.daemons = append(s.daemons, s.startNode(i))
	}
	samples := map[string]*[soakPeriods][]int64{}
	began := time.Now()
	for round := 1; time.Since(began) < span; round++ {
		period := min(int(time.Since(began)*soakPeriods/span), soakPeriods-1)
		if period < periodsWithRestarts {
			s.disturb(round)
		}
		s.editJobs(round)
		t.Run("round", func(t *testing.T) { // which closes its terminal
			scoped := *s.sandbox
			scoped.t = t
			operate(&scoped, round)
		})
		for name, value := range s.usage() {
			if samples[name] == nil {
				samples[name] = new([soakPeriods][]int64)
			}
			samples[name][period] = append(samples[name][period], value)
		}
	}
	t.Logf("%d runs", s.history("-n", "1")[0].ID)
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		s.checkLevel(name, samples[name])
	}
	for _, d := range s.daemons {
		d.stop()
	}
	eventually(t, "no process is left", func() bool { return len(s.processes()) == 0 })
}

func (s *soak) startNode(i int) *daemon {
	return s.serve(append([]string{"-f", "jobs.toml"}, s.nodes[i]...)...)
}

// editJobs replaces one job by another, whose name and lock have not been seen before.
func (s *soak) editJobs(round int) {
	fresh := fmt.Sprintf("[[job]]\nname = 'job%d'\nlock = 'lock%[1]d'\nevery = '500ms'\nrun = 'exit 1'\n", round)
	s.write("jobs.toml", fmt.Sprintf("notify = %q\n%s\n%s", s.receiver, soakJobs, fresh))
}

func (s *soak) disturb(round int) {
	switch round % 6 {
	case 0:
		s.must(s.restart...)
	case 3:
		i := round / 6 % len(s.daemons)
		s.daemons[i].kill()
		s.daemons[i] = s.startNode(i)
	}
}

// operate does what people do, with a console open. Every other console is killed.
func operate(s *sandbox, round int) {
	c := s.console()
	c.sees("night/dump")
	c.press("/dump\r")
	c.press("v")
	c.sees("upload")

	s.must("pause", "--group", "night")
	s.must("resume", "--group", "night")
	if got := s.must("run", "chatty", "--wait"); got != numbers(100000) {
		s.t.Errorf("run --wait printed %d bytes", len(got))
	}
	for _, failed := range objects[listedRun](s, "history", "night/report", "--failed", "-n", "1") {
		s.must("rerun", fmt.Sprint(failed.ID))
	}
	s.must("backfill", "night/dump", "--from", "3s", "--all", "--yes")
	time.Sleep(3 * time.Second)
	s.awaitJob(fmt.Sprint("DEFAULT/job", round))

	if round%2 == 0 {
		c.press("\x03")
	} else if err := c.cmd.Process.Kill(); err != nil {
		s.t.Fatal(err)
	}
	c.exit()
}

// processes returns all that have the sandbox's environment.
func (s *soak) processes() []int {
	return processesWhere(func(pid int) bool { return strings.Contains(procFile(pid, "environ"), "HOME="+s.dir+"\x00") })
}

// usage measures all of the state's processes together.
func (s *soak) usage() map[string]int64 {
	used := s.stored()
	used["spooled files"] = 0
	for _, pid := range s.processes() {
		used["processes"]++
		used["threads"] += int64(procNumber(pid, "Threads"))
		used["memory, KiB"] += int64(procNumber(pid, "RssAnon"))
		descriptors, _ := filepath.Glob(procPath(pid, "fd/*"))
		used["descriptors"] += int64(len(descriptors))
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor)
			if strings.HasSuffix(target, " (deleted)") {
				used["spooled files"]++
			}
		}
	}
	_ = filepath.WalkDir(s.dir, func(path string, _ os.DirEntry, _ error) error { // files come and go
		if !strings.HasSuffix(path, ".log") {
			used["files"]++
		}
		return nil
	})
	return used
}

func sizeOfFiles(pattern string) (size int64) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

func tableSizes(t *testing.T, db *sql.DB) map[string]int64 {
	rows, err := db.Query(`SELECT 'table ' || relname, pg_total_relation_size(relid) FROM pg_stat_user_tables
		UNION ALL SELECT 'database', pg_database_size(current_database())`)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	sizes := map[string]int64{}
	for rows.Next() {
		var name string
		var size int64
		if err := rows.Scan(&name, &size); err != nil {
			t.Fatal(err)
		}
		sizes[name+", MiB"] = size >> 20
	}
	if err := rows.Err(); err != nil {
		t.Fatal(err)
	}
	return sizes
}

// checkLevel requires the last period's level to be little above the one before. A
// level is the upper quartile, as some jobs are running in only half of the samples.
func (s *soak) checkLevel(name string, samples *[soakPeriods][]int64) {
	var levels [soakPeriods]int64
	for i, values := range samples {
		if len(values) == 0 {
			s.t.Fatal("the soak is too short")
		}
		levels[i] = slices.Sorted(slices.Values(values))[len(values)*3/4]
	}
	s.t.Logf("%-28s %8d", name, levels)
	before, last := levels[soakPeriods-2], levels[soakPeriods-1]
	if last > before+max(before/10, 5) {
		s.t.Errorf("%s: it still grows, from %d to %d", name, before, last)
	}
}
