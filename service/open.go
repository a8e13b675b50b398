package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/host"
	"github.com/belfry-scheduler/belfry/internal/telemetry"
)

// Options configure a [Service]. The zero value is ready to use.
type Options struct {
	// Files are job files and folders of them, which are reloaded as they change.
	// Nil means those that the state remembers, and an empty list means none.
	Files []string
	// Workers is how many jobs run at once, or [core.Unlimited]. If it is zero,
	// that is what the files say, or else 10.
	Workers int
	// Grace is how long [Service.Run] waits for running jobs before it interrupts
	// them. Zero is for as long as they take.
	Grace time.Duration
	// Metrics is an address, such as "localhost:9464", at which to serve /metrics and /healthz.
	Metrics string
	// Logger hears of every run, and of faults. It is slog.Default() if nil.
	Logger *slog.Logger

	// Node names this process in history. If it is empty, that is the host's name or, in a cluster, a unique one.
	Node string
	// Queues and Lease are for a cluster, as in its package's Options.
	Queues []string
	Lease  time.Duration
}

// Open takes hold of a state: a folder, "memory", or a cluster's postgres:// URL.
// The empty text is the folder that belfry uses by default. Nothing fires until
// the service is started, and it must be shut down.
//
// A folder has one scheduler at a time. While another holds it, as when two
// versions overlap in a deploy, Open waits to take over, until ctx is done.
func Open(ctx context.Context, state string, opts Options) (*Service, error) {
	config, err := opts.config(state)
	if err != nil {
		return nil, err
	}
	s, err := OpenHost(ctx, config)
	if errors.Is(err, host.ErrHeld) {
		config.Logger.Info("waiting for the scheduler that holds the state to end", "state", config.State.String())
	}
	for errors.Is(err, host.ErrHeld) { // each try waits a while for the lock
		s, err = OpenHost(ctx, config)
		if err != nil && ctx.Err() != nil {
			return nil, fmt.Errorf("wait for the scheduler that holds %s: %w", config.State, context.Cause(ctx))
		}
	}
	if err != nil {
		return nil, err
	}
	s.grace = opts.Grace
	return s, nil
}

// OpenHost is [Open] for belfry serve, whose flags say more than [Options] can.
// It does not wait for a state that is held.
func OpenHost(ctx context.Context, config host.Config) (*Service, error) {
	h, err := host.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	h.Listen(core.Listener{Event: telemetry.LogEvents(config.Logger)})
	s := &Service{Control: h, Editor: core.Editor{To: h}, host: h, config: config, closed: make(chan struct{})}
	s.Inherit(context.Background())
	return s, nil
}

// Host is for belfry serve, which reloads and restarts it.
func (s *Service) Host() *host.Host { return s.host }

func (o *Options) config(state string) (config host.Config, err error) {
	config = host.Config{
		Holder: host.GoProgram, Metrics: o.Metrics, Logger: telemetry.Redacted(cmp.Or(o.Logger, slog.Default())),
		Node: o.Node, Queues: o.Queues, Lease: o.Lease,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		config.Version = info.Main.Version
	}
	config.State, err = host.ParseState(state)
	switch {
	case err != nil:
		return config, fmt.Errorf("%w state: %w", core.ErrInvalid, err)
	case !config.State.IsCluster() && (len(o.Queues) > 0 || o.Lease != 0):
		return config, fmt.Errorf("%w options: Queues and Lease are for a cluster, whose state is a postgres:// URL", core.ErrInvalid)
	case o.Workers < core.Unlimited:
		return config, fmt.Errorf("%w number of workers %d", core.ErrInvalid, o.Workers)
	case o.Workers != 0:
		config.Workers = new(max(o.Workers, 0)) // to a host, none is no limit
	}
	config.Files, err = fileSpecs(o.Files)
	return config, err
}

// fileSpecs keeps the difference between nil and empty.
func fileSpecs(paths []string) ([]host.FileSpec, error) {
	if paths == nil {
		return nil, nil
	}
	specs, taken := []host.FileSpec{}, map[string]bool{}
	for _, path := range paths {
		if path == "" {
			return nil, fmt.Errorf("%w options: a file's name is empty", core.ErrInvalid)
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		if !taken[absolute] {
			specs, taken[absolute] = append(specs, host.FileSpec{Path: absolute}), true
		}
	}
	return specs, nil
}
