package trigger

import (
	"fmt"
	"strings"
)

// maxDescribed is how many of the jobs in After a description names.
const maxDescribed = 3

// Describe says in short English when t fires, as in "at 08:30 daily, after upload".
// It leaves out the group of jobs that are in the given one.
func (t *Trigger) Describe(group string) string {
	if len(t.After) == 0 {
		return t.describeTiming()
	}
	names := make([]string, min(len(t.After), maxDescribed))
	for i := range names {
		names[i] = strings.TrimPrefix(t.After[i], group+"/")
	}
	text := "after " + strings.Join(names, ", ")
	more := len(t.After) - len(names)
	if more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	switch {
	case t.Schedule != nil:
		return t.describeTiming() + ", " + text
	case t.When == WhenFailed:
		return text + ", on failure"
	case t.When == WhenDone:
		return text + ", in any case"
	}
	return text
}

// describeTiming says in short English when a trigger that has a schedule fires.
func (t *Trigger) describeTiming() string {
	text := t.Schedule.String()
	if t.FromEnd {
		text = strings.TrimPrefix(text, "every ") + " after each run ends"
	}
	switch {
	case t.Workday != 0:
		return strings.TrimSuffix(text, " daily") + " on " + t.Workday.String() + " of the month"
	case t.Roll.moves() && t.Roll <= RollNextInMonth:
		return text + ", or " + rolls[t.Roll].words
	}
	return text
}
