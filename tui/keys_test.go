package tui

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestNoKeyMeansTwoThingsInOnePlace(t *testing.T) {
	table := keyTable()
	for i, a := range table {
		for _, b := range table[:i] {
			if a.scope&b.scope != 0 && slices.ContainsFunc(a.keys, func(key string) bool { return slices.Contains(b.keys, key) }) {
				t.Errorf("%q is both %q and %q", a.keys, a.help, b.help)
			}
		}
	}
}

func TestTheManualHasTheKeyTable(t *testing.T) {
	var want strings.Builder
	want.WriteString("| | Keys | Do |\n|---|---|---|\n")
	for _, section := range (&model{keys: keyTable()}).helpSections(everywhere) {
		title := "**" + section.title + "**"
		for _, entry := range section.entries {
			keys := strings.NewReplacer(", ", "`, `", " ", "` `").Replace(entry.keys)
			fmt.Fprintf(&want, "| %s | `%s` | %s |\n", title, keys, entry.help)
			title = ""
		}
	}
	manual, err := os.ReadFile("../docs/console.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.ReplaceAll(string(manual), "\r", ""), want.String()+"\n") {
		t.Errorf("docs/console.md should have this table:\n%s", &want)
	}
}
