package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

// vacuumAfter is how many fires pass between two vacuums of the tables that carry
// them. Autovacuum comes once a minute at best, and by then a busy cluster has left
// hundreds of megabytes there.
const vacuumAfter = 20_000

// runDuties does the leader's recurring work until the leadership ends. Whatever
// fails is tried again at its next turn.
func (l *leadership) runDuties() {
	var duties sync.WaitGroup
	defer duties.Wait()
	duties.Go(func() { l.dispatcher.collectAsNotified(l.ctx) })
	duties.Go(func() {
		for sleep(l.ctx, time.Second) {
			_ = l.cleanUp()
			if l.dispatcher.awaitsLostRuns() {
				_ = l.node.endDeadLeases(l.ctx)
			}
			l.files.expireVersions(time.Now())
		}
	})
	for sleep(l.ctx, heartbeat) {
		notice := ""
		if err := l.checkCluster(); err != nil && l.ctx.Err() == nil {
			notice = "the leader cannot reach the database, so nothing fires"
		}
		l.SetNotice("database", notice)
	}
}

// checkCluster finds out which nodes are there, and which runs have ended or are lost.
func (l *leadership) checkCluster() error {
	if err := l.confirm(l.ctx); err != nil {
		return err
	}
	// After a restart of the database, nodes get a moment to come back with their results.
	_, err := l.db.Exec(l.ctx, `DELETE FROM nodes WHERE renewed + lease < now() AND pg_postmaster_start_time() + $1::interval < now()`, 4*heartbeat)
	if err != nil {
		return err
	}
	if err := l.refreshMembers(l.ctx); err != nil {
		return err
	}
	l.dispatcher.repeatKills(l.ctx)
	return l.dispatcher.collectAll(l.ctx)
}

// refreshMembers reads the nodes again, and brings the scheduler's notices and mode into line.
func (l *leadership) refreshMembers(ctx context.Context) error {
	if l.node == nil {
		return nil
	}
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	present, err := readMembers(ctx, l.db)
	if err != nil {
		return err
	}
	if l.node.yieldsTo(present) {
		l.end()
	}
	l.dispatcher.update(present)
	l.dispatcher.reporter.Wake()
	l.showNodeNotices()
	return l.alignMode(ctx)
}

// showNodeNotices uses each text as its own ID.
func (l *leadership) showNodeNotices() {
	notices := l.dispatcher.notices()
	for _, text := range l.notices {
		if !slices.Contains(notices, text) {
			l.SetNotice(text, "")
		}
	}
	for _, text := range notices {
		l.SetNotice(text, text)
	}
	l.notices = notices
}

// cleanUp deletes what River has delivered, and what was meant for processes that
// are gone. It ignores a River job's created_at, which is by a node's clock.
func (l *leadership) cleanUp() error {
	_, err := l.db.Exec(l.ctx, `
		DELETE FROM river_job WHERE id IN (
			SELECT id FROM river_job
			WHERE finalized_at IS NOT NULL OR attempted_at < now() - interval '1 minute' OR queue NOT IN (SELECT address FROM nodes)
			FOR UPDATE SKIP LOCKED);
		DELETE FROM river_queue WHERE updated_at < now() - interval '1 day';
		DELETE FROM messages WHERE sent < now() - interval '2 minutes'`)
	if err != nil || l.fence.firesSinceVacuum.Load() < vacuumAfter {
		return err
	}
	l.fence.firesSinceVacuum.Store(0)
	_, err = l.db.Exec(l.ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) tasks, river_job`)
	return err
}

// countRuns returns how many runs a node has. It refreshes the members first, so
// that a node which has said that it is stopping gets no more after the count.
var countRuns = wire.Define(leaderMethods, "count-runs", func(l *leadership, ctx context.Context, node string) (int, error) {
	err := l.refreshMembers(ctx)
	m := l.dispatcher.member(node)
	return m.ownRuns(), err
})
