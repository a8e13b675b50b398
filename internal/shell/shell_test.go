//go:build unix

package shell

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

func TestRun(t *testing.T) {
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	writeScript(t, filepath.Join(home, "tool"), `echo "tool $*"`)
	const never = -1
	for name, c := range map[string]struct {
		command     job.Command
		output, err string
		code        int
	}{
		"both streams in order": {job.Command{Line: "echo a; echo b >&2; echo c >/dev/stderr; echo d"}, "a\nb\nc\nd\n", "", 0},
		"exit code":             {job.Command{Line: "echo no; exit 3"}, "no\n", "exit 3", 3},
		"signal":                {job.Command{Line: "kill -9 $$"}, "", "signal 9 (killed)", 137},
		"arguments stay text":   {job.Command{Args: []string{"echo", "$HOME; `id`"}}, "$HOME; `id`\n", "", 0},
		"stdin":                 {job.Command{Line: "sort", Stdin: "pear\nfig\n"}, "fig\npear\n", "", 0},
		"no stdin":              {job.Command{Line: "cat"}, "", "", 0},
		"unread stdin":          {job.Command{Line: "true", Stdin: strings.Repeat("x", 1<<20)}, "", "", 0},
		"home":                  {job.Command{Line: "pwd", Dir: "~"}, home + "\n", "", 0},
		"own HOME":              {job.Command{Line: "pwd", Dir: "~", Env: map[string]string{"HOME": "/"}}, "/\n", "", 0},
		"own PATH":              {job.Command{Args: []string{"tool", "x"}, Env: map[string]string{"PATH": home}}, "tool x\n", "", 0},
		"relative program":      {job.Command{Args: []string{"./tool"}, Dir: home}, "tool \n", "", 0},
		"own shell":             {job.Command{Line: "line", Shell: home + "/tool"}, "tool -c line\n", "", 0},
		"own user":              {job.Command{Line: "true", User: ownAccount().name}, "", "", 0},
		"missing program":       {job.Command{Args: []string{"tool"}}, "", "cannot start tool: not found in PATH", never},
		"missing path":          {job.Command{Args: []string{"/no/tool"}}, "", "cannot start /no/tool: no such file or directory", never},
		"missing folder":        {job.Command{Line: "true", Dir: "/no/dir"}, "", "cannot enter /no/dir: no such file or directory", never},
		"missing user":          {job.Command{Line: "echo ran", User: "no-one"}, "", "cannot run as no-one: user: unknown user no-one", never},
		"bad variable": {
			job.Command{Line: "true", Env: map[string]string{"A=secret": ""}},
			"", `variable "A": a name cannot be empty or hold =, nor a value a NUL`, never,
		},
	} {
		t.Run(name, func(t *testing.T) {
			rec, err := run(t, c.command)
			message, code := "", never
			if err != nil {
				message = err.Error()
			}
			if rec.exit != nil {
				code = rec.exit.Code
			}
			if rec.text() != c.output || message != c.err || code != c.code {
				t.Errorf("got %q, error %q, code %d; want %q, %q, %d", rec.text(), message, code, c.output, c.err, c.code)
			}
		})
	}
}

func environmentOf(t *testing.T, c job.Command, data job.Data) map[string]string {
	t.Helper()
	c.Args = []string{"env"}
	x, rec := execution(c)
	x.Data = data
	if err := newRunner("postgres://u:hunter2@db").Run(t.Context(), x); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(rec.text(), "hunter2") {
		t.Error("the state's password reached the command")
	}
	env := map[string]string{}
	for line := range strings.Lines(rec.text()) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		env[name] = value
	}
	return env
}

