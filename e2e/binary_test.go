package e2e

import (
	"bytes"
	"os"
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
