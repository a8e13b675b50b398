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

	// stopMargin is how long before its lease ends a node cancels its runs.
	stopMargin = 2 * time.Second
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

// Options are package cluster's, which documents them and converts its own to these.
type Options struct {
	Name    string
	Workers int
	Grace   time.Duration
	Queues  []string
	Lease   time.Duration
	Logger  *slog.Logger
	Now     func() time.Time
}

// A Config is a node's options, with what only the belfry program sets.
type Config struct {
	Options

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

func (c *Config) setDefaults() {
	c.Lease = cmp.Or(c.Lease, DefaultLease)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Host == "" {
		c.Host, _ = os.Hostname() // names are unique without it
	}
	if c.Name == "" {
		suffix := randomName()
		if c.Place != nil {
			suffix = digest([]byte(c.Place.ID())) // a node keeps its name along with its runs
		}
		c.Name = c.Host + "-" + suffix[:5]
		c.unnamed = true
	}
}

func (c *Config) validate() error {
	const shortestLease = stopMargin + nodeTimeout
	if c.Lease < shortestLease {
		return fmt.Errorf("%w lease %s: the shortest is %s", core.ErrInvalid, c.Lease, shortestLease)
	}
	if printable.Line(c.Name) != c.Name {
		return fmt.Errorf("%w node name %q: it holds a control character or is not UTF-8", core.ErrInvalid, c.Name)
	}
	return nil
}

func (c *Config) placeID() string {
	if c.Place == nil {
		return ""
	}
	return c.Place.ID()
}

// now leaves Now nil for the machine's clock, on which the loop has a more exact alarm.
func (c *Config) now() series.Instant {
	if c.Now == nil {
		return series.InstantOf(time.Now())
	}
	return series.InstantOf(c.Now())
}
