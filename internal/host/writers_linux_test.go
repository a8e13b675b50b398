package host

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// stall saves text as a writer would that has not finished, and leaves the file open.
func (b *bench) stall(name, text string) *os.File {
	b.Helper()
	f, err := os.Create(b.path(name))
	b.check(err)
	b.Cleanup(func() { f.Close() })
	b.save(name, text)
	return f
}

func TestFileThatIsOpenForWritingIsNotReloaded(t *testing.T) {
	xml := func(name string) string {
		return "<job-scheduling-data><schedule><job><name>" + name + "</name><job-class>X</job-class></job></schedule></job-scheduling-data>\n"
	}
	for name, c := range map[string]struct{ before, after, jobsBefore, jobsAfter string }{
		"a.toml": {jobs("a", "b"), jobs("a"), "a b", "a"},
		"tab":    {"@daily a\n@daily b\n", "@daily a\n", "tab/a tab/b", "tab/a"},
		"a.xml":  {xml("a"), xml("b"), "a", "b"},
	} {
		t.Run(name, func(t *testing.T) {
			watching(t, map[string]string{name: c.before}, func(b *bench) {
				writer := b.stall(name, c.after)
				b.settle()
				b.host.Reload()
				b.settle()
				b.wantJobs(c.jobsBefore)
				b.wantNotice(name, fmt.Sprint("process ", os.Getpid()), "open for writing", "last good schedule")

				b.check(writer.Close())
				b.settle()
				b.wantJobs(c.jobsAfter)
				b.wantNotice()
			})
		})
	}
}

func TestIncludeThatIsOpenForWritingIsNotReloaded(t *testing.T) {
	watching(t, map[string]string{"a.toml": juneJob, "off.ics": holiday("20000601")}, func(b *bench) {
		writer := b.stall("off.ics", holiday("20000101"))
		b.settle()
		b.wantNotice("off.ics", "open for writing")
		if got := b.row("a").Next.Year(); got != 2001 {
			b.Errorf("it next fires in %d", got)
		}
		b.check(writer.Close())
		b.settle()
		if got := b.row("a").Next.Year(); got != 2000 {
			b.Errorf("once the file is closed, it next fires in %d", got)
		}
	})
}

func TestStartLoadsNoFileThatIsOpenForWriting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		writer := b.stall("tab", halfEntry)
		b.wantError(b.open(b.config("tab")), "tab: ", "open for writing")

		time.AfterFunc(startTimeout/2, func() {
			if _, err := writer.WriteString(wholeEntry); err != nil {
				t.Error(err)
			}
			writer.Close()
		})
		b.start("tab")
		b.wantRm("rm -rf /x/data/tmp")

		b.stall("tab", halfEntry+"\n")
		b.start()
		b.wantRm("rm -rf /x/data/tmp")
		b.wantNotice("open for writing")

		b.save("tab", wholeEntry) // as an editor leaves it that keeps the file open
		b.start()
		b.wantNotice()
	})
}

func TestReaderIsNoWriter(t *testing.T) {
	b := newBench(t)
	b.save("tab", wholeEntry)
	reader, err := os.Open(b.path("tab"))
	b.check(err)
	defer reader.Close()
	if writer := newWriterSearch(nil).of(b.path("tab")) + writerAmong(descriptorsByTarget()[b.path("tab")]); writer != "" {
		t.Errorf("found %s", writer)
	}
}

// The log is all that a scheduler has when root writes to a file of root's.
func TestWriteLogFollowsAWriterToItsClose(t *testing.T) {
	b := newBench(t)
	b.save("tab", wholeEntry)
	b.check(os.Symlink("tab", b.path("link")))
	log := openWriteLog()
	defer log.close()
	log.add([]string{b.path("link")})
	var writer *os.File
	write := func() (err error) {
		if writer, err = os.Create(b.path("tab")); err == nil {
			_, err = writer.WriteString(halfEntry)
		}
		return err
	}
	steps := map[string]func() error{
		"write":   write,
		"read":    func() error { _, err := os.ReadFile(b.path("tab")); return err },
		"close":   func() error { return writer.Close() },
		"touch":   func() error { return os.Chtimes(b.path("tab"), time.Time{}, time.Now()) },
		"remove":  func() error { return os.Remove(b.path("tab")) },
		"replace": func() error { b.save("new", wholeEntry); return os.Rename(b.path("new"), b.path("tab")) },
	}
	// A star marks the steps after which the file is being written.
	for i, step := range strings.Fields("read touch write* read* close remove write* replace close") {
		name, want := strings.CutSuffix(step, "*")
		b.check(steps[name]())
		if got := log.isBeingWritten(b.path("tab")); got != want {
			t.Errorf("step %d, %s: got %t", i, name, got)
		}
	}
}
