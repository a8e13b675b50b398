package remote

import (
	"context"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

// ErrReadOnly is what [ReadOnly] answers to every change.
var ErrReadOnly = wire.ErrReadOnly

// ReadOnly returns a Control that reads from v and refuses every change.
func ReadOnly(v core.Viewer) core.Control {
	return struct {
		core.Viewer
		core.Operator
	}{v, client{refuser{}}}
}

// A refuser is a transport for an Operator alone, which never asks for events.
type refuser struct{ Transport }

func (refuser) Call(context.Context, string, []byte) ([]byte, error) { return nil, ErrReadOnly }
