package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// find returns the one thing that a typed key means.
func find(ctx context.Context, v core.Viewer, typed string) (core.Match, error) {
	matches, err := v.Find(ctx, typed)
	switch {
	case err != nil:
		return core.Match{}, err
	case len(matches) == 0:
		return core.Match{}, fmt.Errorf("job or trigger %q %w%s", typed, core.ErrNotFound, human.DidYouMean(typed, knownKeys(ctx, v, typed)))
	case len(matches) > 1:
		if m, ok := soleJob(matches); ok {
			return m, nil
		}
		const shown = 10
		var keys []string
		for _, m := range matches[:min(len(matches), shown)] {
			keys = append(keys, cmp.Or(m.Trigger, m.Job).String())
		}
		if len(matches) > shown {
			keys = append(keys, "…")
		}
		return core.Match{}, fmt.Errorf("%q is ambiguous: it could be %s", typed, strings.Join(keys, ", "))
	}
	m := matches[0]
	if m.Trigger != "" && m.Trigger != m.Job {
		// Another job may have this trigger's key, and a job's key means the job.
		if _, err := v.Owed(ctx, job.Target{Job: m.Trigger}); err == nil {
			m.Job = m.Trigger
		} else if !errors.Is(err, core.ErrNotFound) {
			return m, err
		}
	}
	return m, nil
}

// soleJob settles a name that a job shares with nothing but its own triggers.
func soleJob(matches []core.Match) (core.Match, bool) {
	i := slices.IndexFunc(matches, func(m core.Match) bool { return targetOf(m).Job != "" })
	if i < 0 || slices.ContainsFunc(matches, func(m core.Match) bool { return m.Job != matches[i].Job }) {
		return core.Match{}, false
	}
	return matches[i], true
}

// targetOf returns what a key stands for: the job, if it is a job's key, with all
// its triggers; or else the one trigger.
func targetOf(m core.Match) job.Target {
	if m.Trigger == "" || m.Trigger == m.Job {
		return job.Target{Job: m.Job}
	}
	return job.Target{Trigger: m.Trigger}
}

// knownKeys returns keys to suggest for a mistyped one, in the same spelling.
func knownKeys(ctx context.Context, v core.Viewer, typed string) []string {
	var known []string
	for _, key := range someKeys(ctx, v, "") {
		if strings.Contains(typed, "/") {
			known = append(known, key.String())
		} else {
			known = append(known, key.Name())
		}
	}
	return known
}

// someKeys returns trigger and job keys that hold filter. It is for hints, so it
// is bounded and hides failure.
func someKeys(ctx context.Context, v core.Viewer, filter string) (keys []job.Key) {
	snapshot, _ := v.Snapshot(ctx, core.View{Filter: filter, Rows: core.Window{Limit: 2000}})
	for _, row := range snapshot.Rows.Items {
		if row.Origin == job.Scheduled {
			keys = append(keys, row.Trigger, row.Job)
		}
	}
	return keys
}

// everything is a window on the whole of a list.
var everything = core.Window{Limit: 1 << 30}

func groupNames(ctx context.Context, v core.Viewer) (names []string, _ error) {
	snapshot, err := v.Snapshot(ctx, core.View{Groups: everything})
	for _, g := range snapshot.Groups.Items {
		names = append(names, g.Name)
	}
	return names, err
}

// checkGroup reports a trigger group that does not exist.
func checkGroup(ctx context.Context, v core.Viewer, name string) error {
	names, err := groupNames(ctx, v)
	if err != nil || slices.Contains(names, name) {
		return err
	}
	return fmt.Errorf("group %q %w%s", name, core.ErrNotFound, human.DidYouMean(name, names))
}
