package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/core/remote"
	"github.com/belfry-scheduler/belfry/internal/host"
)

func (a *app) forgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget NODE",
		Short: "Drop the job files of a cluster's node that has gone for good",
		Long: `A cluster keeps the jobs of a node that stops, since it may come back. This drops
its files, and the jobs that only they define. NODE is the node's --node name or,
if it had none, its host's name.`,
		Example: `  belfry forget web3 --state postgres://belfry@db/belfry`,
		Args:    cobra.ExactArgs(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			if a.readOnly {
				return remote.ErrReadOnly
			}
			return a.withState(ctx, toChange, func(s session) error {
				paths, err := host.Forget(ctx, s.Conn, args[0])
				for _, path := range paths {
					a.say("Forgot %s of %s.", path, args[0])
				}
				return err
			})
		}),
	}
}
