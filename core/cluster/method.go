package cluster

import (
	"context"
	"encoding/json"

	"github.com/belfry-scheduler/belfry/core/remote"
)

// methods are the calls that an S answers besides those of a core.Control, by name.
type methods[S any] map[string]func(S, context.Context, []byte) (response []byte, err error)

// A caller takes a call to whoever answers it.
type caller func(ctx context.Context, method string, request []byte) ([]byte, error)

type (
	none          struct{}
	result[T any] struct{ Result T }
)

// define adds a method to a set, and returns its calling end.
func define[S, In, Out any](set methods[S], name string, do func(S, context.Context, In) (Out, error)) func(context.Context, caller, In) (Out, error) {
	set[name] = func(server S, ctx context.Context, request []byte) ([]byte, error) {
		var in In
		if err := json.Unmarshal(request, &in); err != nil {
			return nil, err
		}
		out, err := do(server, ctx, in)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result[Out]{out})
	}
	return func(ctx context.Context, call caller, in In) (zero Out, _ error) {
		request, err := json.Marshal(in)
		if err != nil {
			return zero, err
		}
		response, err := call(ctx, name, request)
		if err != nil {
			return zero, err
		}
		if err := remote.Refused(response); err != nil {
			return zero, err
		}
		var out result[Out]
		err = json.Unmarshal(response, &out)
		return out.Result, err
	}
}

// serve answers a call, if its method is in the set.
func (set methods[S]) serve(ctx context.Context, server S, method string, request []byte) (response []byte, ok bool) {
	do, ok := set[method]
	if !ok {
		return nil, false
	}
	response, err := do(server, ctx, request)
	if err != nil {
		return remote.Refusal(err), true
	}
	return response, true
}
