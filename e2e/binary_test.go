package e2e

import (
	"bytes"
	"os"
	"regexp"
	"strconv"
	"testing"
)

// A template calls methods by name, so the linker keeps every exported one. That
// costs each of our processes megabytes of memory.
func TestBinaryExecutesNoTemplate(t *testing.T) {
	t.Parallel()
	binary, err := os.ReadFile(belfryPath)
	if err != nil {
		t.Fatal(err)
	}
	for function, want := range map[string]bool{"encoding/json.Marshal": true, "text/template.(*Template).Execute": false} {
		if linked := bytes.Contains(binary, []byte(function)); linked != want {
			t.Errorf("%s is linked: %t", function, linked)
		}
	}
}

// Every command and every supervisor pays for what packages set up before main.
func TestOurPackagesAllocateLittleBeforeMain(t *testing.T) {
	t.Parallel()
	const most = 200 << 10
	s := newSandbox(t)
	s.env = []string{"GODEBUG=inittrace=1"}
	trace := s.try("--version").stderr
	ourLine := regexp.MustCompile(`init github.com/belfry-scheduler/.* (\d+) bytes`)
	total := 0
	for _, match := range ourLine.FindAllStringSubmatch(trace, -1) {
		size, err := strconv.Atoi(match[1])
		if err != nil {
			t.Fatal(err)
		}
		total += size
	}
	if total == 0 || total > most {
		t.Errorf("they allocate %d bytes, want 1 to %d:\n%s", total, most, trace)
	}
}
