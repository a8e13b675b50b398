package draft

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// parseList reads names with commas between them, or an array of them.
func parseList(text string) (names []string, _ error) {
	if strings.HasPrefix(text, `["`) {
		if err := json.Unmarshal([]byte(text), &names); err != nil {
			return nil, errors.New(`write names like a, b or like ["a", "b"]`)
		}
		return names, nil
	}
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

// formatList writes what parseList reads as names.
func formatList(names []string) string {
	text := strings.Join(names, ", ")
	read, _ := parseList(text)
	if !slices.Equal(read, names) {
		return formatArgs(names)
	}
	return text
}

// spellAfter returns the jobs that t follows, with no group for those in its job's own.
func spellAfter(t *trigger.Trigger) []string {
	names := make([]string, len(t.After))
	for i, name := range t.After {
		key := job.Key(name)
		names[i] = key.Group() + "/" + key.Name()
		if key.Group() == t.Job.Group() {
			names[i] = key.Name()
		}
	}
	return names
}
