// Package remote carries a [core.Control] over any transport.
//
// A call is a method's name and a JSON request, and its answer is JSON too.
// [NewClient] makes calls and [Serve] answers them; a [Transport] moves the
// bytes. An error keeps its text on the way, and errors.Is still finds core's
// sentinels in it. Nothing here retries a call.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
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
	handle, ok := handlers[method]
	if !ok {
		return Refusal(fmt.Errorf("%w: the scheduler has no method %q; is it another version?", errors.ErrUnsupported, method))
	}
	response, err := handle(ctx, c, request)
	if err != nil {
		return Refusal(err)
	}
	return response
}

// A reply is what a response holds: an error, or else a result.
type reply[Out any] struct {
	Error  *carriedError `json:"error,omitzero"`
	Result Out           `json:"result,omitzero"`
}

// handlers holds the serving end of every method, by name.
var handlers = map[string]func(ctx context.Context, c core.Control, request []byte) ([]byte, error){}

// An operation is the one shape that every method of [core.Control] is given.
type operation[In, Out any] = func(core.Control, context.Context, In) (Out, error)

// define registers the serving end of a method and returns its calling end, so
// that the two cannot disagree about its name or its types.
func define[In, Out any](name string, do operation[In, Out]) func(context.Context, Transport, In) (Out, error) {
	handlers[name] = func(ctx context.Context, c core.Control, request []byte) ([]byte, error) {
		var in In
		if err := json.Unmarshal(request, &in); err != nil {
			return nil, fmt.Errorf("%w request to %s: %w", core.ErrInvalid, name, err)
		}
		out, err := do(c, ctx, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply[Out]{Result: out})
	}
	return func(ctx context.Context, t Transport, in In) (zero Out, _ error) {
		request, err := json.Marshal(in)
		if err != nil {
			return zero, fmt.Errorf("%w request to %s: %w", core.ErrInvalid, name, err)
		}
		response, err := t.Call(ctx, name, request)
		if err != nil {
			return zero, err
		}
		var r reply[Out]
		if err := json.Unmarshal(response, &r); err != nil {
			return zero, fmt.Errorf("read the scheduler's answer to %s: %w", name, err)
		}
		if r.Error != nil {
			return zero, r.Error
		}
		return r.Result, nil
	}
}

// none stands for no argument or no result, and pair for two arguments.
type (
	none           struct{}
	pair[A, B any] struct {
		First  A `json:"first"`
		Second B `json:"second"`
	}
)

func twoArgs[A, B, Out any](do func(core.Control, context.Context, A, B) (Out, error)) operation[pair[A, B], Out] {
	return func(c core.Control, ctx context.Context, in pair[A, B]) (Out, error) {
		return do(c, ctx, in.First, in.Second)
	}
}

func noArgs[Out any](do func(core.Control, context.Context) (Out, error)) operation[none, Out] {
	return func(c core.Control, ctx context.Context, _ none) (Out, error) { return do(c, ctx) }
}

func noResult[In any](do func(core.Control, context.Context, In) error) operation[In, none] {
	return func(c core.Control, ctx context.Context, in In) (none, error) { return none{}, do(c, ctx, in) }
}

func bare(do func(core.Control, context.Context) error) operation[none, none] {
	return func(c core.Control, ctx context.Context, _ none) (none, error) { return none{}, do(c, ctx) }
}

func errorOf(_ none, err error) error { return err }
