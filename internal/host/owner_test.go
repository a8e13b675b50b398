package host

import (
	"errors"
	"os"
	"testing"
)

const author, stranger = 60001, 60002

func newRootBench(t *testing.T) *bench {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	return newBench(t)
}

func TestFileThatAStrangerPutInAnOpenFolderIsNotLoaded(t *testing.T) {
	b := newRootBench(t)
	b.check(os.Chmod(b.dir, 0o777))
	for _, step := range []struct {
		owner      int
		text, want string
		notice     []string
	}{
		{author, "first", "first", nil},
		{author, "edited", "edited", nil},
		{stranger, "planted", "edited", []string{"user 60002", "last good schedule"}},
		{0, "mended", "mended", nil},
	} {
		b.save("a.toml", jobs(step.text))
		b.check(os.Chown(b.path("a.toml"), step.owner, -1))
		b.start("a.toml")
		b.wantJobs(step.want)
		b.wantNotice(step.notice...)
	}
}

func TestRootLooksAtAnotherUsersStateButDoesNotRunIt(t *testing.T) {
	b := newRootBench(t)
	b.start()
	b.stop()
	b.check(os.Chown(b.path("state/"+databaseFile), stranger, -1))
	b.wantError(b.open(b.config()), "user 60002", "as root")
	b.connect(Access{ReadOnly: true})
	_, err := Copy(t.Context(), b.state, State(b.path("copy")), CopyOptions{})
	b.check(err)
	for _, name := range []string{"state/" + databaseLock, "state/" + databaseFile + ".lock", "copy", "copy/" + databaseFile} {
		if info, err := os.Stat(b.path(name)); err != nil || ownerOf(info) != stranger {
			t.Errorf("root has left a %s that the state's owner cannot open: %v", name, err)
		}
	}
}

func TestSharedFolderThatAGroupOfOthersCanWriteToIsRefused(t *testing.T) {
	b := newRootBench(t)
	dir := string(b.state)
	b.check(errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, 0o775), os.Chown(dir, 0, stranger)))
	b.save("state/index.html", "")
	b.wantError(b.open(b.config()), "group 60002 can write")

	b.check(os.Chown(dir, author, stranger)) // as a volume is granted
	b.start()
	b.stop()
	log := "state/" + databaseFile + "-wal"
	b.save(log, "")
	b.check(os.Chown(b.path(log), stranger, -1))
	b.wantError(b.open(b.config()), log, "user 60002")
	_, err := Connect(t.Context(), b.state, Access{})
	b.wantError(err, log, "user 60002")
}

func TestFileIsNoState(t *testing.T) {
	b := newBench(t)
	b.save("state", "")
	b.wantError(b.open(b.config()), "not a folder")
}
