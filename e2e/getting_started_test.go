package e2e

import "testing"

func TestGettingStartedPageCanBeFollowed(t *testing.T) {
	t.Parallel()
	const page = "docs/getting-started.md"
	s := newSandbox(t)
	s.write("jobs.toml", examples(t, page, "toml")[0])
	s.follow(t, page, "nightly/backup")
	wantText(t, s.must("run", "backup", "--wait"), "hosts.bak")
}
