package socket

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/belfry-scheduler/belfry/core/event"
)

// ErrNoScheduler is returned for a request that no scheduler took up.
var ErrNoScheduler = errors.New("no scheduler is running")

// ErrUnanswered is wrapped for a call that a scheduler took up and did not finish.
var ErrUnanswered = errors.New("the scheduler went away before it answered")

// A Client is a [remote.Transport] to whichever scheduler listens on a socket at
// the time of each call, so it outlives a restart.
type Client struct {
	transport *http.Transport
	readOnly  bool
}

// NewClient returns a client of the socket at path. The server refuses every
// change that a readOnly client asks for.
func NewClient(path string, readOnly bool) *Client {
	return &Client{readOnly: readOnly, transport: &http.Transport{
		DialContext:           func(ctx context.Context, _, _ string) (net.Conn, error) { return DialRaw(ctx, path) },
		DisableCompression:    true,
		ExpectContinueTimeout: math.MaxInt64,
	}}
}

// Close drops the connections that are not in use.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Listening reports whether a scheduler has the socket, even one that is still starting.
func (c *Client) Listening(ctx context.Context) bool {
	conn, err := c.transport.DialContext(ctx, "", "")
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// Info asks who holds the socket. It waits for a scheduler that is starting.
func (c *Client) Info(ctx context.Context) (Info, error) {
	ctx, stop := c.watched(ctx)
	defer stop()
	body, err := c.send(ctx, http.MethodGet, "/info", nil)
	if err != nil {
		return Info{}, err
	}
	defer body.Close()
	var info Info
	err = json.NewDecoder(body).Decode(&info)
	return info, orCause(ctx, err)
}

// Call makes one call of package remote. It waits for as long as the scheduler
// shows signs of life, and otherwise fails with [ErrNotAnswering].
func (c *Client) Call(ctx context.Context, method string, request []byte) ([]byte, error) {
	ctx, stop := c.watched(ctx)
	defer stop()
	body, err := c.send(ctx, http.MethodPost, "/call/"+method, request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	response, err := io.ReadAll(body)
	if err != nil {
		return nil, unanswered(ctx, err)
	}
	return response, nil
}

// Events yields the scheduler's events, and ends with an error.
func (c *Client) Events(ctx context.Context) iter.Seq2[event.Batch, error] {
	return func(yield func(event.Batch, error) bool) {
		body, err := c.send(ctx, http.MethodGet, "/events", nil)
		if err != nil {
			yield(event.Batch{}, err)
			return
		}
		defer body.Close()
		lines := json.NewDecoder(body)
		for {
			var batch event.Batch
			if err := lines.Decode(&batch); err != nil {
				yield(event.Batch{}, orCause(ctx, ErrNoScheduler))
				return
			}
			if !yield(batch, nil) {
				return
			}
		}
	}
}

// send holds a request's body back until the server asks for it. A failure before
// that point proves that the call was not carried out, and may be made elsewhere.
func (c *Client) send(ctx context.Context, verb, path string, body []byte) (io.ReadCloser, error) {
	var delivered atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got100Continue: func() { delivered.Store(true) }})
	request, err := http.NewRequestWithContext(traced, verb, "http://belfry"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if len(body) > 0 {
		request.Header.Set("Expect", "100-continue")
	}
	if c.readOnly {
		request.Header.Set(readOnlyHeader, "true")
	}
	response, err := c.transport.RoundTrip(request)
	switch {
	case err != nil && delivered.Load():
		return nil, unanswered(ctx, err)
	case err != nil:
		return nil, orCause(ctx, &absentError{err})
	case response.StatusCode != http.StatusOK:
		response.Body.Close()
		return nil, fmt.Errorf("the scheduler answers %s to %s", response.Status, path)
	}
	return response.Body, nil
}

// An absentError is [ErrNoScheduler] with its cause. That is there for errors.Is,
// and left out of the text, where it would tell a user nothing.
type absentError struct{ cause error }

func (a *absentError) Error() string   { return ErrNoScheduler.Error() }
func (a *absentError) Unwrap() []error { return []error{ErrNoScheduler, a.cause} }

// unanswered is the error of a call that the scheduler did receive.
func unanswered(ctx context.Context, cause error) error {
	err := orCause(ctx, fmt.Errorf("%w (%w)", ErrUnanswered, cause))
	if errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w; a change may or may not have been made", err)
}

// orCause returns err or, if that comes of the end of ctx, why ctx ended.
func orCause(ctx context.Context, err error) error {
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case errors.Is(context.Cause(ctx), ErrNotAnswering):
		return context.Cause(ctx)
	}
	return ctx.Err()
}
