package host

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestEachKindOfChangeIsSignalled(t *testing.T) {
	for name, change := range map[string]func() error{
		"an edit":           func() error { return os.WriteFile("one/jobs.toml", []byte("new"), 0o600) },
		"a rename":          func() error { return os.Rename("spare", "one/jobs.toml") },
		"a removal":         func() error { return os.Remove("one/jobs.toml") },
		"a new file":        func() error { return os.WriteFile("one/more.toml", nil, 0o600) },
		"a link's target":   func() error { return os.WriteFile("far/target", []byte("new"), 0o600) },
		"a folder's link":   func() error { return os.Rename("next", "deploy/current") },
		"the folder's move": func() error { return os.Rename("one", "two") },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Chdir(dir)
			err := errors.Join(
				os.Mkdir("one", 0o700), os.Mkdir("far", 0o700), os.Mkdir("deploy", 0o700),
				os.WriteFile("one/jobs.toml", nil, 0o600), os.WriteFile("far/target", nil, 0o600), os.WriteFile("spare", nil, 0o600),
				os.Symlink("../far/target", "one/linked.toml"), os.Symlink("../one", "deploy/current"), os.Symlink("../far", "next"))
			signal := openChangeSignal()
			defer signal.close()
			current := filepath.Join(dir, "deploy/current")
			if err != nil || !signal.follow([]string{current + "/jobs.toml", current + "/linked.toml"}) {
				t.Fatal("not followed:", err)
			}
			if err := change(); err != nil {
				t.Fatal(err)
			}
			select {
			case <-signal.changed:
			case <-time.After(time.Minute):
				t.Error("no signal")
			}
		})
	}
}