func TestEnvironment(t *testing.T) {
	t.Setenv("BELFRY_STATE", "postgres://u:hunter2@db")
	t.Setenv("INHERITED", "yes")
	t.Setenv("BELFRY_FLOW", "inherited")
	t.Setenv("BELFRY_ATTEMPT", "inherited")
	env := environmentOf(t,
		job.Command{Env: map[string]string{"OWN": "env", "BOTH": "env", "BELFRY_RUN_ID": "env"}},
		job.Data{"BOTH": "data", "text": "$(id) `id`", "BELFRY_JOB": "data", "BELFRY_STATE": "data"})
	for name, want := range map[string]string{
		"INHERITED": "yes", "OWN": "env", "BOTH": "data", "text": "$(id) `id`", "BELFRY_STATE": "",
		"BELFRY_JOB": "nightly/backup", "BELFRY_TRIGGER": "DEFAULT/daily", "BELFRY_RUN_ID": "7",
		"BELFRY_ATTEMPT": "2", "BELFRY_FLOW": "", "BELFRY_SCHEDULED_TIME": "2027-03-01T02:30:00Z",
	} {
		if env[name] != want {
			t.Errorf("%s=%q, want %q", name, env[name], want)
		}
	}
}

func TestCleanEnvironmentIsCrons(t *testing.T) {
	t.Setenv("LANG", "de_DE.UTF-8")
	env := environmentOf(t, job.Command{CleanEnv: true, Env: map[string]string{"EMPTY": ""}}, nil)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return strings.HasPrefix(name, "BELFRY_") || strings.HasPrefix(name, "LC_") || name == "LANGUAGE"
	})
	me := ownAccount()
	want := map[string]string{"LANG": "de_DE.UTF-8", "SHELL": "/bin/sh", "PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "HOME": me.home, "LOGNAME": me.name, "USER": me.name, "EMPTY": ""}
	if !maps.Equal(env, want) {
		t.Errorf("got %v, want %v", env, want)
	}
}

func TestAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		rec, err := run(t, job.Command{Line: "echo ran", User: "root"})
		if err == nil || !strings.Contains(err.Error(), "not as root") || rec.text() != "" {
			t.Fatalf("got %q, %v; want a refusal", rec.text(), err)
		}
		return
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		t.Skip("this system has no user nobody")
	}
	ids, _ := exec.Command("sh", "-c", "id -u nobody; id -G nobody").Output()
	rec := mustRun(t, job.Command{Line: `id -u; id -G; echo $LOGNAME $HOME >/dev/stderr`, User: "nobody", Dir: "/"})
	if want := string(ids) + "nobody " + nobody.HomeDir + "\n"; rec.text() != want {
		t.Errorf("got %q, want %q", rec.text(), want)
	}
}

func TestBackgroundProcessNeitherHoldsTheRunNorSuffers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rec := mustRun(t, job.Command{
		Dir:  dir,
		Line: `(` + untilReleased + `; head -c 3000000 /dev/zero && echo unharmed >result) & echo ok`,
	})
	release(t, dir)
	awaitFile(t, dir, "result")
	if rec.text() != "ok\n" {
		t.Errorf("output is %.40q", rec.text())
	}
}

func TestNoisyBackgroundProcessDoesNotHoldTheRun(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, job.Command{Dir: dir, Line: `yes & echo $! >yes`})
	awaitProcess(t, dir, "yes")
}

func TestOutputIsLive(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	x, rec := execution(job.Command{Dir: dir, Line: "echo a; sleep 0.3; echo b; " + untilReleased + "; echo c; sleep 1 &"})
	done := make(chan error)
	go func() { done <- newRunner("state").Run(t.Context(), x) }()
	eventually(t, "both lines show", func() bool { return rec.text() == "a\nb\n" })
	release(t, dir)
	if err := <-done; err != nil || rec.text() != "a\nb\nc\n" {
		t.Errorf("got %q, %v", rec.text(), err)
	}
}

func TestLargeOutputKeepsHeadAndTail(t *testing.T) {
	const size = 200_000_000
	rec := mustRun(t, job.Command{Line: "echo head; head -c 200000000 /dev/zero; echo tail"})
	out := rec.output
	if out.Total != size+10 || !bytes.HasPrefix(out.Head, []byte("head\n\x00")) || !bytes.HasSuffix(out.Tail, []byte("\x00tail\n")) {
		t.Errorf("kept %.8q … of %d bytes", out.Head, out.Total)
	}
}

