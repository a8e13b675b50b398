package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
)

var (
	errLeaseExpired = errors.New("the node could not renew its lease")
	errNameTaken    = errors.New("a node of that name is running already")
)

// A lease is a node's row in the table nodes, which it renews at each heartbeat.
// A node whose lease has expired joins again under a new one, so that no run
// that was given up with the old one can start.
type lease struct {
	node *Node
	id   int64
	ctx  context.Context // done once it has expired
	end  context.CancelCauseFunc

	renewing sync.Mutex
	conn     *pgx.Conn // not from the pool, so that load cannot delay a renewal; nil when broken
	profile  []byte    // as last stored

	mu    sync.Mutex
	until time.Time // when runs must be cancelled
	timer *time.Timer
	// contact is done once there has been no renewal for contactTimeout. The next renewal replaces it.
	contact     context.Context
	loseContact *time.Timer
}

func (n *Node) takeLease(ctx context.Context, inherit bool) (*lease, error) {
	conn, err := n.db.Dial(ctx)
	if err != nil {
		return nil, err
	}
	l := &lease{node: n, conn: conn, profile: n.profile().encode()}
	asked := time.Now()
	if err := pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return l.insert(ctx, tx, inherit) }); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	l.ctx, l.end = context.WithCancelCause(n.shutdown.alive)
	l.contact = l.ctx
	l.until = asked.Add(n.config.Lease - stopMargin)
	l.timer = time.AfterFunc(time.Until(l.until), func() { l.end(errLeaseExpired) })
	l.extend(asked)
	return l, nil
}

// insert fails while another node has the name or the place. A stand-in needs no name of its own.
func (l *lease) insert(ctx context.Context, tx pgx.Tx, inherit bool) error {
	n := l.node
	if err := n.db.Lock(ctx, tx, "join as "+n.Name()); err != nil {
		return err
	}
	if n.role == roleStandIn && n.config.Place.HasNode() {
		return errNodeIsBack
	}
	err := tx.QueryRow(ctx, `INSERT INTO nodes (name, address, profile, lease, format, place, role) SELECT $1, $2, $3, $4, $5, $6, $7
		WHERE NOT EXISTS (SELECT FROM present WHERE name = $1 AND address <> $2 AND role = 'node' AND ($7 = 'node' OR place = $6)) RETURNING id`,
		n.Name(), n.rpc.address, l.profile, n.config.Lease, pg.Cluster.Format(), n.config.placeID(), n.role).Scan(&l.id)
	if errors.Is(err, pgx.ErrNoRows) {
		return fmt.Errorf("%w: %s", errNameTaken, n.Name())
	}
	if err == nil && inherit {
		err = inheritTasks(ctx, tx, n.config.placeID(), l.id)
	}
	if err != nil {
		return err
	}
	return n.db.CheckFormats(ctx) // from here on, the lease keeps a migration out
}

// takeFirstLease waits a little for a name that is taken. It may be that of this
// node's last process, whose end the database has yet to notice.
func (n *Node) takeFirstLease(ctx context.Context) (*lease, error) {
	deadline := time.Now().Add(nodeTimeout + heartbeat)
	for {
		l, err := n.takeLease(ctx, n.config.Place != nil)
		if !errors.Is(err, errNameTaken) || time.Now().After(deadline) {
			return l, err
		}
		if !sleep(ctx, heartbeat) {
			return nil, err
		}
	}
}

// keepLeases keeps the node in the cluster, under one lease after another.
func (n *Node) keepLeases(l *lease) {
	for {
		l.renewUntilExpired()
		if n.shutdown.alive.Err() != nil || n.role == roleStandIn {
			return
		}
		n.downtime.sawSilence()
		n.worker.interrupt(errLeaseExpired.Error())
		n.config.Logger.Error("the node could not renew its lease, and has interrupted its runs", "node", n.Name())
		l = n.rejoin()
		if l == nil {
			return
		}
		n.lease.Store(l)
		n.config.Logger.Info("the node has joined the cluster again", "node", n.Name())
	}
}

