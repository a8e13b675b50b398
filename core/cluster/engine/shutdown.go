package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/internal/graceful"
)

// shutdown holds the stages by which a node stops, in their order.
type shutdown struct {
	grace         context.Context // done when the node's runs are to be interrupted
	interruptRuns context.CancelFunc

	eligible context.Context // done when it is to lead no more
	resign   context.CancelFunc
	campaign sync.WaitGroup

	alive      context.Context // done when it is to stop renewing its lease
	stop       context.CancelFunc
	background sync.WaitGroup

	done chan struct{}
	err  error // readable once done is closed
}

func (s *shutdown) init() {
	s.grace, s.interruptRuns = context.WithCancel(context.Background())
	s.alive, s.stop = context.WithCancel(context.Background())
	s.eligible, s.resign = context.WithCancel(s.alive)
	s.done = make(chan struct{})
}

// Run starts the node, and shuts it down once ctx is done.
func (n *Node) Run(ctx context.Context) error {
	n.Inherit(ctx)
	return graceful.Run(ctx, n.Start, n.Shutdown, n.shutdown.done, n.config.Grace)
}

// Shutdown takes the node out of the cluster. It waits for the node's runs until ctx is done.
func (n *Node) Shutdown(ctx context.Context) error { return n.stop(ctx, n.leave) }

// stop has the node leave in the given way, unless it is leaving already, and waits for that.
func (n *Node) stop(ctx context.Context, leave func() error) error {
	s := &n.shutdown
	first := n.changeMode(core.Stopping, core.Idle, core.Running)
	if first {
		go func() {
			defer close(s.done)
			s.err = leave()
			n.changeMode(core.Stopped, core.Stopping)
		}()
	}
	if n.worker.pool.Holds(ctx) { // a run that called this would wait for itself
		return nil
	}
	defer context.AfterFunc(ctx, s.interruptRuns)()
	<-s.done
	return s.err
}

func (n *Node) leave() error {
	s := &n.shutdown
	n.publishProfile() // which now says that it accepts no runs
	unadopted := len(n.takeInherited())
	isIdle := func(runs int) bool { return runs <= unadopted }
	n.pollRuns(s.grace, isIdle)
	drainErr := n.worker.drain(s.grace)

	ctx, cancel := context.WithTimeout(context.Background(), nodeTimeout)
	defer cancel()
	stored := n.worker.awaitStored(ctx)
	if drainErr == nil {
		n.pollRuns(ctx, isIdle)
	}
	n.flushAlerts()
	s.resign()
	s.campaign.Wait()

	// While a run is unaccounted for, the lease must last to keep its job blocked.
	if drainErr == nil && stored && unadopted == 0 {
		n.endLease()
	}
	return errors.Join(drainErr, n.release())
}

func (n *Node) endLease() {
	n.shutdown.stop()
	if n.config.Place != nil {
		n.config.Place.Vacate()
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = endLease(ctx, n.db, n.lease.Load().id) // if this fails, the lease expires
}

// pollRuns asks the leader how many runs it has on this node or on their way to
// it, until the answer is enough or the leader cannot be asked.
func (n *Node) pollRuns(ctx context.Context, enough func(runs int) bool) {
	for wait := time.Millisecond; ; wait = min(2*wait, heartbeat) {
		runs, err := countRuns(ctx, n.callIdempotent, n.Name())
		if err != nil || enough(runs) {
			return
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

// release stops the node's goroutines and closes its connections.
func (n *Node) release() error {
	s := &n.shutdown
	s.stop()
	ctx, cancel := context.WithTimeout(context.Background(), nodeTimeout)
	defer cancel()
	n.receiver.stop(ctx)
	s.background.Wait()
	s.campaign.Wait()
	n.rpc.close()
	return n.journal.Close()
}
