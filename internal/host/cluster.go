package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/core/remote"
)

// A clusterNode is a cluster's node as a [Scheduler].
type clusterNode struct {
	*engine.Node
	place *place
	files *clusterFiles
}

func joinCluster(ctx context.Context, config Config, opts core.Options, answer func(context.Context, []byte) []byte) (Scheduler, error) {
	p, err := takePlace(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("join the cluster at %s: %w", config.State, err)
	}
	p.arrangeStandIn(config)
	node, err := engine.Join(ctx, string(config.State), engine.Config{
		Options: engine.Options{Name: config.Node, Queues: config.Queues, Lease: config.Lease, Logger: opts.Logger},
		Place:   p, Answer: answer, Alerts: opts.Alerts, Boot: opts.Boot,
	})
	if err != nil {
		p.close()
		return nil, fmt.Errorf("join the cluster at %s: %w", config.State, err)
	}
	n := &clusterNode{Node: node, place: p}
	n.files, err = previousFiles(ctx, n, config.Files)
	if err != nil {
		return nil, errors.Join(err, n.Shutdown(ctx))
	}
	return n, nil
}

// Note answers only for the note that lists this node's files.
func (n *clusterNode) Note(name string) string {
	if name != filesNote {
		return ""
	}
	return n.files.note()
}

func (n *clusterNode) Shutdown(ctx context.Context) error {
	defer n.place.close()
	return n.Node.Shutdown(ctx)
}

func (n *clusterNode) Detach(ctx context.Context) error {
	defer n.place.close()
	return n.Node.Detach(ctx)
}

// Busy returns how many runs are going in this process. It asks no other node.
func (h *Host) Busy(ctx context.Context) int {
	if n, ok := h.Scheduler.(*clusterNode); ok {
		return n.Busy()
	}
	snapshot, _ := h.Snapshot(ctx, core.View{}) // a status alone cannot fail
	return snapshot.Status.Busy
}

// Leads reports whether this process decides what fires, as one outside a cluster always does.
func (h *Host) Leads() bool {
	n, ok := h.Scheduler.(*clusterNode)
	return !ok || n.Leads()
}

// fileTarget returns what a scheduler's job files are loaded into.
func fileTarget(s Scheduler) Target {
	if n, ok := s.(*clusterNode); ok {
		return n.files
	}
	return s
}

// A clusterConn is a [Conn] to a cluster.
type clusterConn struct {
	core.Control
	client *engine.Client
}

func connectCluster(ctx context.Context, state State, access Access) (Conn, error) {
	client, err := engine.Connect(ctx, string(state), engine.ClientOptions{Create: access.Create, LiveOnly: access.LiveOnly})
	switch {
	case errors.Is(err, engine.ErrNoCluster) && access.LiveOnly:
		return nil, ErrNoScheduler
	case errors.Is(err, engine.ErrNoCluster):
		return nil, fmt.Errorf("%w at %s", ErrNoState, state)
	case err != nil:
		return nil, fmt.Errorf("reach the cluster at %s: %w", state, err)
	}
	conn := clusterConn{client, client}
	if access.ReadOnly {
		conn.Control = remote.ReadOnly(client)
	}
	return conn, nil
}

func (c clusterConn) Info(ctx context.Context) (info Info, _ error) {
	files, err := c.client.Files(ctx)
	if errors.Is(err, engine.ErrNoNode) {
		return info, ErrNoScheduler
	} else if err != nil {
		return info, err
	}
	for _, f := range files {
		info.Files = append(info.Files, f.Path)
	}
	slices.Sort(info.Files)
	info.Files = slices.Compact(info.Files)
	live, err := c.client.Live(ctx)
	if live {
		info.Holder = "cluster"
	}
	return info, err
}

func (c clusterConn) Close() error { return c.client.Close() }

// PickNodes returns the cluster's nodes that a command is for: the named one, all
// of them, or else the only one on this machine or the only one that there is.
func PickNodes(ctx context.Context, conn Conn, named []string, all bool) ([]string, error) {
	peers, err := conn.(clusterConn).client.Peers(ctx)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname() // with none, no node is local
	var names, local []string
	for _, p := range peers {
		names = append(names, p.Name)
		if p.Host == machine {
			local = append(local, p.Name)
		}
	}
	switch {
	case len(names) == 0:
		return nil, ErrNoScheduler
	case len(named) > 0 && slices.Contains(names, named[0]):
		return named, nil
	case len(named) > 0:
		return nil, fmt.Errorf("no node called %q is running; these are: %s", named[0], strings.Join(names, ", "))
	case all || len(names) == 1:
		return names, nil
	case len(local) == 1:
		return local, nil
	}
	return nil, fmt.Errorf("name one of these nodes, or give --all: %s", strings.Join(names, ", "))
}

// Forget removes from a cluster the files of a node that has gone, and returns their paths.
func Forget(ctx context.Context, conn Conn, owner string) ([]string, error) {
	c, ok := conn.(clusterConn)
	if !ok {
		return nil, errors.New("only a cluster has nodes to forget")
	}
	files, err := c.client.Files(ctx)
	if err != nil {
		return nil, err
	}
	var gone []string
	for _, f := range files {
		if !f.InUse && !slices.Contains(gone, f.Owner) {
			gone = append(gone, f.Owner)
		}
	}
	if len(gone) == 0 {
		return nil, errors.New("there is nothing to forget: no node has stopped and left files behind")
	}
	if !slices.Contains(gone, owner) {
		return nil, fmt.Errorf("%q is not among the nodes that have stopped and left files behind: %s", owner, strings.Join(gone, ", "))
	}
	return c.client.Forget(ctx, owner)
}
