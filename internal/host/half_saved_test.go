package host

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const (
	wholeEntry = "0 1 * * * rm -rf /x/data/tmp\n"
	halfEntry  = "0 1 * * * rm -rf /x/data"
)

// wantRm checks the command of the entry in the crontab "tab".
func (b *bench) wantRm(want string) {
	b.Helper()
	detail, err := b.host.Detail(b.Context(), "tab/rm")
	b.check(err)
	if got := detail.Job.Command.Line; got != want {
		b.Fatalf("it runs %q, want %q", got, want)
	}
}

func TestLineThatIsCutShortIsNotLoaded(t *testing.T) {
	watching(t, map[string]string{"tab": wholeEntry}, func(b *bench) {
		b.save("tab", halfEntry)
		b.settle()
		b.host.Reload()
		b.settle()
		b.wantRm("rm -rf /x/data/tmp")
		b.wantNotice("tab:1", "cut short", "add a line end", "last good schedule")

		b.save("tab", halfEntry+"\n")
		b.settle()
		b.wantRm("rm -rf /x/data")
		b.wantNotice()
	})
}

func TestCutIsSeenAcrossRestarts(t *testing.T) {
	b := newBench(t)
	b.save("tab", wholeEntry)
	b.start("tab")
	b.stop()
	b.save("tab", halfEntry)
	for _, names := range [][]string{nil, {"tab"}} {
		b.start(names...)
		b.wantRm("rm -rf /x/data/tmp")
		b.wantNotice("tab:1", "cut short")
	}
}

func TestJobsThatComeBackWithinAnHourWereNeverGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		whole := jobs("first", "paused", "phased") + "[[job]]\nname = 'spent'\nrun = 'true'\nevery = '1m'\ntimes = 1\n"
		b.save("a.toml", whole)
		b.start("a.toml")
		b.pause("paused")
		b.check(b.host.SkipNext(t.Context(), "spent"))
		due := b.row("phased").Next

		b.save("a.toml", jobs("first"))
		b.start()
		b.wantJobs("first")
		time.Sleep(50 * time.Minute)
		b.start()
		b.save("a.toml", whole)
		b.start()
		if got := b.row("phased").Next; !got.Equal(due) {
			t.Errorf("the next fire moved from %s to %s", due, got)
		}
		for key, want := range map[job.Key]trigger.State{"paused": trigger.Paused, "spent": trigger.Complete} {
			if got := b.row(key).State; got != want {
				t.Errorf("%s is %s, want %s", key, got, want)
			}
		}
	})
}

func TestCrontabEntriesComeBackUnderTheirNames(t *testing.T) {
	// Each of these edits leaves a name that the final text alone would not give.
	const first = "0 0 * * * sync\n"
	versions := []string{
		first + "0 1 * * * curl a\n",
		first + "0 1 * * * curl a\n0 2 * * * curl b\n",
		first + "0 1 * * * curl a\n0 3 * * * curl b\n",
	}
	b := newBench(t)
	for _, text := range versions {
		b.save("tab", text)
		b.start("tab")
	}
	keys := map[int]job.Key{}
	for _, row := range b.snapshot().Rows.Items {
		keys[row.Source.Line] = row.Job
		b.pause(row.Job)
	}
	for _, text := range []string{first, first, versions[0], versions[2]} {
		b.save("tab", text)
		b.start()
		rows := b.snapshot().Rows.Items
		if len(rows) != strings.Count(text, "\n") {
			t.Fatalf("%q gave %d rows", text, len(rows))
		}
		for _, row := range rows {
			if want := keys[row.Source.Line]; row.Job != want || row.State != trigger.Paused {
				t.Errorf("%s came back as %s, %s", want, row.Job, row.State)
			}
		}
	}
}
