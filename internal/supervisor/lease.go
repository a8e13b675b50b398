package supervisor

import (
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/pool"
)

var errLeaseEnded = &pool.StopError{Outcome: job.Interrupted, Reason: "the node could not renew its lease"}

// A StandIn is the process that a supervisor starts if its scheduler goes while it has
// one set: the same program, with these arguments.
type StandIn struct {
	Args  []string `json:"args"`
	Stdin string   `json:"stdin,omitzero"`
}

// start returns once the stand-in has been given its input, which the supervisor may not live to do later.
func (s *StandIn) start() error {
	cmd := self(append([]string{"belfry"}, s.Args...)...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	if err := cmd.Start(); err != nil {
		return err
	}
	_, _ = strings.NewReader(s.Stdin).WriteTo(stdin) // it need not read
	go cmd.Wait()                                    //nolint:errcheck // nobody is left to tell
	return nil
}

// SetLease has the supervisors kill all runs at until, and start none after it,
// unless it is called again first. The zero time is never. If there is a stand-in, a
// supervisor is kept running to start it. SetLease does not block.
func (c *Client) SetLease(until time.Time, standIn *StandIn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lease = &lease{until, standIn}
	for _, l := range c.links {
		c.sendLease(l)
	}
	if standIn != nil && c.own == nil {
		go c.ownLink() //nolint:errcheck // the next renewal tries again
	}
}

// sendLease must be called with the lock held.
func (c *Client) sendLease(l *link) {
	if c.lease == nil { // an older supervisor keeps the one that it has
		return
	}
	sent := *c.lease
	if c.own != nil && l != c.own {
		sent.StandIn = nil
	}
	l.send(request{Lease: &sent})
}

func (s *server) renew(l lease) {
	s.lease = l
	s.leaseEnd.Stop()
	if !l.Until.IsZero() {
		s.leaseEnd.Reset(time.Until(l.Until))
	}
}

func (s *server) leaseEnded() bool {
	return !s.lease.Until.IsZero() && time.Now().After(s.lease.Until)
}

// killAll gives no grace, as another node is about to run the same jobs.
func (s *server) killAll() {
	for _, r := range s.runs {
		if r.Ending == nil {
			r.cancel(errLeaseEnded)
			go s.runner.Kill(job.Run{ID: r.ID, Scheduled: r.Scheduled, Process: r.Process})
		}
	}
}

func (s *server) startStandIn() {
	if s.lease.StandIn != nil {
		_ = s.lease.StandIn.start() // without one, the lease runs out
		s.lease.StandIn = nil
	}
}