func TestCancelStopsEverything(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		line     string
		needs    string
		stubborn bool
	}{
		"child":              {line: `sleep 300 & echo $! >child; wait`},
		"stopped child":      {line: `sleep 300 & kill -STOP $!; echo $! >child; wait`},
		"exit 0 on TERM":     {line: `trap 'exit 0' TERM; sh -c 'echo $$ >child; exec sleep 300' & wait`},
		"another group":      {line: `timeout 300 sh -c 'echo $$ >child; exec sleep 300'; true`, needs: "timeout"},
		"child ignores TERM": {line: `sh -c 'trap "" TERM; echo $$ >child; exec sleep 300' & wait`, stubborn: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(c.needs); c.needs != "" && err != nil {
				t.Skip(err)
			}
			dir, cause := t.TempDir(), errors.New("time is up")
			ctx, cancel := context.WithCancelCause(t.Context())
			x, rec := execution(job.Command{Dir: dir, Line: c.line})
			done := make(chan error)
			go func() { done <- newRunner("state").Run(ctx, x) }()
			child, asked := awaitProcess(t, dir, "child"), time.Now()
			cancel(cause)
			if err := <-done; !errors.Is(err, cause) || rec.exit == nil {
				t.Errorf("got %v, exit %v", err, rec.exit)
			}
			if lives(child) {
				t.Error("Run returned while a child lives")
			}
			if forced := time.Since(asked) >= killDelay; forced != c.stubborn {
				t.Errorf("stopped after %v", time.Since(asked))
			}
		})
	}
}

func TestCancelledRunStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	x, rec := execution(job.Command{Line: "true"})
	if err := newRunner("state").Run(ctx, x); !errors.Is(err, context.Canceled) || rec.exit != nil {
		t.Errorf("got %v, exit %+v", err, rec.exit)
	}
}

func TestALastingCommandsProcessIsRecorded(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	x, rec := execution(job.Command{Line: "echo $$; exec sleep 60"})
	announced := make(chan string, 1)
	rec.spawned = func(process string) {
		announced <- process
		cancel()
	}
	err := newRunner("state").Run(ctx, x)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	id, _ := parseIdentity(<-announced)
	if printed := strings.TrimSpace(rec.text()); printed != "" && printed != strconv.Itoa(id.pid) || id.boot != BootID() {
		t.Errorf("process %s is recorded as %+v", printed, id)
	}
}

func TestPeakMemoryIsTheCommands(t *testing.T) {
	const mib = 1 << 20
	ballast := slices.Repeat([]byte{1}, 64*mib)
	defer runtime.KeepAlive(ballast)
	for _, c := range []struct {
		line        string
		least, most int64
	}{
		{"true", 0, 16 * mib},
		{"dd if=/dev/zero bs=33554432 count=1 | sleep 1", 32 * mib, 48 * mib}, // below ours, and held
		{"dd if=/dev/zero of=/dev/null bs=629145600 count=1", 600 * mib, 616 * mib},
	} {
		exit := mustRun(t, job.Command{Line: c.line}).exit
		if exit.PeakMemory < c.least || exit.PeakMemory > c.most || c.least > 0 && exit.CPU <= 0 {
			t.Errorf("%s: peak %d MiB, CPU %v", c.line, exit.PeakMemory/mib, exit.CPU)
		}
	}
}

func TestRunsLeaveNothingBehind(t *testing.T) {
	held := func() int {
		files, _ := os.ReadDir("/dev/fd")
		table, err := exec.Command("ps", "-A", "-o", "ppid=").Output()
		if err != nil {
			t.Skip(err)
		}
		children := slices.DeleteFunc(strings.Fields(string(table)), func(parent string) bool { return parent != strconv.Itoa(os.Getpid()) })
		return len(files) + len(children)
	}
	mustRun(t, job.Command{Line: "true"})
	before := held()
	for _, c := range []job.Command{{Line: "sleep 0.1"}, {Line: "sleep 0.2 &"}, {Line: "cat", Stdin: "x"}, {Args: []string{"/no/tool"}, Stdin: "x"}} {
		_, _ = run(t, c)
	}
	eventually(t, "descriptors and children are gone", func() bool { return held() <= before })
}

func BenchmarkStart(b *testing.B) {
	for name, start := range map[string]func() error{
		"bare": func() error { return exec.Command("/bin/sh", "-c", "true").Run() },
		"job": func() error {
			x, _ := execution(job.Command{Line: "true"})
			return newRunner("state").Run(b.Context(), x)
		},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if err := start(); err != nil {
						b.Error(err)
					}
				}
			})
		})
	}
}
