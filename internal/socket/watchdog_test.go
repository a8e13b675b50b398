package socket

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/remote"
)

// pipes is a listener in memory, which lets a test run under a fake clock.
type pipes struct {
	conns chan net.Conn
	ctx   context.Context
	close context.CancelFunc
}

func (p *pipes) Addr() net.Addr { return &net.UnixAddr{} }

func (p *pipes) Close() error {
	p.close()
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return conn, nil
	case <-p.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	p.conns <- far
	return near, nil
}

// slow is a scheduler whose Start and whose status take a while.
type slow struct {
	core.Control
	start, status time.Duration
	fault         string
}

func pause(ctx context.Context, d time.Duration) error {
	if d == 0 { // in a bubble, a timer that is due at once can crash the race detector
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slow) Start(ctx context.Context) error { return pause(ctx, s.start) }

func (s slow) Snapshot(ctx context.Context, _ core.View) (core.Snapshot, error) {
	return core.Snapshot{Status: core.Status{Fault: s.fault}}, pause(ctx, s.status)
}

func TestCallWaitsForProgressAndForNothingElse(t *testing.T) {
	const never, mayBeMade = 1000 * time.Hour, "; a change may or may not have been made"
	for name, c := range map[string]struct {
		frozen    bool
		startUp   time.Duration
		scheduler slow
		took      time.Duration
		failure   string // how the error ends
	}{
		"slow start":   {startUp: 90 * time.Second, took: 90 * time.Second},
		"long call":    {scheduler: slow{start: time.Hour, status: time.Minute}, took: time.Hour},
		"frozen":       {frozen: true, took: pingInterval + SilenceLimit, failure: "suspended or frozen"},
		"never starts": {startUp: never, took: pingInterval + BusyLimit, failure: "its log may say why"},
		"deadlock":     {scheduler: slow{start: never, status: never}, took: pingInterval + BusyLimit, failure: "say why" + mayBeMade},
		"hung disk":    {scheduler: slow{start: never, fault: "no disk"}, took: SilenceLimit, failure: "no disk" + mayBeMade},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				network := &pipes{conns: make(chan net.Conn, 10)}
				network.ctx, network.close = context.WithCancel(t.Context())
				if !c.frozen {
					server := newServer(&Listener{listener: network}, slog.New(slog.DiscardHandler))
					server.Accept()
					defer server.Close()
					starting := time.AfterFunc(c.startUp, func() { server.Serve(c.scheduler, nil) })
					defer starting.Stop()
				}
				client := NewClient("", false)
				client.transport.DialContext = network.dial
				defer client.Close()

				began := time.Now()
				err := remote.NewClient(client).Start(t.Context())
				if took := time.Since(began); took != c.took {
					t.Errorf("it took %v", took)
				}
				gaveUp := errors.Is(err, ErrNotAnswering) && strings.HasSuffix(err.Error(), c.failure)
				if c.failure == "" && err != nil || c.failure != "" && !gaveUp {
					t.Errorf("got %v", err)
				}
			})
		})
	}
}
