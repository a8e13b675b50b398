package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/tui"
)

func (a *app) consoleCommand() *cobra.Command {
	var files fileFlags
	cmd := &cobra.Command{
		Use:   "belfry [-f FILE|DIR]...",
		Short: "A job scheduler you can watch",
		Long: `belfry is a job scheduler you can watch.

With no command it opens the console, which attaches to the scheduler that holds
the state or, if there is none, runs one until you quit.`,
		Example: `  belfry demo                        # look around a living example
  belfry -f jobs.toml                # run a job file under the console
  crontab -l > jobs; belfry -f jobs  # or a crontab
  belfry serve -f jobs.toml          # run it with no screen
  belfry add backup --cron '30 2 * * *' -- ./backup.sh`,
		Args: refuseUnknownCommand,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			specs, err := files.toRun()
			if err != nil {
				return err
			}
			return onScreen(ctx, func(screen context.Context) error { return a.console(screen, specs) })
		}),
	}
	files.declareToRun(cmd)
	return cmd
}

var errNoTerminal = errors.New("the console needs a terminal; to run the scheduler without one, use 'belfry serve'")

// onScreen calls show if there is a terminal, with a context that ends on a hangup
// or a stop signal. It turns the default logger off, which would spoil the screen.
func onScreen(ctx context.Context, show func(screen context.Context) error) error {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return errNoTerminal
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	screen, release := signal.NotifyContext(ctx, append(stopSignals, syscall.SIGHUP)...)
	defer release()
	err := show(screen)
	if screen.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// console attaches to the state's scheduler, or becomes it.
func (a *app) console(ctx context.Context, files []host.FileSpec) error {
	if a.state == host.Memory && !a.readOnly {
		return a.embed(ctx, files)
	}
	takeOver := false
	for {
		s, err := a.connect(ctx, host.Access{LiveOnly: true})
		switch {
		case err == nil:
			defer s.Close()
			return a.attach(ctx, s, files)
		case !errors.Is(err, host.ErrNoScheduler):
			return err
		case daemonNames[a.state.LastHolder()] != "" && !takeOver:
			choice, err := a.waitForServe(ctx)
			if err != nil || choice == quit {
				return err
			}
			takeOver = choice == takeOverState
		case a.readOnly:
			return fmt.Errorf("%w on %s, and a --read-only console does not start one", err, a.state)
		default:
			err := a.embed(ctx, files)
			lostTheRace := errors.Is(err, host.ErrHeld) && a.describeHolder(ctx) != ""
			if !lostTheRace { // otherwise attach to the scheduler that won it
				return err
			}
		}
	}
}

func (a *app) attach(ctx context.Context, s session, files []host.FileSpec) error {
	if files != nil && len(files) == 0 && len(s.info.Files) > 0 {
		return fmt.Errorf("the scheduler on %s (%s) is running its files: --no-files takes effect only at a start", a.state, holderText(s.info))
	}
	for _, f := range files {
		if !slices.ContainsFunc(s.info.Files, sameFileAs(f.Path)) {
			return fmt.Errorf("the scheduler on %s (%s) does not run %s: leave out -f to attach to it, or use --state to run the file by itself",
				a.state, holderText(s.info), f.Path)
		}
	}
	if a.workers != nil {
		a.say("--workers is ignored: the scheduler is already running. In the console, + and - resize its pool.")
	}
	return tui.Run(ctx, s, tui.Options{Label: "attached", ReadOnly: a.readOnly})
}

// embed runs a scheduler for as long as the console is open.
func (a *app) embed(ctx context.Context, files []host.FileSpec) error {
	notices := newNoticeLog()
	logger := slog.New(notices.handler())
	slog.SetDefault(logger)
	h, err := host.Open(ctx, host.Config{State: a.state, Holder: host.Console, Files: files, Workers: a.workers, Logger: logger})
	if err != nil {
		return a.explainOpening(ctx, err)
	}
	h.Serve()
	for _, line := range h.LeftOut() {
		a.say("%s.", line)
		notices.post(line)
	}
	stopNotices := notices.showOn(h)
	err = tui.Run(ctx, h, tui.Options{Label: "embedded", Owner: true, Question: crontabQuestion(h.NewCrontabs())})
	stopNotices()

	ctx = context.WithoutCancel(ctx)
	triggers := statusOf(ctx, h).Triggers
	closeErr := shutDown(ctx, nil, func(graceful context.Context) error {
		running := h.Busy(ctx)
		if running > 0 {
			a.say("Waiting for %s; Ctrl-C interrupts.", plural.Count(running, "running job"))
		}
		return h.Close(graceful)
	})
	switch {
	case triggers == 0:
	case a.state == host.Memory:
		a.say("The scheduler has stopped, so nothing will fire. Its state was in memory, and is gone.")
	default:
		a.say("The scheduler has stopped: nothing will fire until it is back.")
		a.say("'belfry serve' runs it with no screen.")
	}
	return errors.Join(err, closeErr)
}

func crontabQuestion(crontabs []string) string {
	if len(crontabs) == 0 {
		return ""
	}
	return printable.Line(host.CronMayRunToo + ": " + strings.Join(crontabs, ", "))
}
