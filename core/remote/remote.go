// Package remote carries a [core.Control] over any transport.
//
// A call is a method's name and a JSON request, and its answer is JSON too.
// [NewClient] makes calls and [Serve] answers them; a [Transport] moves the
// bytes. An error keeps its text on the way, and errors.Is still finds core's
// sentinels in it. Nothing here retries a call.
package remote

import (
	"context"
	"iter"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
)

// A Transport takes calls to the process that answers them with [Serve].
type Transport interface {
	// Call returns an error only if the transport itself fails. The scheduler's
	// errors travel inside the response.
	Call(ctx context.Context, method string, request []byte) (response []byte, err error)
	Events(ctx context.Context) iter.Seq2[event.Batch, error]
}

// Serve answers one call by asking c.
func Serve(ctx context.Context, c core.Control, method string, request []byte) (response []byte) {
	return methods.Serve(ctx, c, method, request)
}

// Refused returns the error that a response carries, or nil, without reading a
// result. It lets a transport take a call elsewhere after [core.ErrStopped].
func Refused(response []byte) error { return wire.Refused(response) }
