package engine

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
	"github.com/belfry-scheduler/belfry/core/journal/postgres"
	"github.com/belfry-scheduler/belfry/core/remote"
)

// clusterBoot is every leader's [core.Options.Boot]: a change of leader is no reboot.
const clusterBoot = "cluster"

// leaderMethods are what a leader answers besides the methods of a [core.Control].
var leaderMethods = wire.Methods[*leadership]{}

// A leadership is one process's time as the leader, from an election until the
// next: a scheduler whose journal is a [fence] and whose pool is a [dispatcher].
type leadership struct {
	*core.Scheduler
	node       *Node // nil for a client on the stored state, which fires nothing
	config     *Config
	db         *pg.Pool
	rpc        *endpoint
	epoch      int64
	fence      *fence
	dispatcher *dispatcher
	files      fileRegistry

	ctx         context.Context // done once it takes no more calls
	end         context.CancelFunc
	callsCtx    context.Context // done once the calls that it took have had their time
	cancelCalls context.CancelFunc
	deposed     context.Context // done once it must assume that another node leads
	markDeposed context.CancelFunc
	calls       sync.RWMutex // held for reading by each call

	refreshing sync.Mutex // held while the members or the mode are brought up to date
	notices    []string   // those about nodes that the scheduler shows

	mu        sync.Mutex
	feeds     map[string]chan event.Batch
	confirmed time.Time // when it last knew that it leads
}

// openLeadership loads the schedule for an epoch that has been won. Nothing
// fires yet. downtime is the reason to give for the fires missed until then.
func openLeadership(ctx context.Context, j *postgres.Journal, rpc *endpoint, config *Config, epoch int64, downtime string) (*leadership, error) {
	db := j.Pool()
	if err := db.CheckFormats(ctx); err != nil {
		return nil, err
	}
	standby, err := inStandby(ctx, db)
	if err != nil {
		return nil, err
	}
	if standby {
		downtime = clusterStandby
	}
	l := &leadership{config: config, db: db, rpc: rpc, epoch: epoch, feeds: map[string]chan event.Batch{}}
	l.ctx, l.end = context.WithCancel(context.Background())
	l.callsCtx, l.cancelCalls = context.WithCancel(context.Background())
	l.deposed, l.markDeposed = context.WithCancel(context.Background())
	l.fence = newFence(j, l)
	l.dispatcher = newDispatcher(l)
	l.Scheduler, err = core.Open(ctx, l.fence, core.Options{
		Now: config.Now, Downtime: downtime, Boot: clusterBoot, Alerts: l.deliverer(),
		AcceptAll: true, // a job waits for a node that can run it
		// The failed commits of a deposed leader are no fault of the journal.
		Logger: mutedLogger(config.Logger, func(slog.Level) bool { return l.fence.closed() }),
	})
	if err != nil {
		return nil, err
	}
	if err := l.files.load(l); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// depose ends the leadership with no further commit.
func (l *leadership) depose() {
	l.markDeposed()
	l.fence.shut()
	l.end()
}

// close ends the leadership, after the calls that it has taken. Runs go on where they are.
func (l *leadership) close() {
	l.end()
	defer time.AfterFunc(nodeTimeout, l.depose).Stop() // the database may be away
	defer time.AfterFunc(time.Second, l.cancelCalls).Stop()
	l.calls.Lock()
	defer l.calls.Unlock()
	_ = l.Shutdown(context.Background()) // the next leader redoes whatever is not saved
}

// serve answers a call. If the leadership ends meanwhile, the error says whether
// the call may be made again, of the next leader.
func (l *leadership) serve(ctx context.Context, method string, request []byte) ([]byte, error) {
	if !l.calls.TryRLock() {
		return nil, errDeclined
	}
	defer l.calls.RUnlock()
	if l.ctx.Err() != nil {
		return nil, errDeclined
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(l.callsCtx, cancel)()

	uncertainBefore := l.fence.uncertainCommits.Load()
	var response []byte
	if leaderMethods.Has(method) {
		response = leaderMethods.Serve(ctx, l, method, request)
	} else {
		response = remote.Serve(ctx, l, method, request)
	}
	refusal := wire.Refused(response)
	cutShort := l.callsCtx.Err() != nil && errors.Is(refusal, context.Canceled)
	fencedOut := l.fence.closed() && errors.Is(refusal, core.ErrJournal)
	switch {
	case cutShort:
		return nil, errNoAnswer
	case !fencedOut:
		return response, nil
	case l.fence.uncertainCommits.Load() != uncertainBefore:
		return nil, errNoAnswer
	}
	return nil, errDeclined
}

// confirm checks that there has been no election since, and ends the leadership if there has.
func (l *leadership) confirm(ctx context.Context) error {
	asked := time.Now()
	var epoch int64
	if err := l.db.QueryRow(ctx, `SELECT epoch FROM leader`).Scan(&epoch); err != nil {
		return err
	}
	if epoch != l.epoch {
		l.depose()
		return errDeposed
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.confirmed = asked
	return nil
}

// surelyLeads reports that the last confirmation is too recent for another node to have been elected.
func (l *leadership) surelyLeads() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.confirmed) < nodeTimeout-2*heartbeat
}
