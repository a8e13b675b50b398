package jobfile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

var fixtures = []string{"everything.toml", "user.cron", "quartz.xml"}

func TestHowAFileIsSavedMakesNoDifference(t *testing.T) {
	for _, name := range fixtures {
		path, clean := "testdata/"+name, fixture(t, name)
		want := parse(t, path, clean, mapped)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(clean, "UTF-8", "UTF-16", 1))
		if err != nil {
			t.Fatal(err)
		}
		for how, text := range map[string]string{
			"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
			"BOM":             "\uFEFF" + clean,
			"UTF-16":          utf16,
			"no last newline": strings.TrimSuffix(clean, "\n"),
		} {
			t.Run(name+"/"+how, func(t *testing.T) { wantSame(t, parse(t, path, text, mapped), want) })
		}
	}
}

func TestFormatOfStandardInput(t *testing.T) {
	for text, want := range map[string]jobfile.Format{
		"\uFEFF\n<quartz/>": jobfile.QuartzXML,
		"@daily a < b":      jobfile.Crontab,
		jobHead:             jobfile.TOML,
	} {
		wantSame(t, parse(t, "-", text, jobfile.Options{}).Format, want)
	}
}

func TestEmptyFileIsNoError(t *testing.T) {
	for _, path := range []string{"a.TOML", "a.xml", "a"} {
		if f := parse(t, path, "\n", jobfile.Options{}); len(f.Jobs) != 0 {
			t.Errorf("%s defines %v", path, f.Jobs)
		}
	}
}

func TestLoadErrors(t *testing.T) {
	dir := t.TempDir()
	if _, err := jobfile.Read(filepath.Join(dir, "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an absent file gives %v", err)
	}
	_, err := jobfile.Read(dir)
	wantProblems(t, problemsOf(t, err), dir+": ")

	huge := filepath.Join(dir, "huge")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, jobfile.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	_, err = jobfile.Read(huge)
	wantProblems(t, problemsOf(t, err), "larger than 256 MiB")
}

func TestLimits(t *testing.T) {
	longest := "@daily a " + strings.Repeat("x", 128<<10-len("@daily a "))
	parse(t, "jobs", longest, jobfile.Options{})
	var variables strings.Builder
	for i := range 257 {
		fmt.Fprintf(&variables, "V%d=1\n", i)
	}
	for _, c := range []struct{ path, text, want string }{
		{"jobs", longest + "x", ":1: the line is longer than 128 KiB"},
		{"jobs", variables.String(), ":257: more than 256 variables"},
		{"jobs", "\x7fELF\x00\x00", "not text"},
		{"j.toml", "[[job]]\nname = 'a'\nrun = '" + longest + "x'", ":3: the command is longer than 128 KiB"},
		{"j.toml", "job = " + strings.Repeat("[", 100_000), ":1: nested more than 32"},
		{"j.toml", "job = " + strings.Repeat("[", 40) + strings.Repeat("]", 40), ":1: nested more than 32"},
		{"j.toml", "calendar" + strings.Repeat(".a", 100_000) + " = 1", ":1: nested more than 32"},
		{"q.xml", "<quartz>" + strings.Repeat("<job>", 100_000), ":1: nested more than 32"},
	} {
		wantProblems(t, refusal(t, c.path, c.text, jobfile.Options{})[:1], c.want)
	}
	for path, text := range map[string]string{"jobs": "", "j.toml": "", "q.xml": "<quartz>"} {
		problems := refusal(t, path, text+strings.Repeat("x y = <x/>\n[x\n", 5000), jobfile.Options{})
		wantProblems(t, problems[1000:], "stopped after 1000 errors")
	}
}

