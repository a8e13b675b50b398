package engine

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A clock is the machine's, moved on by whole days.
type clock struct{ days atomic.Int64 }

func (c *clock) now() time.Time { return time.Now().Add(time.Duration(c.days.Load()) * 24 * time.Hour) }

// scheduleSkip adds the job "a", to fire once after a delay, or not at all if that is missed.
func (f fixture) scheduleSkip(n *Node, delay time.Duration) {
	f.Helper()
	at := trigger.At(n.config.now().Time().Add(delay))
	f.check(n.Schedule(f.Context(), job.Job{Key: "a"}, trigger.Trigger{Schedule: at, Misfire: trigger.Skip}))
}

func (f fixture) mustNotRun() funcs {
	return funcs{"a": func(context.Context, job.Execution) error {
		f.Error("a fire that was to be skipped ran a day late")
		return nil
	}}
}

func (f fixture) expectMiss(v core.Viewer, reason string) {
	f.Helper()
	var runs []job.Run
	f.eventually("the fire is in history", func() bool {
		runs = f.history(v, journal.Query{})
		return len(runs) > 0 && runs[0].Outcome != job.Running
	})
	if len(runs) != 1 || runs[0].Outcome != job.Missed || runs[0].Missed != 1 || !strings.Contains(runs[0].Reason, reason) {
		f.Errorf("got %+v, want one miss because %s", runs, reason)
	}
}

func missedInAnOutage(f fixture) {
	var c clock
	var network proxy
	n := f.through(&network).join(Options{Now: c.now}, f.mustNotRun())
	f.scheduleSkip(n, time.Hour)
	network.cut.Lock()
	f.eventually("its leadership is over", func() bool { return !n.Leads() })
	c.days.Add(1)
	network.cut.Unlock()
	f.expectMiss(n, "the database could not be reached")
}

// handOver has a node take the lead whose clock is a day ahead.
func (f fixture) handOver(leader *Node) *Node {
	var c clock
	c.days.Add(1)
	heir := f.join(Options{Now: c.now}, f.mustNotRun())
	f.check(leader.Shutdown(f.Context()))
	return heir
}

func missedBetweenLeaders(f fixture) {
	leader := f.join(Options{}, nil)
	f.scheduleSkip(leader, time.Hour)
	f.expectMiss(f.handOver(leader), "the cluster was changing its leader")
}

func missedInStandby(f fixture) {
	var c clock
	n := f.join(Options{Now: c.now}, f.mustNotRun())
	f.scheduleSkip(n, time.Hour)
	f.check(n.Standby(f.Context()))
	old := n.leadership.Load()
	c.days.Add(1)
	f.depose(n)
	f.awaitNextLeadership(n, old)
	f.check(n.Start(f.Context()))
	f.expectMiss(n, "standby")
}

// A call to Start is cut short once it has changed the note.
func standbyFollowsItsNote(f fixture) {
	n := f.join(Options{}, nil)
	f.check(n.Standby(f.Context()))
	l := n.leadership.Load()
	f.check(l.Apply(f.Context(), core.Change{Notes: map[string]string{standbyNote: ""}}))
	f.check(n.Start(f.Context()))
	if mode := f.status(n).Mode; mode != core.Running {
		f.Errorf("after another Start, the mode is %s", mode)
	}
}

// A leader that is not started fires nothing, so taking over from it is no change of leader.
func missedWithNoNode(f fixture) {
	idle := f.idle(Options{})
	f.scheduleSkip(idle, time.Hour)
	f.expectMiss(f.handOver(idle), "the scheduler was not running")
}

// A commit fails, and its retry goes through a day later.
func heldUpCommit(f fixture) {
	var c clock
	n := f.join(Options{Now: c.now}, f.mustNotRun())
	f.execute(n.db, `ALTER TABLE tasks ADD CONSTRAINT broken CHECK (false)`)
	f.scheduleSkip(n, 500*time.Millisecond)
	f.eventually("the commit fails", func() bool { return f.status(n).Fault != "" })
	c.days.Add(1)
	attempts := &n.leadership.Load().fence.firesSinceVacuum
	before := attempts.Load()
	f.eventually("it has been tried again since", func() bool { return attempts.Load() > before+1 })
	f.execute(n.db, `ALTER TABLE tasks DROP CONSTRAINT broken`)
	f.expectMiss(n, "the journal could not be written")
}

// sendUndelivered returns a leader that has committed a fire, which River does not deliver.
func (f fixture) sendUndelivered(c *clock) *Node {
	f.Helper()
	n := f.join(Options{Now: c.now}, f.mustNotRun())
	f.execute(n.db, `CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.state = ''pending''; RETURN NEW; END';
		CREATE TRIGGER delay BEFORE INSERT ON river_job FOR EACH ROW EXECUTE FUNCTION delay()`)
	f.scheduleSkip(n, 500*time.Millisecond)
	f.eventually("it is sent", func() bool { return f.holds(n.db, `EXISTS (SELECT FROM tasks)`) })
	return n
}

// A fire is committed, and is still on its way when the next leader finds it, a day later.
func heldUpBetweenLeaders(f fixture) {
	var c clock
	n := f.sendUndelivered(&c)

	old := n.leadership.Load()
	old.refreshing.Lock() // so that it is not this leader that revokes it
	old.depose()
	c.days.Add(1)
	old.refreshing.Unlock()
	f.awaitNextLeadership(n, old)
	f.execute(n.db, `UPDATE tasks SET sent = sent - interval '1 day'`)
	f.expectMiss(n, "the cluster was changing its leader")
}

// A fire is committed, and River delivers it a day later.
func heldUpDelivery(f fixture) {
	var c clock
	n := f.sendUndelivered(&c)

	// The leader is kept from revoking it, so that it is the node that must decline.
	leadership := n.leadership.Load()
	leadership.refreshing.Lock()
	f.eventually("the leader is waiting", func() bool {
		leadership.mu.Lock()
		defer leadership.mu.Unlock()
		return time.Since(leadership.confirmed) > 2*heartbeat
	})
	c.days.Add(1)
	f.execute(n.db, `UPDATE tasks SET sent = sent - interval '1 day'; UPDATE river_job SET state = 'available'`)
	f.eventually("it is delivered", func() bool { return f.holds(n.db, `NOT EXISTS (SELECT FROM river_job WHERE finalized_at IS NULL)`) })
	leadership.refreshing.Unlock()
	f.expectMiss(n, "never started")
}
