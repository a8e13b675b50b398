package host

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func (b *bench) wantError(err error, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			b.Errorf("the error %v lacks %q", err, part)
		}
	}
}

func TestStateRemembersItsFilesUntilAStartNamesOthers(t *testing.T) {
	b := newBench(t)
	b.save("a.toml", jobs("a"))
	b.save("b.toml", jobs("b1", "b2"))
	b.start("a.toml", "b.toml")
	b.check(b.host.Apply(t.Context(), byHand("mine")))

	b.stop()
	b.save("a.toml", jobs("a", "edited"))
	b.start()
	b.wantJobs("a b1 b2 edited mine")

	b.start("a.toml")
	b.wantJobs("a edited mine")
	if got, want := b.host.LeftOut(), b.path("b.toml")+" was left out: 2 jobs stopped"; !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}

	b.start()
	b.wantJobs("a edited mine")

	none := b.config()
	none.Files = []FileSpec{}
	b.check(b.open(none))
	b.start()
	b.wantJobs("mine")
}

func TestStateRemembersHowToReadAFile(t *testing.T) {
	b := newBench(t)
	b.save("table", "0 1 * * * root /bin/true\n")
	config := b.config("table")
	config.Files[0].Options.System = true
	b.check(b.open(config))
	b.start()
	b.wantNotice()
	detail, err := b.host.Detail(t.Context(), b.snapshot().Rows.Items[0].Trigger)
	if err != nil || detail.Job.Command.User != "root" {
		t.Errorf("got %+v, %v", detail.Job.Command, err)
	}
}

func TestLastGoodScheduleOutlastsARestart(t *testing.T) {
	b := newBench(t)
	b.save("a.toml", "workers = 3\n"+jobs("a"))
	b.save("b.toml", jobs("b"))
	b.start("a.toml", "b.toml")
	for name, spoil := range map[string]func(){
		"invalid": func() { b.save("a.toml", "[[job") },
		"empty":   func() { b.save("a.toml", "") },
		"gone":    func() { b.check(os.Remove(b.path("a.toml"))) },
	} {
		for _, names := range [][]string{nil, {"a.toml", "b.toml"}} {
			b.stop()
			b.save("a.toml", "")
			spoil()
			b.save("b.toml", jobs(name))
			b.start(names...)
			b.wantJobs("a " + name)
			b.wantNotice("a.toml")
			if got := b.snapshot().Status.Workers; got != 3 {
				t.Errorf("%s: %d workers", name, got)
			}
		}
	}
}

func TestFileThatIsBadAtItsFirstLoadIsRefusedAndChangesNothing(t *testing.T) {
	b := newBench(t)
	b.save("good.toml", jobs("good"))
	b.save("twin.toml", jobs("twin", "good"))
	b.save("bad.toml", "[[job]]\nname = 'x'\nrun = 'true'\nevry = '1h'\ntimeout = 5\n")
	refusals := func() {
		b.wantError(b.open(b.config("bad.toml", "absent.toml")), "bad.toml:4", "bad.toml:5", "absent.toml: no such file")
		b.wantError(b.open(b.config("good.toml", "twin.toml")), "good.toml:1", "twin.toml:5")
	}
	refusals()
	if _, err := os.Stat(string(b.state)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a state was created: %v", err)
	}

	b.start("good.toml")
	refusals()
	b.start()
	b.wantJobs("good")
	b.wantNotice()
}

func TestRenamedFileKeepsItsJobsPauses(t *testing.T) {
	b := newBench(t)
	b.save("old.toml", jobs("a"))
	b.start("old.toml")
	b.pause("a")
	b.check(os.Rename(b.path("old.toml"), b.path("new.toml")))
	b.start("new.toml")
	if got := b.row("a").State; got != trigger.Paused {
		t.Errorf("it is %s", got)
	}
	if got := b.host.LeftOut(); len(got) > 0 {
		t.Errorf("no job stopped, yet: %q", got)
	}
}

