package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
)

var (
	// ErrReadOnly refuses a change on a connection that may only read.
	ErrReadOnly = errors.New("this connection is read-only, so nothing was changed")
	// ErrNoNode refuses a call that needs a running node of a cluster.
	ErrNoNode = errors.New("no node of the cluster is running")
)

// sentinels are the errors that keep their identity, by their names on the wire.
var sentinels = map[string]error{
	"invalid":     core.ErrInvalid,
	"not-found":   core.ErrNotFound,
	"exists":      core.ErrExists,
	"never-fires": core.ErrNeverFires,
	"in-use":      core.ErrInUse,
	"owned":       core.ErrOwned,
	"no-run":      core.ErrNoRun,
	"journal":     core.ErrJournal,
	"unsaved":     core.ErrUnsaved,
	"stopped":     core.ErrStopped,
	"not-running": core.ErrNotRunning,
	"read-only":   ErrReadOnly,
	"no-node":     ErrNoNode,
	"unsupported": errors.ErrUnsupported,
	"canceled":    context.Canceled,
	"deadline":    context.DeadlineExceeded,
}

// A carriedError is an error as it crosses a transport.
type carriedError struct {
	Text  string   `json:"text"`
	Wraps []string `json:"wraps,omitempty"` // keys of sentinels
}

func (e *carriedError) Error() string { return e.Text }

func (e *carriedError) Is(target error) bool {
	return slices.ContainsFunc(e.Wraps, func(name string) bool { return errors.Is(sentinels[name], target) })
}

// Refusal returns the response that makes a call fail with err.
func Refusal(err error) (response []byte) {
	carried := &carriedError{Text: err.Error()}
	for name, sentinel := range sentinels {
		if errors.Is(err, sentinel) {
			carried.Wraps = append(carried.Wraps, name)
		}
	}
	response, _ = json.Marshal(reply[None]{Error: carried}) // strings always marshal
	return response
}

// Refused returns the error that a response carries, or nil, without reading a result.
func Refused(response []byte) error {
	if !bytes.HasPrefix(response, []byte(`{"error":{`)) {
		return nil
	}
	var r reply[None]
	if err := json.Unmarshal(response, &r); err != nil {
		return err
	}
	return r.Error
}