// rejoin returns a new lease, or nil if the node is shut down first.
func (n *Node) rejoin() (l *lease) {
	ctx := n.shutdown.alive
	lastRefusal := ""
	retry(ctx, func() (err error) {
		l, err = n.takeLease(ctx, false)
		refused := errors.Is(err, errNameTaken) || errors.Is(err, pg.ErrNewerFormat)
		switch {
		case refused && err.Error() != lastRefusal:
			lastRefusal = err.Error()
			n.config.Logger.Error("the node cannot join the cluster again, and takes no runs", "node", n.Name(), "error", err)
		case !refused && err != nil:
			n.downtime.sawOutage(n.config.now())
		}
		return err
	})
	return l
}

// renewUntilExpired renews the lease at each heartbeat, and tells the node when no other leads.
func (l *lease) renewUntilExpired() {
	defer l.disconnect()
	defer l.timer.Stop() // it would keep a node that has stopped in memory
	n := l.node
	failing := false
	for {
		vacant, err := l.renew()
		outage := err != nil && l.ctx.Err() == nil
		if outage {
			n.downtime.sawOutage(n.config.now())
		}
		if outage && !failing {
			n.config.Logger.Error("the node cannot reach the database", "error", err)
			n.db.Reset() // the pool's connections are probably dead too
		}
		if err == nil && failing {
			n.config.Logger.Info("the node reaches the database again")
		}
		failing = err != nil
		if vacant {
			n.noLeader.notify()
		}
		if !sleep(l.ctx, heartbeat) {
			return
		}
	}
}

// renew extends the lease and stores the node's profile. It reports whether no
// other node leads, which is also so while this one does.
func (l *lease) renew() (vacant bool, err error) {
	l.renewing.Lock()
	defer l.renewing.Unlock()
	ctx, cancel := context.WithTimeout(l.ctx, nodeTimeout)
	defer cancel()
	if l.conn == nil {
		l.conn, err = l.node.db.Dial(ctx)
		if err != nil {
			return false, err
		}
	}
	current := l.node.profile().encode()
	var changed, leaders []byte // profiles
	if !bytes.Equal(current, l.profile) {
		changed = current
	}
	asked := time.Now()
	err = l.conn.QueryRow(ctx, `UPDATE nodes SET renewed = now(), backend = pg_backend_pid(), profile = coalesce($2, profile) WHERE id = $1
		RETURNING (SELECT present.profile FROM present JOIN leader ON lease_id = present.id WHERE lease_id <> $1)`, l.id, changed).Scan(&leaders)
	if errors.Is(err, pgx.ErrNoRows) {
		l.end(errLeaseExpired)
	}
	if err != nil {
		l.conn.Close(ctx)
		l.conn, l.profile = nil, nil
		return false, err
	}
	l.profile = current
	if isAccepting(leaders) {
		l.node.downtime.sawLeader()
	}
	l.extend(asked)
	return leaders == nil, nil
}

// extend counts from before the database was asked, and so errs on the safe side.
func (l *lease) extend(asked time.Time) {
	if !l.valid() {
		l.end(errLeaseExpired)
		return
	}
	config := &l.node.config
	if config.Place != nil {
		config.Place.Renewed(asked.Add(config.Lease))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until = asked.Add(config.Lease - stopMargin)
	l.timer.Reset(time.Until(l.until))
	if l.loseContact != nil && l.loseContact.Stop() {
		l.loseContact.Reset(contactTimeout)
		return
	}
	contact, lose := context.WithCancel(l.ctx)
	l.contact = contact
	l.loseContact = time.AfterFunc(contactTimeout, func() {
		if l.ctx.Err() == nil {
			l.node.downtime.sawSilence()
		}
		lose()
	})
}

// whileInContact returns a context that is done once the node has been cut off for
// too long to lead. Its runs go on for longer, until the lease expires.
func (l *lease) whileInContact() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.contact
}

// valid reads the clock, since the timer is late in a process that was frozen.
func (l *lease) valid() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ctx.Err() == nil && time.Now().Before(l.until)
}

func (l *lease) disconnect() {
	l.renewing.Lock()
	defer l.renewing.Unlock()
	if l.conn != nil {
		l.conn.Close(l.ctx)
		l.conn = nil
	}
}

func endLease(ctx context.Context, db *pg.Pool, id int64) error {
	_, err := db.Exec(ctx, `DELETE FROM nodes WHERE id = $1`, id)
	return err
}
