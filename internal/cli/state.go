package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/human"
)

func (a *app) resolveState() (err error) {
	a.state, err = host.ParseState(cmp.Or(a.stateFlag, os.Getenv("BELFRY_STATE")))
	return err
}

// A session is a command's connection to its state.
type session struct {
	host.Conn
	info host.Info // as it was on connecting
}

// live reports whether a scheduler was running.
func (s session) live() bool { return s.info.Holder != "" }

func (a *app) connect(ctx context.Context, access host.Access) (session, error) {
	access.ReadOnly = access.ReadOnly || a.readOnly
	conn, err := host.Connect(ctx, a.state, access)
	if err != nil {
		return session{}, err
	}
	info, err := conn.Info(ctx)
	if err != nil {
		return session{}, errors.Join(err, conn.Close())
	}
	return session{conn, info}, nil
}

// What a command needs of its state.
var (
	toLook   = host.Access{ReadOnly: true}
	toChange = host.Access{}
	toCreate = host.Access{Create: true}
)

// withState runs do on the state. If no scheduler runs there it says so, with
// the state's path: that may not be the state that was meant.
func (a *app) withState(ctx context.Context, access host.Access, do func(session) error) error {
	access.Waiting = func() {
		fmt.Fprintf(os.Stderr, "Waiting for %s, where a scheduler is starting or stopping…\n", human.Clean(a.state.String()))
	}
	s, err := a.connect(ctx, access)
	if errors.Is(err, host.ErrNoState) && a.state != host.Memory {
		return fmt.Errorf("%w: 'belfry serve', 'belfry' or 'belfry add' starts one, and --state names another", err)
	} else if err != nil {
		return err
	}
	sayIfStored := func(info host.Info) {
		if info.Holder == "" {
			a.say("No scheduler is running on %s, so nothing fires; this is its stored state.", a.state)
		}
	}
	sayIfStored(s.info)
	err = do(s)
	if err == nil && s.live() && !access.ReadOnly { // the scheduler may have been stopping
		if info, err := s.Info(ctx); err == nil {
			sayIfStored(info)
		}
	}
	return errors.Join(err, s.Close())
}

// find returns the one thing that a typed key means.
func find(ctx context.Context, v core.Viewer, typed string) (core.Match, error) {
	matches, err := v.Find(ctx, typed)
	switch {
	case err != nil:
		return core.Match{}, err
	case len(matches) == 0:
		return core.Match{}, fmt.Errorf("job or trigger %q %w%s", typed, core.ErrNotFound, didYouMean(typed, knownKeys(ctx, v, typed)))
	case len(matches) > 1:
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
	return matches[0], nil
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

func didYouMean(word string, known []string) string {
	if nearest := human.Suggest(word, known); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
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
	return fmt.Errorf("group %q %w%s", name, core.ErrNotFound, didYouMean(name, names))
}
