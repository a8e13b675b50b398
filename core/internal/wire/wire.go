// Package wire turns typed calls into bytes and back.
//
// A call is a method's name and a JSON request, and its response is JSON too.
// An error keeps its text on the way, and errors.Is still finds core's
// sentinels in it.
package wire

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/belfry-scheduler/belfry/core"
)

// A Caller takes a call to whoever answers it. It returns an error only if it
// fails itself: the method's error travels inside the response.
type Caller = func(ctx context.Context, method string, request []byte) (response []byte, err error)

// Methods are the calls that an S answers, by name.
type Methods[S any] map[string]func(S, context.Context, []byte) (response []byte, err error)

// None stands for no argument or no result.
type None struct{}

// A reply is what a response holds: an error, or else a result.
type reply[Out any] struct {
	Error  *carriedError `json:"error,omitzero"`
	Result Out           `json:"result,omitzero"`
}

// Define adds the serving end of a method to a set and returns its calling end,
// so that the two cannot disagree about its name or its types.
func Define[S, In, Out any](set Methods[S], name string, do func(S, context.Context, In) (Out, error)) func(context.Context, Caller, In) (Out, error) {
	set[name] = func(server S, ctx context.Context, request []byte) ([]byte, error) {
		var in In
		if err := json.Unmarshal(request, &in); err != nil {
			return nil, fmt.Errorf("%w request to %s: %w", core.ErrInvalid, name, err)
		}
		out, err := do(server, ctx, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(reply[Out]{Result: out})
	}
	return func(ctx context.Context, call Caller, in In) (zero Out, _ error) {
		request, err := json.Marshal(in)
		if err != nil {
			return zero, fmt.Errorf("%w request to %s: %w", core.ErrInvalid, name, err)
		}
		response, err := call(ctx, name, request)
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

// Has reports whether a method is in the set.
func (set Methods[S]) Has(method string) bool { return set[method] != nil }

// Serve answers one call by asking server.
func (set Methods[S]) Serve(ctx context.Context, server S, method string, request []byte) (response []byte) {
	if !set.Has(method) {
		return Refusal(fmt.Errorf("%w: the scheduler has no method %q; is it another version?", errors.ErrUnsupported, method))
	}
	response, err := set[method](server, ctx, request)
	if err != nil {
		return Refusal(err)
	}
	return response
}
