package engine

import (
	"sync"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
)

// The reasons why a cluster may have fired nothing before a node took the lead.
const (
	databaseOutage = "the database could not be reached"
	leaderChange   = "the cluster was changing its leader"
	clusterStandby = "the scheduler was in standby"
	nodeSuspended  = "the scheduler was suspended"
)

// downtime is what a node knows of why fires are late, from its own renewals.
// History gives that as the reason for a miss.
type downtime struct {
	mu         sync.Mutex
	cause      string         // should the node take the lead now; empty until it has seen a cluster at work
	lastOutage series.Instant // when it last failed to reach the database
}

// sawLeader notes that a started node is leading, and so that earlier trouble is dealt with.
func (d *downtime) sawLeader() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cause = leaderChange
}

func (d *downtime) sawOutage(now series.Instant) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cause = databaseOutage
	d.lastOutage = now
}

// sawSilence notes that the node has not renewed its lease for a while. With no
// outage to explain that, the process itself was held up.
func (d *downtime) sawSilence() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cause != databaseOutage {
		d.cause = nodeSuspended
	}
}

func (d *downtime) reason() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.cause
}

// whyUnstarted returns the reason for a fire that was committed and did not start on its node.
func (d *downtime) whyUnstarted(fire *dispatch.Fire) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lastOutage >= fire.Fired {
		return "never started, as " + databaseOutage
	}
	return "never started, as its node did not take it"
}
