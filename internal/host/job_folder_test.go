package host

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core/trigger"
)

// withFolder saves files in a folder named d.
func (b *bench) withFolder(files map[string]string) {
	b.Helper()
	b.check(os.MkdirAll(b.path("d"), 0o700))
	for name, text := range files {
		b.save("d/"+name, text)
	}
}

func watchingFolder(t *testing.T, files map[string]string, test func(*bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		b.state = Memory
		b.withFolder(files)
		b.start("d")
		b.host.Serve()
		test(b)
	})
}

func step(name, after string) string {
	return fmt.Sprintf("[[job]]\nname = %q\nrun = 'true'\nafter = %q\n", name, after)
}

func TestFolderIsFollowedAsFilesComeAndGo(t *testing.T) {
	watchingFolder(t, map[string]string{"a.toml": jobs("a"), "b.toml": jobs("b")}, func(b *bench) {
		b.pause("a")
		b.save("d/C.TOML", jobs("c"))
		b.check(os.Remove(b.path("d/b.toml")))
		b.check(os.Rename(b.path("d/a.toml"), b.path("d/z.toml")))
		for _, name := range []string{".a.toml", ".#a.toml", "#a.toml", "~$a.toml", "a.toml~", "a.toml.swp", "a.toml.dpkg-new", "README"} {
			b.save("d/"+name, jobs("ignored"))
		}
		b.check(os.Mkdir(b.path("d/sub.toml"), 0o700))
		b.settle()
		b.wantJobs("a c")
		b.wantNotice()
		if got := b.row("a").State; got != trigger.Paused {
			b.Errorf("the job of the renamed file is %s", got)
		}
	})
}

func TestFolderOfAConfigMapIsFollowed(t *testing.T) {
	watchingFolder(t, nil, func(b *bench) {
		deploy := func(version, name string) {
			b.check(os.Mkdir(b.path("d/"+version), 0o700))
			b.save("d/"+version+"/"+name+".toml", jobs(name))
			b.check(os.Symlink(version, b.path("d/..data_tmp")))
			b.check(os.Rename(b.path("d/..data_tmp"), b.path("d/..data")))
			b.check(os.Symlink("..data/"+name+".toml", b.path("d/"+name+".toml")))
		}
		b.wantNotice("holds no *.toml")
		deploy("..1", "a")
		b.settle()
		b.wantJobs("a")
		deploy("..2", "b")
		b.check(os.Remove(b.path("d/a.toml")))
		b.settle()
		b.wantJobs("b")
		b.wantNotice()
	})
}

func TestFileThatAnEditorMovesAsideIsNotRemoved(t *testing.T) {
	watchingFolder(t, map[string]string{"a.toml": jobs("a"), "b.toml": jobs("b")}, func(b *bench) {
		b.check(os.Rename(b.path("d/a.toml"), b.path("d/a.toml~")))
		time.Sleep(stillTime - pollInterval)
		b.wantJobs("a b")
	})
}

func TestFolderThatIsEmptyOrGoneCountsAsHalfSaved(t *testing.T) {
	watchingFolder(t, map[string]string{"a.toml": jobs("a"), "b.toml": jobs("b")}, func(b *bench) {
		b.check(os.RemoveAll(b.path("d")))
		b.settle()
		b.wantJobs("a b")
		b.wantNotice("no such folder", "half saved")

		b.withFolder(nil)
		b.settle()
		b.wantJobs("a b")
		b.wantNotice("holds no *.toml")

		b.save("d/b.toml", jobs("b"))
		b.settle()
		b.wantJobs("b")
		b.wantNotice()
	})
}

func TestNewFileWithErrorsStopsNoOther(t *testing.T) {
	for name, bad := range map[string]string{
		"invalid": "[[job", "twin": jobs("kept"), "by hand": jobs("mine"), "unknown job": step("x", "nobody"),
		"unknown calendar": jobs("x") + "calendar = 'none'\n",
	} {
		t.Run(name, func(t *testing.T) {
			watchingFolder(t, map[string]string{"z.toml": jobs("kept")}, func(b *bench) {
				b.check(b.host.Apply(b.Context(), byHand("mine")))
				b.withFolder(map[string]string{"a.toml": jobs("a") + step("a2", "c"), "b.toml": bad, "c.toml": jobs("c") + step("c2", "a")})
				b.settle()
				b.wantJobs("a a2 c c2 kept mine")
				b.wantNotice("b.toml:", "do not run")

				b.check(os.Remove(b.path("d/b.toml")))
				b.settle()
				b.wantNotice()
			})
		})
	}
}

func TestFileThatAnotherNeedsStaysUntilItIsNotNeeded(t *testing.T) {
	watchingFolder(t, map[string]string{"a.toml": jobs("a"), "b.toml": step("b", "a")}, func(b *bench) {
		b.check(os.Remove(b.path("d/a.toml")))
		b.save("d/b.toml", step("b", "a")+jobs("new"))
		b.settle()
		b.wantJobs("a b new")
		b.wantNotice("a.toml", "b.toml:4")

		b.save("d/b.toml", jobs("b"))
		b.settle()
		b.wantJobs("b")
		b.wantNotice()
	})
}

func TestStateRemembersAFolder(t *testing.T) {
	b := newBench(t)
	b.withFolder(map[string]string{"bad.toml": "[[job"})
	b.start("d")
	b.wantNotice("bad.toml:1")

	b.check(os.Remove(b.path("d/bad.toml")))
	b.withFolder(map[string]string{"a.toml": jobs("a"), "b.toml": jobs("b")})
	b.start()
	b.wantJobs("a b")

	b.check(os.Rename(b.path("d"), b.path("aside")))
	for _, names := range [][]string{nil, {"d"}} {
		b.start(names...)
		b.wantJobs("a b")
		b.wantNotice("no such folder")
	}

	b.check(os.Rename(b.path("aside"), b.path("d")))
	b.check(os.Remove(b.path("d/b.toml")))
	b.save("d/c.toml", jobs("c"))
	b.start()
	b.wantJobs("a c")

	b.start("d/a.toml")
	b.wantJobs("a")
	b.save("d/a.toml", "[[job")
	b.start("d")
	b.wantJobs("a c")
	b.wantNotice("a.toml:1", "last good")
}

func TestStrangersFileInAPublicFolderIsRefused(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	watchingFolder(t, map[string]string{"a.toml": jobs("a")}, func(b *bench) {
		b.check(os.Chmod(b.path("d"), 0o777))
		b.save("d/b.toml", jobs("b"))
		b.check(os.Chown(b.path("d/b.toml"), 12345, -1))
		b.settle()
		b.wantJobs("a")
		b.wantNotice("b.toml", "user 12345")
	})
}
