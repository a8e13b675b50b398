package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/jobfile"
)

func (a *app) importCommand() *cobra.Command {
	var files fileFlags
	cmd := &cobra.Command{
		Use:   "import FILE|-",
		Short: "Print a crontab or Quartz XML as a job file",
		Long: `Print a crontab or Quartz XML as a job file that behaves the same, and say on
standard error what does not. Nothing is run or stored.`,
		Example: `  crontab -l | belfry import - > jobs.toml
  belfry import /etc/crontab > system.toml
  belfry import quartz_jobs.xml --map com.shop.ReportJob=./report.sh > jobs.toml`,
		Args:              takes(1, 1, "one file, or - for standard input"),
		ValidArgsFunction: completeFiles,
		RunE: a.action(func(_ context.Context, args []string) error {
			files.paths = args
			specs, err := files.toRead()
			if err != nil {
				return err
			}
			return a.importFile(specs)
		}),
	}
	files.declareOptions(cmd)
	return cmd
}

func (a *app) importFile(specs []host.FileSpec) error {
	files, err := host.ReadFiles(specs)
	if err != nil {
		return explainProblems("nothing was imported", err)
	}
	f := files[0]
	if err := jobfile.Write(a.out, f.Definitions, f.Workers); err != nil {
		return err
	}
	a.sayWarnings(files)
	for _, difference := range f.Differences {
		a.say("note: %s", difference)
	}
	switch {
	case len(f.Jobs) == 0:
		a.say("It defines no job.")
	case f.Format == jobfile.Crontab:
		a.say("cron is still running these jobs. Take them out of its crontab when you start belfry, or each will run twice.")
	case f.Format == jobfile.QuartzXML:
		a.say("If Quartz is still running these jobs, stop it when you start belfry, or each will run twice.")
	}
	return nil
}
