package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/shell"
)

func (a *app) copyCommand() *cobra.Command {
	var noHistory bool
	cmd := &cobra.Command{
		Use:   "copy DEST",
		Short: "Copy the whole state: to back it up, or to move it into or out of a cluster",
		Long: `Copy the whole state, as of one moment, to a new folder or an empty PostgreSQL
schema: the schedule with its progress and pauses, pending runs, the list of job
files, history and output. A scheduler may be running on it, and is not held up.

To restore, use the copy as the state. To move a state, stop its scheduler first:
what fires after the copy is made would fire again on the copy.`,
		Example: `  belfry copy /backup/belfry-$(date +%F)
  belfry copy postgres://belfry@db/belfry
  belfry copy --state /backup/belfry-2027-03-01 ~/.local/state/belfry`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("copy takes one destination: a new folder, or a postgres:// URL")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              a.action(func(ctx context.Context, args []string) error { return a.copyTo(ctx, args[0], noHistory) }),
	}
	cmd.Flags().BoolVar(&noHistory, "no-history", false, "leave out history and output, as when they are damaged")
	return cmd
}

func (a *app) copyTo(ctx context.Context, typed string, noHistory bool) error {
	dest, err := host.ParseState(typed)
	if err != nil {
		return usageError{err}
	}
	name, err := os.Hostname()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, stopSignals...) // so that half a copy is cleared away
	defer stop()
	copied, err := host.Copy(ctx, a.state, dest, host.CopyOptions{Host: name, Boot: shell.BootID(), NoHistory: noHistory})
	if err != nil {
		return err
	}
	a.say("Copied %s to %s, with %s in its history.", a.state, dest, plural.Count(copied.Runs, "run"))
	const listed = 10
	for _, run := range copied.Going[:min(len(copied.Going), listed)] {
		a.say("Run %d of %s was going. The copy records it as interrupted, and does not repeat it.", run.ID, run.Job)
	}
	more := len(copied.Going) - listed
	if more > 0 {
		a.say("The same goes for %s.", plural.Count(more, "more run"))
	}
	for _, crontab := range copied.Paused {
		a.say("%s is another host's crontab, so its entries are paused until they are copied into a cluster.", crontab)
	}
	return nil
}
