// Package cli is the belfry program's command line.
//
// Results go to standard output and messages to standard error. The exit code
// is 0 for success, 1 for failure and 2 for a mistake in the command line.
// Nothing that a job or a file wrote reaches a terminal as a control sequence.
package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/wall"
)

// An app is one run of the program: its output, and the flags that every command has.
type app struct {
	out *printer

	stateFlag string
	state     host.State
	workers   *int // nil unless given
	readOnly  bool
	json      bool
}

// Main runs the command line and returns the code to exit with.
func Main(args []string) int {
	a := &app{out: newPrinter(os.Stdout)}
	if err := wall.AdoptLocal(); err != nil {
		a.sayError(err.Error())
		return exitFailure
	}
	root := a.rootCommand()
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if failed, ok := errors.AsType[*exitError](err); ok {
		if failed.cause != nil {
			a.sayError(failed.cause.Error())
		}
		return failed.code
	}
	a.sayError(err.Error())
	a.say("See '%s --help'.", cmd.CommandPath())
	return exitUsage
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := a.consoleCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SuggestionsMinimumDistance = 2
	root.SetFlagErrorFunc(withoutFlagValue)
	addVersionFlag(root)

	flags := root.PersistentFlags()
	flags.StringVar(&a.stateFlag, "state", "", "where the schedule is kept: a `folder`, memory, or postgres://… (default: $BELFRY_STATE, or the XDG state folder)")
	flags.Var(optional(&a.workers, parseCount), "workers", "run at most `N` jobs at once; 0 is no limit (default: what the files say, or 10)")
	flags.BoolVar(&a.readOnly, "read-only", false, "refuse to change anything")
	must(root.MarkPersistentFlagDirname("state"))

	addGroup(root, "Run a scheduler:", a.serveCommand(), a.restartCommand(), a.demoCommand(), a.copyCommand(), a.forgetCommand())
	addGroup(root, "Look:", a.lsCommand(), a.showCommand(), a.statusCommand(), a.historyCommand(), a.logsCommand(), a.auditCommand(), a.forecastCommand())
	actions := []*cobra.Command{
		a.addCommand(), a.rmCommand(), a.pauseCommand(), a.resumeCommand(), a.runCommand(), a.rerunCommand(), a.backfillCommand(), a.killCommand(), a.notifyCommand(),
	}
	for _, cmd := range actions {
		reasonFlag(cmd)
	}
	addGroup(root, "Act:", actions...)
	addGroup(root, "Files and expressions:", a.nextCommand(), a.checkCommand(), a.importCommand(), a.exportCommand())
	addBuiltIns(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		if cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		root.AddCommand(cmd)
	}
}

// must panics on an error that only a bug in this package can cause.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
