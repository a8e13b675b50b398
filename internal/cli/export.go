package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print the live schedule as a job file",
		Long: `Print the live schedule as one job file: what the files define, and what was
added by hand. It holds environment values and headers in full.`,
		Example: `  belfry export > all.toml`,
		Args:    noArguments,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			return a.withState(ctx, toLook, func(s session) error {
				defs, err := s.Export(ctx)
				if err != nil {
					return err
				}
				return jobfile.Write(a.out, defs, s.info.Workers)
			})
		}),
	}
}
