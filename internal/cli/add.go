package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/internal/wording"
)

func (a *app) addCommand() *cobra.Command {
	var f addFlags
	cmd := &cobra.Command{
		Use:   "add KEY --cron EXPR|--every D|--at TIME|--after KEY -- COMMAND...",
		Short: "Add a job and its trigger",
		Long: `Add a job and its trigger, both under KEY. One word after -- is a shell line;
several are a program and its arguments. The command runs in the current folder,
with the scheduler's environment.`,
		Example: `  belfry add nightly/backup --cron '30 2 * * *' --timeout 1h -- ./backup.sh --full
  belfry add ping --every 15m --between 09:00-17:00 -- 'curl -fsS localhost:8080 | tail -1'
  belfry add launch --at '2099-03-01 09:00' --tz Europe/Berlin -- ./launch.sh
  belfry add nightly/upload --after backup --lock network -- ./upload.sh`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case cmd.ArgsLenAtDash() != 1 || len(args) < 2:
				return errors.New("add takes one key, a schedule, and then -- and the command; put an expression in quotes")
			case f.schedulesGiven() > 1, f.schedulesGiven() == 0 && len(f.trigger.After) == 0:
				return errors.New("add needs a schedule: exactly one of --cron, --every and --at, or else --after")
			}
			return nil
		},
		ValidArgsFunction: completeFiles,
		RunE: a.action(func(ctx context.Context, args []string) error {
			change, err := f.change(job.Key(args[0]).Canonical(), args[1:])
			if err != nil {
				return usageError{err}
			}
			return a.add(ctx, change)
		}),
	}
	f.declare(cmd)
	a.jsonFlag(cmd)
	return cmd
}

type addedJSON struct {
	Trigger job.Key       `json:"trigger"`
	Job     job.Key       `json:"job"`
	State   trigger.State `json:"state"`
	Next    *time.Time    `json:"next"`
}

func (a *app) add(ctx context.Context, change core.Change) error {
	apply := func(s session) error { return a.addTo(ctx, s, change) }
	err := a.withState(ctx, toChange, apply)
	if !errors.Is(err, host.ErrNoState) || a.readOnly {
		return err
	}
	// Try the change in memory first, so that one that is refused leaves no new state behind.
	trial := core.New(core.Options{AcceptAll: true})
	if err := errors.Join(trial.Apply(ctx, change), trial.Shutdown(ctx)); err != nil {
		return err
	}
	return a.withState(ctx, toCreate, apply)
}

func (a *app) addTo(ctx context.Context, s session, change core.Change) error {
	j, t := &change.Jobs[0], &change.Triggers[0]
	before, _ := s.Detail(ctx, j.Key) // zero if the key is free
	err := s.Apply(ctx, change)
	if errors.Is(err, core.ErrExists) {
		return fmt.Errorf("%w; --replace replaces one that was added by hand", err)
	}
	if err != nil {
		return err
	}
	if err := a.reportAdded(ctx, s, t, &before); err != nil {
		return err
	}
	a.warnOfExpression(t.Schedule)
	a.warnOfMissingPath(j.Command)
	if j.Queue != "" && !a.state.IsCluster() {
		a.say("warning: --queue has no effect outside a cluster; to have jobs take turns, use --lock.")
	}
	a.warnOfAlarms(s, new(statusOf(ctx, s)))
	return nil
}

func (a *app) reportAdded(ctx context.Context, v core.Viewer, t *trigger.Trigger, before *core.Detail) error {
	after, err := v.Detail(ctx, t.Key)
	if err != nil { // it has had its only fire already
		after.Row.State = trigger.Complete
	}
	row := &after.Row
	what := fmt.Sprintf("%s: %s", string(t.Key), t.Describe(t.Job.Group()))
	if !row.Next.IsZero() {
		what += fmt.Sprintf("; next %s, %s", wording.FullTime(row.Next.Local()), timetext.Relative(row.Next, time.Now()))
	}
	var report wording.Report
	switch {
	case before.Job.Key == "":
		report.Done = "Added " + what + "."
	case sameDefinitions(before, &after):
		report = wording.Unchanged("%s is defined so already", string(t.Key))
	default:
		report.Done = "Replaced " + what + "."
	}
	if err := a.report(addedJSON{t.Key, t.Job, row.State, timeOrNull(row.Next)}, report); err != nil {
		return err
	}
	if t.Paused && row.Pause == nil {
		a.say("warning: it is not paused, since it was resumed after it was added. 'belfry pause %s' pauses it.", string(t.Key))
	}
	if row.Pause != nil && !t.Paused {
		a.say("warning: it will not fire until %s, which is paused, is resumed.", wording.Target(row.Pause.Target))
	}
	return nil
}

func (a *app) warnOfExpression(schedule trigger.Schedule) {
	expr := trigger.ExprOf(schedule)
	if expr == nil { // the schedule is of another kind
		return
	}
	for _, warning := range expr.Warnings(time.Now()) {
		a.say("warning: %s", warning)
	}
}

// sameDefinitions compares by JSON, since equal zones and times may differ in memory.
func sameDefinitions(a, b *core.Detail) bool {
	stored := func(d *core.Detail) string {
		data, err := json.Marshal([]any{d.Job, d.Trigger})
		must(err) // whatever a Control returns survives JSON
		return string(data)
	}
	return stored(a) == stored(b)
}

// warnOfMissingPath only warns, since a path may exist by the first fire, or on another node.
func (a *app) warnOfMissingPath(c *job.Command) {
	path := c.Dir
	if len(c.Args) > 0 && filepath.Base(c.Args[0]) != c.Args[0] { // the scheduler looks a bare name up in its own PATH
		path = c.Args[0]
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		a.say("warning: %s does not exist, and the job fails until it does.", path)
	}
}
