package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	driver "modernc.org/sqlite"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/internal/journaltest"
	"github.com/belfry-scheduler/belfry/core/journal/internal/tables"
)

func backend(tb testing.TB) func(tables.Limits) (journal.Journal, error) {
	path := filepath.Join(tb.TempDir(), "a #1 100%.db")
	return func(limits tables.Limits) (journal.Journal, error) { return open(tb.Context(), path, limits) }
}

func TestJournal(t *testing.T)      { journaltest.Run(t, backend) }
func BenchmarkCommit(b *testing.B)  { journaltest.BenchmarkCommit(b, backend) }
func BenchmarkHistory(b *testing.B) { journaltest.BenchmarkHistory(b, backend) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newJournal(t *testing.T) (j *Journal, path string) {
	path = filepath.Join(t.TempDir(), "belfry.db")
	j, err := Open(t.Context(), path)
	check(t, err)
	t.Cleanup(func() { j.Close() })
	check(t, j.Commit(t.Context(), &journal.Batch{Records: []journal.Record{{Kind: "job", Key: "a", Value: []byte("1")}}}))
	return j, path
}

func TestRefusesAndLeavesAlone(t *testing.T) {
	execute := func(script string) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			db, err := sql.Open("sqlite", path)
			check(t, err)
			defer db.Close()
			_, err = db.Exec(script)
			check(t, err)
		}
	}
	rewrite := func(change func([]byte) []byte) func(*testing.T, string) {
		return func(t *testing.T, path string) {
			data, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, change(data), 0o600))
		}
	}
	for name, test := range map[string]struct {
		spoil func(*testing.T, string)
		want  string
	}{
		"newer":       {execute("PRAGMA user_version = 99"), "newer belfry"},
		"foreign":     {execute("PRAGMA application_id = 0; PRAGMA user_version = 0"), "another program"},
		"text":        {rewrite(func([]byte) []byte { return []byte("my shopping list\n") }), "restore a backup"},
		"truncated":   {rewrite(func(b []byte) []byte { return b[:len(b)/2] }), "restore a backup"},
		"overwritten": {rewrite(func(b []byte) []byte { clear(b[4096:8192]); return b }), "restore a backup"},
	} {
		t.Run(name, func(t *testing.T) {
			j, path := newJournal(t)
			check(t, j.Close())
			test.spoil(t, path)
			before, err := os.ReadFile(path)
			check(t, err)
			if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("got %v, want the path and %q", err, test.want)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestDamageInALongHistoryStopsTheWriting(t *testing.T) {
	for name, find := range map[string]func(*Journal) error{
		"by a reader": func(j *Journal) error { _, err := j.History(t.Context(), journal.Query{}); return err },
		"by the check": func(j *Journal) (err error) {
			for deadline := time.Now().Add(time.Minute); err == nil && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
				err = j.Commit(t.Context(), &journal.Batch{})
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			j, path := newJournal(t)
			long := job.Run{ID: 1, Job: "a", Outcome: job.OK, Started: time.Now(), Reason: strings.Repeat("x", fullCheckLimit)}
			check(t, j.Commit(t.Context(), &journal.Batch{Runs: []job.Run{long}}))
			check(t, j.Close())
			data, err := os.ReadFile(path)
			check(t, err)
			clear(data[fullCheckLimit/2:][:4096])
			check(t, os.WriteFile(path, data, 0o600))

			j, err = Open(t.Context(), path)
			check(t, err)
			defer j.Close()
			remove := &journal.Batch{Records: []journal.Record{{Kind: "job", Key: "a"}}}
			for _, err := range []error{find(j), j.Commit(t.Context(), remove)} {
				if !errors.Is(err, errDamaged) || !strings.Contains(err.Error(), path) {
					t.Errorf("got %v, want the path and the damage", err)
				}
			}
			if state, err := j.Load(t.Context()); err != nil || len(state.Records) != 1 {
				t.Errorf("the schedule is lost: %v", err)
			}
		})
	}
}

func TestDurableAndPrivate(t *testing.T) {
	j, path := newJournal(t)
	var mode string
	var synchronous int
	check(t, j.db.writer.QueryRow("SELECT * FROM pragma_journal_mode, pragma_synchronous").Scan(&mode, &synchronous))
	if mode != "wal" || synchronous != 2 {
		t.Errorf("journal_mode %s, synchronous %d", mode, synchronous)
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(path + suffix)
		check(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
}

func TestEmptyCommitNeedsNoConnection(t *testing.T) {
	j, _ := newJournal(t)
	busy, err := j.db.writer.Begin()
	check(t, err)
	check(t, j.Commit(t.Context(), &journal.Batch{}))
	check(t, busy.Rollback())
}

func TestTheCacheHoldsACommitAndDoesNotGrowWithHistory(t *testing.T) {
	const mebibyte = 1 << 20
	j, _ := newJournal(t)
	commit := func(id job.RunID, size int) {
		run := job.Run{ID: id, Job: "a", Outcome: job.Failed, Reason: strings.Repeat("x", size), Started: time.Now()}
		check(t, j.Commit(t.Context(), &journal.Batch{Runs: []job.Run{run}}))
	}
	for id := range job.RunID(8) {
		commit(id+1, mebibyte)
	}
	if used := writerStatus(t, j, driver.DBStatusCacheUsed); used > 3*mebibyte {
		t.Errorf("the cache has grown to %d bytes", used)
	}
	commit(9, 8*mebibyte)
	if spilled := writerStatus(t, j, driver.DBStatusCacheSpill); spilled > 0 {
		t.Errorf("%d pages were written before their commit", spilled)
	}
}

func writerStatus(t *testing.T, j *Journal, counter driver.DBStatusOp) (value int) {
	conn, err := j.db.writer.Conn(t.Context())
	check(t, err)
	defer conn.Close()
	check(t, conn.Raw(func(raw any) (err error) {
		value, _, err = raw.(driver.DBStatus).Status(counter, false)
		return err
	}))
	return value
}

func BenchmarkEmptyCommit(b *testing.B) {
	j, err := backend(b)(tables.DefaultLimits)
	if err != nil {
		b.Fatal(err)
	}
	defer j.Close()
	for b.Loop() {
		if err := j.Commit(b.Context(), &journal.Batch{}); err != nil {
			b.Fatal(err)
		}
	}
}

func TestCommitRecoversFromAFullDisk(t *testing.T) {
	j, _ := newJournal(t)
	_, err := j.db.writer.Exec("PRAGMA max_page_count = 20") // lasts as long as the connection
	check(t, err)
	b := &journal.Batch{
		Records: []journal.Record{{Kind: "job", Key: "a"}},
		Runs:    []job.Run{{ID: 1, Job: "a", Outcome: job.Running, Reason: strings.Repeat("x", 1<<20)}},
	}
	if err := j.Commit(t.Context(), b); err == nil {
		t.Fatal("a commit outgrew the disk")
	}
	if state, err := j.Load(t.Context()); err != nil || len(state.Records) != 1 || len(state.Runs) != 0 {
		t.Fatalf("the failed commit left a trace, or: %v", err)
	}
	check(t, j.Commit(t.Context(), b))
	if state, err := j.Load(t.Context()); err != nil || len(state.Records) != 0 || len(state.Runs) != 1 {
		t.Fatalf("the second commit is not all there, or: %v", err)
	}
}

func TestAReaderDoesNotHoldUpACommit(t *testing.T) {
	j, _ := newJournal(t)
	rows, err := j.db.reader.Query("SELECT key FROM records")
	check(t, err)
	defer rows.Close()
	check(t, j.Commit(t.Context(), &journal.Batch{Records: []journal.Record{{Kind: "job", Key: "a"}}}))
	if !rows.Next() {
		t.Errorf("the reader lost its snapshot: %v", rows.Err())
	}
}

func TestSizeLevelsOff(t *testing.T) {
	limits := tables.DefaultLimits
	limits.Runs = 200
	j, err := open(t.Context(), filepath.Join(t.TempDir(), "belfry.db"), limits)
	check(t, err)
	defer j.Close()
	var id job.RunID
	pagesAfter := func(rounds int) (pages int) {
		for range rounds {
			var b journal.Batch
			for i := range 1000 {
				id++
				b.Runs = append(b.Runs, job.Run{ID: id, Job: job.Key(fmt.Sprint(i % 5)), Outcome: job.OK, Started: time.Now()})
			}
			check(t, j.Commit(t.Context(), &b))
			for rows, deadline := 2000, time.Now().Add(time.Minute); rows > 1000 && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
				check(t, j.db.reader.QueryRow("SELECT count(*) FROM runs").Scan(&rows))
			}
		}
		check(t, j.db.reader.QueryRow("PRAGMA page_count").Scan(&pages))
		return pages
	}
	if early, late := pagesAfter(4), pagesAfter(8); late > early+early/4 {
		t.Errorf("it grew from %d pages to %d", early, late)
	}
}