func TestPastSlotsAreNotOwedAndASpentTriggerStaysUntilEdited(t *testing.T) {
	b := newBench(t)
	file := func(at string) string {
		return "[[job]]\nname = 'once'\nrun = 'true'\nat = '" + at + "'\n" +
			"[[job]]\nname = 'old'\nrun = 'true'\nevery = '1000d'\nstart = '2001-01-01'\nmisfire = 'catch-up'\n"
	}
	b.save("a.toml", file("2001-01-01 09:00"))
	for range 2 {
		b.start("a.toml")
		if owed, err := b.host.Owed(t.Context(), job.Target{All: true}); err != nil || owed.Fires > 0 {
			t.Errorf("owed %+v, %v", owed, err)
		}
		if got := b.row("once").State; got != trigger.Complete {
			t.Errorf("the past trigger is %s", got)
		}
	}
	b.save("a.toml", file("2099-01-01 09:00"))
	b.start()
	if row := b.row("once"); row.State != trigger.Waiting || row.Next.Before(time.Now()) {
		t.Errorf("after the edit it is %s, for %s", row.State, row.Next)
	}
}

func TestWorkersFlagBeatsFileBeatsDefault(t *testing.T) {
	for _, c := range []struct {
		name, text string
		flag       *int
		want       int
	}{
		{"a.toml", jobs("a"), nil, 10},
		{"a.toml", "workers = 3\n" + jobs("a"), nil, 3},
		{"a.toml", "workers = 3\n" + jobs("a"), new(5), 5},
		{"a.toml", "workers = 3\n" + jobs("a"), new(0), core.Unlimited},
		{"crontab", "0 1 * * * true\n", nil, core.Unlimited},
		{"crontab", "0 1 * * * true\n", new(2), 2},
	} {
		b := newBench(t)
		b.state, b.workers = Memory, c.flag
		b.save(c.name, c.text)
		b.start(c.name)
		if got := b.snapshot().Status.Workers; got != c.want {
			t.Errorf("%q: %d workers, want %d", c.text, got, c.want)
		}
	}
}

func TestCrontabIsNewUntilItHasBeenStarted(t *testing.T) {
	b := newBench(t)
	b.save("crontab", "0 0 29 2 * true\n")
	b.save("a.toml", jobs("a"))
	for range 2 {
		b.start("crontab", "a.toml")
		if got := b.host.NewCrontabs(); !slices.Equal(got, []string{b.path("crontab")}) {
			t.Fatalf("got %q", got)
		}
	}
	b.check(b.host.Start(t.Context()))
	b.start()
	if got := b.host.NewCrontabs(); len(got) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestCrontabEntryEditedWhileStoppedKeepsItsPause(t *testing.T) {
	b := newBench(t)
	b.save("crontab", "0 1 * * * sync a\n0 2 * * * sync b\n")
	b.start("crontab")
	key := b.snapshot().Rows.Items[0].Job
	b.pause(key)
	line := b.row(key).Source.Line
	b.save("crontab", []string{"0 1 * * * sync -v a\n0 2 * * * sync b\n", "0 1 * * * sync a\n0 2 * * * sync -v b\n"}[line-1])
	b.start()
	if row := b.row(key); row.State != trigger.Paused || row.Source.Line != line {
		t.Errorf("it is %s, at line %d", row.State, row.Source.Line)
	}
}

func TestCrontabThatMovesKeepsItsKeys(t *testing.T) {
	b := newBench(t)
	b.check(os.Mkdir(b.path("new"), 0o700))
	for _, name := range []string{"crontab", "new/crontab"} {
		b.save(name, "0 3 * * * backup\n")
		b.start(name)
		b.wantJobs("crontab/backup")
	}
}

func TestWhatIsReadAheadIsUsedOnlyIfNothingElseCanHaveChangedIt(t *testing.T) {
	b := newBench(t)
	b.save("same.toml", jobs("same"))
	b.save("edited.toml", jobs("before"))
	b.save("borrows.toml", jobs("borrows")+"calendar = 'elsewhere'\n")
	specs := b.config("edited.toml", "same.toml", "borrows.toml").Files
	earlier := startReading(specs, false).await()
	b.save("edited.toml", jobs("after")+"[calendar.elsewhere]\nweekdays = 'sun'\n")

	reader := fileReader{earlier: earlier}
	for i, r := range reader.readAll(specs) {
		b.check(r.err)
		reused := r.content == earlier[specs[i].Path].content
		if got := r.content.Jobs[0].Key; reused != (got == "same") || got == "before" {
			t.Errorf("%s defines %s; read ahead: %v", specs[i].Path, got, reused)
		}
	}
}
