package engine

import (
	"context"

	"github.com/belfry-scheduler/belfry/core"
)

// A leaderDeliverer works only as long as its leadership: the next leader finds
// in the outbox whatever it has not sent.
type leaderDeliverer struct {
	core.Deliverer
	leader *leadership
}

func (d leaderDeliverer) Start(_ context.Context, outbox *core.Outbox) {
	d.Deliverer.Start(d.leader.ctx, outbox)
}

func (l *leadership) deliverer() core.Deliverer {
	if l.config.Alerts == nil {
		return nil
	}
	return leaderDeliverer{l.config.Alerts, l}
}

// watchOutage has a node that has lost the lead report it if the database is the cause.
// Then there may be no next leader, and nobody else to say that nothing fires.
func (n *Node) watchOutage() {
	if n.config.Alerts == nil || n.shutdown.eligible.Err() != nil {
		return
	}
	n.config.Alerts.WatchOutage(n.shutdown.alive, func() string {
		if n.lease.Load().whileInContact().Err() == nil {
			return ""
		}
		return "node " + n.Name() + ", which led, cannot reach the database (another takes over if it can)"
	})
}

// flushAlerts sends a leader's last alerts while it still answers their commands' calls.
func (n *Node) flushAlerts() {
	l := n.leadership.Load()
	if l != nil {
		l.FlushAlerts(l.ctx)
	}
}
