package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
)

// A Trial is what the next program needs to tell whether it can take a host's place.
// Later versions read its JSON.
type Trial struct {
	Files []FileSpec `json:"files,omitempty"`
	Node  string     `json:"node,omitzero"`
}

// A Handover is what a host has that its state does not, for the next program in
// the same process. Later versions read its JSON.
type Handover struct {
	Standby bool `json:"standby,omitzero"`
	Workers int  `json:"workers,omitzero"` // as the pool has them
	// Place is the folder of a cluster's node.
	Place string `json:"place,omitzero"`
	// Stop says that a stop signal came during the restart.
	Stop bool `json:"stop,omitzero"`
	// Failure says why the new binary has gone back to the old one.
	Failure string   `json:"failure,omitzero"`
	Socket  *os.File `json:"-"`
	Metrics *os.File `json:"-"`
}

// Trial returns what [Try] needs, or why h cannot be handed over.
func (h *Host) Trial(ctx context.Context) (Trial, error) {
	var trial Trial
	for _, r := range *h.files.remembered.Load() {
		if !r.isPlaceholder() {
			trial.Files = append(trial.Files, r.FileSpec)
		}
	}
	if n, ok := h.Scheduler.(*clusterNode); ok {
		trial.Node = n.Name()
		return trial, nil
	}
	if h.config.State == Memory {
		return trial, errors.New("the state is in memory, and would be lost")
	}
	snapshot, err := h.Snapshot(ctx, core.View{})
	if snapshot.Status.Fault != "" {
		return trial, fmt.Errorf("what is not saved would be lost: %s", snapshot.Status.Fault)
	}
	return trial, err
}

// Try returns why this program could not take the place of a running host: what it
// refuses in the job files or the state. It changes nothing.
func Try(ctx context.Context, config Config, trial Trial) error {
	// Each file that is loaded must load again, also one in a folder, which a start would do without.
	for _, spec := range trial.Files {
		if !slices.ContainsFunc(config.Files, func(given FileSpec) bool { return given.Path == spec.Path }) {
			config.Files = append(config.Files, spec)
		}
	}
	if err := newFileSet(config).check(); err != nil {
		return err
	}
	if config.State.IsCluster() {
		return engine.CheckJoin(ctx, string(config.State), engine.Options{Name: trial.Node, Lease: config.Lease})
	}
	for _, err := range sqlite.Dump(ctx, folder(config.State).path(databaseFile)) {
		return err // the first batch has passed the check of the format
	}
	return nil
}

// HandOver is [Host.Close] for a restart. Running jobs go on under their supervisor,
// and commands wait, for the host that is opened with the result. Whatever takes
// time comes first, while the scheduler still fires.
func (h *Host) HandOver(ctx context.Context) (handover Handover, err error) {
	h.restarter.close(nil)
	h.unwatch()
	h.settleAlerts(ctx)
	var metricsErr error
	handover.Metrics, metricsErr = h.metrics.handOver()
	defer func() { err = errors.Join(metricsErr, err) }()
	if h.hold != nil {
		handover.Socket, err = h.hold.handOver()
		defer h.hold.unlock()
	}
	if n, ok := h.Scheduler.(*clusterNode); ok {
		handover.Workers, handover.Place = n.Workers(), n.place.dir // the cluster stores its standby
		return handover, n.Detach(ctx)
	}
	snapshot, _ := h.Snapshot(ctx, core.View{}) // a status alone cannot fail
	handover.Standby, handover.Workers = snapshot.Status.Mode == core.Standby, snapshot.Status.Workers
	h.supervisor.Leave()
	defer h.supervisor.Close()
	return handover, errors.Join(err, h.Shutdown(ctx))
}

// Abandon closes a host that has failed to start. In a restart it leaves the
// socket and the running jobs as it found them, for the old binary.
func (h *Host) Abandon(ctx context.Context) error {
	if h.config.Handover == nil {
		return h.Close(ctx)
	}
	if h.Scheduler == nil {
		return nil // the next exec closes all that it has
	}
	handover, err := h.HandOver(ctx)
	handover.Socket.Close()
	handover.Metrics.Close()
	return err
}

// resume starts the scheduler as the last program left it.
func (h *Host) resume(ctx context.Context, handover *Handover) error {
	if handover.Workers != 0 && handover.Workers != h.files.workers {
		if err := fileTarget(h.Scheduler).Resize(ctx, handover.Workers); err != nil {
			return err
		}
	}
	if n, ok := h.Scheduler.(*clusterNode); ok {
		return n.Reattach(ctx)
	}
	s, alone := h.Scheduler.(*core.Scheduler)
	if alone && (handover.Standby || handover.Stop) {
		return s.StartInStandby(ctx)
	}
	return h.Scheduler.Start(ctx)
}
