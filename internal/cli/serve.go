package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/reexec"
	"github.com/belfry-scheduler/belfry/internal/shell"
	"github.com/belfry-scheduler/belfry/internal/telemetry"
	"github.com/belfry-scheduler/belfry/internal/timetext"
	"github.com/belfry-scheduler/belfry/service"
)

type serveFlags struct {
	files     fileFlags
	metrics   string
	logFormat string
	logLevel  slog.Level
	grace     *time.Duration
	queues    []string
	lease     *time.Duration
	node      string
	trial     bool
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [-f FILE|DIR]...",
		Short: "Run the scheduler with no screen",
		Long: `Run the scheduler with no screen, logging to standard error. The console and
every command attach to it.

Job files are reloaded when they change, and on SIGHUP. SIGTERM or Ctrl-C stops
firing and waits for running jobs; --grace or a second signal interrupts them.
SIGUSR2 or 'belfry restart' moves to a new binary while running jobs go on.`,
		Example: `  belfry serve -f jobs.toml
  belfry serve -f /etc/belfry.d      # every *.toml in a folder
  belfry serve                       # with the files it had last time
  belfry serve -f jobs.toml --metrics localhost:9464 --log-format json`,
		Args: noArguments,
		RunE: a.action(func(ctx context.Context, _ []string) error { return a.serve(ctx, &f) }),
	}
	f.files.declareToRun(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.metrics, "metrics", "", "serve /metrics and /healthz on this `address`, such as localhost:9464")
	flags.StringVar(&f.logFormat, "log-format", "text", "the log's `format`: text or json")
	flags.TextVar(&f.logLevel, "log-level", slog.LevelInfo, "the least `level` to log: debug, info, warn or error")
	flags.Var(optional(&f.grace, timetext.ParseDuration), "grace", "on a stop, interrupt the jobs that still run after this `duration` (default: wait for them)")
	flags.StringArrayVar(&f.queues, "queue", nil, "in a cluster, also run the jobs pinned to this `queue`; repeats")
	flags.Var(optional(&f.lease, timetext.ParseDuration), "lease", "in a cluster, how long this node's runs go on without the database, and their jobs stay blocked if it is lost, as a `duration` (default 5m)")
	flags.StringVar(&f.node, "node", "", "this node's `name` in history (default: the host's; in a cluster, a unique one)")
	flags.BoolVar(&f.trial, trialFlag, false, "only say whether this binary could take over in a restart")
	must(flags.MarkHidden(trialFlag))
	choices(cmd, "log-format", "text", "json")
	choices(cmd, "log-level", "debug", "info", "warn", "error")
	return cmd
}

func (a *app) serveConfig(f *serveFlags) (host.Config, error) {
	config := host.Config{State: a.state, Holder: host.Serve, Workers: a.workers, Node: f.node, Queues: f.queues, Metrics: f.metrics, Version: buildVersion()}
	opts := &slog.HandlerOptions{Level: f.logLevel}
	switch f.logFormat {
	case "text":
		config.Logger = telemetry.Redacted(slog.New(slog.NewTextHandler(os.Stderr, opts)))
	case "json":
		config.Logger = telemetry.Redacted(slog.New(slog.NewJSONHandler(os.Stderr, opts)))
	default:
		return config, usagef("--log-format is text or json, not %q", f.logFormat)
	}
	switch {
	case a.readOnly:
		return config, usagef("a scheduler cannot be --read-only; give that to the console or a command")
	case len(f.queues) > 0 && !a.state.IsCluster():
		return config, usagef("--queue is for a cluster, whose --state is a postgres:// URL")
	case f.lease != nil && !a.state.IsCluster():
		return config, usagef("--lease is for a cluster, whose --state is a postgres:// URL")
	case f.lease != nil:
		config.Lease = *f.lease
	}
	var err error
	config.Files, err = f.files.toRun()
	return config, err
}

// A daemon is one run of serve.
type daemon struct {
	process *reexec.Process
	logger  *slog.Logger
	service *service.Service
	host    *host.Host // of the service

	stopping          context.Context // done at the first stop signal
	hangups, restarts chan os.Signal
}

func (a *app) serve(ctx context.Context, f *serveFlags) error {
	code, wasInit := shell.RunAsInit()
	if wasInit {
		return &exitError{code: code}
	}
	stopping, stop := signal.NotifyContext(ctx, stopSignals...)
	defer stop()
	d := &daemon{stopping: stopping, hangups: make(chan os.Signal, 1), restarts: make(chan os.Signal, 1)}
	signal.Notify(d.hangups, syscall.SIGHUP)
	reexec.Notify(d.restarts)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a closed log pipe does not end the scheduler

	config, err := a.serveConfig(f)
	if err != nil {
		return err
	}
	if f.trial {
		return answerTrial(stopping, config)
	}
	d.logger = config.Logger
	slog.SetDefault(d.logger)
	d.process, err = reexec.Current()
	if err != nil {
		return err
	}
	config.Handover, err = d.takeHandover()
	if err != nil {
		return err
	}

	err = a.start(ctx, d, config)
	switch {
	case err != nil && config.Handover != nil && config.Handover.Failure == "":
		return d.revert(*config.Handover, err)
	case err != nil && stopping.Err() != nil:
		return nil // a stop signal during the start is no failure
	case err != nil:
		return err
	}
	d.process.CloseFiles()
	stopped := config.Handover != nil && config.Handover.Stop
	if !stopped && d.run() {
		return d.restart(ctx)
	}
	return shutDown(ctx, f.grace, func(graceful context.Context) error {
		running := d.host.Busy(ctx)
		if running > 0 {
			d.logger.Info("waiting for running jobs; another signal interrupts them", "running", running)
		}
		return d.service.Shutdown(graceful)
	})
}

// start opens the service and has it fire.
func (a *app) start(ctx context.Context, d *daemon, config host.Config) error {
	opening := d.stopping
	if config.Handover != nil {
		opening = ctx // jobs are running, so a stop must start first and wait for them
	}
	s, err := service.OpenHost(opening, config)
	if err != nil {
		return a.explainOpening(opening, err)
	}
	d.service, d.host = s, s.Host()
	if err := s.Start(ctx); err != nil {
		return errors.Join(err, d.host.Abandon(ctx))
	}
	return nil
}

// run acts on signals and requests until it is time to stop or to restart.
func (d *daemon) run() (restart bool) {
	for !restart {
		select {
		case <-d.hangups:
			d.host.Reload()
		case <-d.restarts:
			restart = d.tryNext(d.stopping) == nil
		case refusal := <-d.host.Restarts():
			err := d.tryNext(d.stopping)
			refusal <- err
			restart = err == nil
		case <-d.stopping.Done():
			return false
		}
	}
	return true
}
