//go:build unix

package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/core/job"
)

func TestAUsersFilesAreReadWithThatUsersRights(t *testing.T) {
	if who, err := findAccount("nobody"); err != nil || !who.switched {
		t.Skip("it takes root, and a user nobody:", err)
	}
	dir := t.TempDir()
	for _, err := range []error{
		os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o755),
		os.WriteFile(dir+"/public", []byte("A=readable\n"), 0o644),
		os.WriteFile(dir+"/private", []byte("A=forbidden\n"), 0o640),
		os.Symlink("private", dir+"/link"),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{"public": "", "private": "permission denied", "link": "permission denied", "absent": "no such file"} {
		path := filepath.Join(dir, name)
		for _, c := range []job.Command{
			{Line: `test "$A" = readable`, EnvFiles: []string{path}},
			{Line: `test "$T" = A=readable`, SecretEnv: map[string]job.Secret{"T": {File: path}}},
		} {
			c.User, c.Dir = "nobody", "/"
			err := Exec(t.Context(), &c, nil, new(job.Output))
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), "user nobody cannot read it: "+want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
}
