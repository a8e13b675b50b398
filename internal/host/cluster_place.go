package host

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"

	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/supervisor"
)

// What a place's folder holds, besides the files of its supervisors.
const (
	placeIDFile = "id"
	nodeLock    = "node.lock" // held by a node for life
	turnLock    = "turn.lock" // held by the node or the stand-in that has the supervisors
)

// killMargin is how long before a lease ends its commands are killed outright.
const killMargin = time.Second

var errPlaceTaken = errors.New("a node of that name is running already")

// A place is an [engine.Place]: a private folder on a node's machine, with the
// supervisors that are found in it.
type place struct {
	*supervisor.Client
	dir, id    string
	node, turn *flock.Flock
	standIn    *supervisor.StandIn // nil for a stand-in

	mu        sync.Mutex
	deadline  time.Time
	recovered bool
	vacated   bool // its lease has ended with no run left
}

var _ engine.Place = (*place)(nil)

func newPlace(dir string, config Config) *place {
	return &place{
		Client: supervisor.New(supervisor.Options{Dir: dir, State: config.State.identity(), Logger: config.Logger}),
		dir:    dir, node: flock.New(filepath.Join(dir, nodeLock)), turn: flock.New(filepath.Join(dir, turnLock)),
	}
}

// takePlace returns the place that this node had before, if there is one. With no
// home that it can write to, it makes one that only a restart or a stand-in finds.
func takePlace(ctx context.Context, config Config) (*place, error) {
	p, err := findPlace(ctx, config)
	if err == nil || errors.Is(err, errPlaceTaken) || ctx.Err() != nil {
		return p, err
	}
	dir, tempErr := os.MkdirTemp("", "belfry-node-")
	if tempErr != nil {
		return nil, fmt.Errorf("the node needs a folder for its supervisor, so set XDG_STATE_HOME to one that it can write to: %w", err)
	}
	return claimPlace(ctx, dir, config)
}

// findPlace takes the first place that is free, of those for the cluster and the node's name.
func findPlace(ctx context.Context, config Config) (*place, error) {
	if config.Handover != nil && config.Handover.Place != "" {
		return claimPlace(ctx, config.Handover.Place, config)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", config.State.identity(), config.Node))
	for n := 1; ; n++ {
		p, err := claimPlace(ctx, filepath.Join(xdg.StateHome, "belfry-nodes", fmt.Sprintf("%x-%d", key[:6], n)), config)
		if config.Node != "" || !errors.Is(err, errPlaceTaken) {
			return p, err
		}
	}
}

func claimPlace(ctx context.Context, dir string, config Config) (*place, error) {
	p := newPlace(dir, config)
	timeout := claimTimeout
	if config.Node == "" { // it can do with another
		timeout = 5 * lockInterval
	}
	// A node that stops removes the folder, so a lock may be on a file that is gone.
	for began := time.Now(); ; time.Sleep(lockInterval) {
		if err := errors.Join(ctx.Err(), os.MkdirAll(dir, 0o700)); err != nil {
			return nil, err
		}
		if _, err := p.node.TryLock(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if inPlace(p.node) {
			break
		}
		p.node.Close()
		if time.Since(began) > timeout {
			return nil, fmt.Errorf("%w: %s", errPlaceTaken, config.Node)
		}
	}
	if err := p.identify(); err != nil {
		p.node.Close()
		return nil, err
	}
	return p, nil
}

// identify reads or makes up the folder's ID. The host's name tells apart machines
// that were copied from one image.
func (p *place) identify() error {
	path := filepath.Join(p.dir, placeIDFile)
	id, err := os.ReadFile(path)
	if len(id) == 0 {
		id = []byte(rand.Text())
		err = os.WriteFile(path, id, 0o600)
	}
	machine, _ := os.Hostname() // the ID is nearly always enough
	p.id = machine + " " + string(id)
	return err
}

// arrangeStandIn has the supervisor start a stand-in, should this process die.
func (p *place) arrangeStandIn(config Config) {
	stdin, _ := json.Marshal(standInConfig{config.State, config.Node, config.Lease, p.dir, p.id}) // plain data always marshals
	p.standIn = &supervisor.StandIn{Args: standInArgs[1:], Stdin: string(stdin)}
}

func (p *place) ID() string { return p.id }

func (p *place) HasNode() bool {
	free, err := p.node.TryRLock()
	p.node.Close()
	return err != nil || !free
}

func (p *place) AwaitTurn(ctx context.Context) error {
	_, err := p.turn.TryLockContext(ctx, lockInterval)
	return err
}

func (p *place) Recover(unfinished []job.Run) {
	p.Client.Recover(unfinished)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.recovered = true
	p.SetLease(p.deadline, p.standIn)
}

func (p *place) Renewed(until time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.deadline = until.Add(-killMargin)
	if p.recovered && !p.vacated {
		p.SetLease(p.deadline, p.standIn)
	}
}

func (p *place) Vacate() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.vacated = true
	p.SetLease(time.Time{}, nil)
}

// close follows the node's shutdown. It removes the folder if nobody needs what is in it.
func (p *place) close() {
	p.Close()
	_, _ = p.node.TryLock() // a node has it already
	if p.vacated && p.node.Locked() {
		_ = os.RemoveAll(p.dir) // what stays is used again
	}
	p.turn.Close()
	p.node.Close()
}
