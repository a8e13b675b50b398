package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/internal/printable"
)

const (
	// DefaultLease is the lease of a node that sets none.
	DefaultLease = 5 * time.Minute
	// StopTime is how long before its lease ends a node cancels its runs.
	StopTime = 2 * time.Second

	// heartbeat is how often a node renews its lease, and the leader checks on the nodes.
	heartbeat = 250 * time.Millisecond
	// nodeTimeout is how long after its last renewal a node gets no more runs, and
	// loses the lead. The database's view "present" holds the same figure.
	nodeTimeout = 3 * time.Second
	// contactTimeout is how long a leader that cannot renew its lease goes on trying
	// to lead. By then any other node that reaches the database has been elected.
	contactTimeout = 2 * nodeTimeout
	// retryWait spaces the attempts at something that needs the database or a leader.
	retryWait = 50 * time.Millisecond
)

// Options configure a [Node]. Package cluster documents the first group.
type Options struct {
	Name    string
	Workers int
	Grace   time.Duration
	Queues  []string
	Lease   time.Duration
	Logger  *slog.Logger
	Now     func() time.Time

	// Place, if set, runs the node's commands and requests, which then outlive its process.
	Place Place
	// Answer, if set, answers [Client.Ask].
	Answer func(ctx context.Context, request []byte) (response []byte)
	// Alerts sends the cluster's alerts and pings while this node leads.
	Alerts core.Deliverer
	// Host and Boot identify the machine and this boot of it, for [Node.SetFiles].
	// Host is the machine's name if empty.
	Host, Boot string

	unnamed bool // Name was made up
}

func (o *Options) setDefaults() {
	o.Lease = cmp.Or(o.Lease, DefaultLease)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	if o.Host == "" {
		o.Host, _ = os.Hostname() // names are unique without it
	}
	if o.Name == "" {
		suffix := randomName()
		if o.Place != nil {
			suffix = digest([]byte(o.Place.ID())) // a node keeps its name along with its runs
		}
		o.Name = o.Host + "-" + suffix[:5]
		o.unnamed = true
	}
}

func (o *Options) validate() error {
	const shortestLease = StopTime + nodeTimeout
	if o.Lease < shortestLease {
		return fmt.Errorf("%w lease %s: the shortest is %s", core.ErrInvalid, o.Lease, shortestLease)
	}
	if printable.Line(o.Name) != o.Name {
		return fmt.Errorf("%w node name %q: it holds a control character or is not UTF-8", core.ErrInvalid, o.Name)
	}
	return nil
}

func (o *Options) placeID() string {
	if o.Place == nil {
		return ""
	}
	return o.Place.ID()
}

// now leaves Now nil for the machine's clock, on which the loop has a more exact alarm.
func (o *Options) now() series.Instant {
	if o.Now == nil {
		return series.InstantOf(time.Now())
	}
	return series.InstantOf(o.Now())
}