func TestMessagesHoldNoSecretsOrEscapes(t *testing.T) {
	for path, texts := range map[string][]string{
		"j.toml": {
			jobHead + "env = { A = hunter2 }",
			jobHead + `env = { A = "\hunter2" }`,
			jobHead + "env = { A = ['hunter2'] }",
			jobHead + "env = { 'A=hunter2' = '' }",
			jobHead + "env = 'A=hunter2'",
			jobHead + "notify = 'http://me:hunter2@'",
			jobHead + "notify = { url = 'ftp://me:hunter2@host' }",
			jobHead + `notify = { url = 'http://h', headers = { A = "hunter2\n" } }`,
			jobHead + "notify = { url = 'http://h', headers = { 'A: hunter2' = '' } }",
			jobHead + `"\u001b[2J" = 1`,
			"[[job]]\nname = 'a'\nhttp = 'http://me:hunter2@host:port'",
		},
		"jobs": {
			"export A=hunter2", "MY KEY=hunter2", `A="hunter2`, "2FA KEY=hunter2 a b c d", "A hunter2", "=hunter2",
			"0 1 * * A=hunter2 a", "0 1 * curl https://me:hunter2@host a", "@dailyA=hunter2 a\n?", "0 1 * * * -phunter2",
		},
		"q.xml": {schedule("<job><value>a&hunter2</value></job>")},
	} {
		for _, text := range texts {
			if got := refusal(t, path, text, jobfile.Options{}).Error(); strings.Contains(got, "hunter2") || strings.ContainsAny(got, "\x1b") || strings.Contains(got, "'h'") {
				t.Errorf("%q gives %q", text, got)
			}
		}
	}
}

func TestWarnsOfWhatWillNotFire(t *testing.T) {
	for text, want := range map[string][]string{
		"at = '2020-01-01 09:00'":                    {":4: trigger DEFAULT/a is already past"},
		"cron = '@daily'\nend = 2026-12-31":          {":4: …already past"},
		"cron = '0 9 * * sun'\ncalendar = 'weekend'": {`:4: …calendar "weekend" excludes all its times`},
		"cron = '0 9 * * mon'\ncalendar = 'weekend'": nil,
	} {
		f := parse(t, "j.toml", jobHead+text+"\n[calendar.weekend]\nweekdays = ['sat', 'sun']", jobfile.Options{Now: now})
		wantProblems(t, f.Warnings, want...)
	}
}

func TestConflicts(t *testing.T) {
	conflicts := func(a, b string) error {
		return jobfile.Conflicts([]*jobfile.File{parse(t, "a.toml", a, jobfile.Options{}), parse(t, "b.toml", b, jobfile.Options{})})
	}
	const sundays = "[calendar.closed]\nweekdays = 'sun'\n"
	if err := conflicts(jobHead+"every = '1h'\ncalendar = 'closed'", sundays); err != nil {
		t.Errorf("a calendar from another file: %v", err)
	}
	for _, c := range []struct{ a, b, want string }{
		{jobHead + "every = '1h'", "\n" + jobHead + "every = '2h'", `b.toml:2: job "DEFAULT/a" is already defined at a.toml:1`},
		{jobHead + "every = '1h'", "[[job]]\nname = 'b'\nrun = 'x'\ntrigger = { name = 'a', every = '1h' }", `b.toml:4: trigger "DEFAULT/a"…a.toml:4`},
		{sundays, sundays, `b.toml:1: calendar "closed" is already defined at a.toml:1`},
		{jobHead + "every = '1h'\ncalendar = 'close'", sundays, `a.toml:4: no file defines calendar "close"; did you mean "closed"?`},
		{"[calendar.a]\nbase = 'b'", "", `a.toml:1: …base "b" is not defined`},
		{"[calendar.a]\nbase = 'a'", "", `a.toml:1: …cycle`},
		{"[calendar.a]\nbase = 'closed'\nweekdays = 'mon-sat'", sundays, `a.toml:1: …excludes everything`},
	} {
		wantProblems(t, problemsOf(t, conflicts(c.a, c.b)), c.want)
	}
}

func TestWorkers(t *testing.T) {
	table := crontab(t, "@daily a")
	file := func(text string) *jobfile.File { return parse(t, "j.toml", text, jobfile.Options{}) }
	for i, c := range []struct {
		files []*jobfile.File
		n     int
		set   bool
	}{
		{[]*jobfile.File{file("")}, 0, false},
		{[]*jobfile.File{table, file("")}, 0, true},
		{[]*jobfile.File{table, file("workers = 3")}, 3, true},
		{[]*jobfile.File{file("workers = 8"), file("workers = 3")}, 8, true},
		{[]*jobfile.File{file("workers = 0"), file("workers = 3")}, 0, true},
	} {
		if n, set := jobfile.Workers(c.files); n != c.n || set != c.set {
			t.Errorf("case %d: got %d, %v; want %d, %v", i, n, set, c.n, c.set)
		}
	}
}
