package host

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core/cluster/engine"
)

// standInArgs make any program that links this package a stand-in. It takes over
// before main, as a supervisor does.
var standInArgs = []string{"belfry", "stand-in"}

func init() {
	if !slices.Equal(os.Args, standInArgs) {
		return
	}
	_ = os.WriteFile("/proc/self/comm", []byte("belfry-stand-in"), 0) // or Linux shows "exe"
	if err := standIn(context.Background(), os.Stdin); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// turnTimeout is how long a stand-in waits for the process before it to let go.
const turnTimeout = 5 * time.Second

// A standInConfig is what a node leaves for its stand-in. It holds the database's password,
// so the supervisor keeps it in memory and passes it through a pipe.
type standInConfig struct {
	State   State
	Node    string
	Lease   time.Duration
	Dir, ID string // of its place
}

// standIn is the process that a supervisor starts when its node has died. It takes
// the results of the node's commands to the database, until the last has ended or
// the node is back.
func standIn(ctx context.Context, stdin io.Reader) error {
	var c standInConfig
	if err := json.NewDecoder(stdin).Decode(&c); err != nil {
		return err
	}
	logger := slog.New(slog.DiscardHandler) // the node's log has gone with it
	p := newPlace(c.Dir, Config{State: c.State, Logger: logger})
	p.id = c.ID
	defer p.close()
	limited, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	if err := p.AwaitTurn(limited); err != nil {
		return err
	}
	return engine.StandIn(ctx, string(c.State), engine.Config{Options: engine.Options{Name: c.Node, Lease: c.Lease, Logger: logger}, Place: p})
}
