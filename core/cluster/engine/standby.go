package engine

import (
	"context"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
)

// standbyNote is set while the cluster is in standby. Each leader's mode follows it.
const standbyNote = "cluster/standby"

// inStandby reads the standby's note before there is a scheduler to ask for it.
func inStandby(ctx context.Context, db *pg.Pool) (standby bool, err error) {
	err = db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM records WHERE kind = 'note' AND key = $1)`, []byte(standbyNote)).Scan(&standby)
	return standby, err
}

// Start ends a standby of the cluster.
func (l *leadership) Start(ctx context.Context) error {
	if err := l.setStandbyNote(ctx, ""); err != nil {
		return err
	}
	return l.refreshMembers(ctx) // the caller may be a node that has just started
}

// Standby stops the firing on every node.
func (l *leadership) Standby(ctx context.Context) error { return l.setStandbyNote(ctx, "on") }

// setStandbyNote also changes the mode, so that the audit names the caller.
func (l *leadership) setStandbyNote(ctx context.Context, note string) error {
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	if note == "" && l.Note(standbyNote) == "" {
		return nil // as at each start of a node
	}
	if err := l.Apply(ctx, core.Change{Notes: map[string]string{standbyNote: note}}); err != nil {
		return err
	}
	return l.alignMode(ctx)
}

// alignMode gives the scheduler the mode that the note calls for, once its node is
// started. The caller holds l.refreshing.
func (l *leadership) alignMode(ctx context.Context) error {
	if l.node == nil || !l.node.started.Load() {
		return nil
	}
	l.node.downtime.sawLeader()
	snapshot, err := l.Snapshot(ctx, core.View{})
	mode, standby := snapshot.Status.Mode, l.Note(standbyNote) != ""
	switch {
	case err != nil:
		return err
	case !standby && mode != core.Running:
		return l.Scheduler.Start(ctx)
	case standby && mode == core.Idle:
		return l.StartInStandby(ctx)
	case standby && mode == core.Running:
		return l.Scheduler.Standby(ctx)
	}
	return nil
}
