package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/internal/wire"
	"github.com/belfry-scheduler/belfry/internal/actor"
)

// callTimeout bounds a call whose recipient is present and does not answer.
const callTimeout = 2 * time.Minute

var (
	// errDeclined means that a call has had no effect, and may be made elsewhere.
	errDeclined = errors.New("the node did not take the call")
	// errNoAnswer means that it may have had its effect.
	errNoAnswer = errors.New("contact with the node was lost before it answered, so the request may or may not have been carried out")
)

// A reply has one of these in place of a method's name.
const (
	answered   = "answered"
	declined   = "declined"   // errDeclined
	unfinished = "unfinished" // errNoAnswer
)

var replies = []string{answered, declined, unfinished}

// A message is a row of the table messages: a call, or the reply to one.
type message struct {
	Sender string
	Call   int64 // numbered by the caller
	Method string
	Body   []byte
	Role   string // the sender's, as the database says
}

// An endpoint makes and answers calls between processes, each at most once. The
// calls travel in a table, and a notification says only that there is something
// to read: any user of the database can send and hear notifications.
type endpoint struct {
	db          *pg.Pool
	address     string               // the name of its notification channel
	handle      wire.Caller          // its only errors are errDeclined and errNoAnswer
	notified    func(payload string) // takes the notifications that are not about messages
	reconnected signal               // notified when it listens again, after a lost connection

	ctx  context.Context
	stop context.CancelFunc
	work sync.WaitGroup

	mu       sync.Mutex
	lastCall int64
	waiting  map[int64]chan message // for replies, by call
}

func newEndpoint(db *pg.Pool, handle wire.Caller, notified func(string)) *endpoint {
	e := &endpoint{
		db: db, address: "belfry_" + randomName(), handle: handle, notified: notified,
		reconnected: newSignal(), waiting: map[int64]chan message{},
	}
	e.ctx, e.stop = context.WithCancel(context.Background())
	return e
}

// randomName returns 26 characters that suit a channel's or a queue's name.
func randomName() string { return strings.ToLower(rand.Text()) }

// open returns once calls can arrive.
func (e *endpoint) open(ctx context.Context) error {
	conn, err := e.listen(ctx)
	if err != nil {
		return err
	}
	reconnect := func() (err error) {
		conn, err = e.listen(e.ctx)
		return err
	}
	e.work.Go(func() {
		for {
			e.receive(conn)
			conn.Close(e.ctx)
			e.abandonCalls()
			if !retry(e.ctx, reconnect) {
				return
			}
			e.reconnected.notify()
		}
	})
	return nil
}

func (e *endpoint) close() {
	e.stop()
	e.work.Wait()
}

func (e *endpoint) listen(ctx context.Context) (*pgx.Conn, error) {
	conn, err := e.db.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, "LISTEN "+e.address); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

// receive returns when conn fails.
func (e *endpoint) receive(conn *pgx.Conn) {
	err := e.takeMessages(conn)
	for err == nil {
		notification, waitErr := conn.WaitForNotification(e.ctx)
		switch {
		case waitErr != nil:
			return
		case notification.Payload != "":
			e.notified(notification.Payload)
		default:
			err = e.takeMessages(conn)
		}
	}
}

func (e *endpoint) takeMessages(conn *pgx.Conn) error {
	rows, _ := conn.Query(e.ctx, `DELETE FROM messages WHERE recipient = $1 RETURNING sender, call, method, body, role`, e.address)
	messages, err := pgx.CollectRows(rows, pgx.RowToStructByPos[message])
	for _, m := range messages {
		if !slices.Contains(replies, m.Method) {
			e.work.Go(func() { e.answer(m) })
			continue
		}
		caller := e.stopWaiting(m.Call)
		if caller != nil {
			caller <- m
		}
	}
	return err
}

func (e *endpoint) answer(call message) {
	ctx, cancel := context.WithTimeout(e.ctx, callTimeout)
	defer cancel()
	response, err := e.handle(actor.With(ctx, actor.Actor{User: call.Role, Outside: true}), call.Method, call.Body)
	reply := answered
	if errors.Is(err, errDeclined) {
		reply = declined
	} else if err != nil {
		reply = unfinished
	}
	// A node that is shutting down still says what it has done.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), nodeTimeout)
	defer cancel()
	retry(ctx, func() error { return e.send(ctx, call.Sender, call.Call, reply, response) })
}

func (e *endpoint) send(ctx context.Context, to string, call int64, method string, body []byte) error {
	_, err := e.db.Exec(ctx, `WITH sent AS (INSERT INTO messages VALUES ($1, $2, $3, $4, $5)) SELECT pg_notify($1, '')`,
		to, e.address, call, method, body)
	return err
}

// call has the node at an address answer a request. It gives up one heartbeat
// after that node has gone, which lets a last answer arrive.
func (e *endpoint) call(ctx context.Context, to, method string, request []byte) ([]byte, error) {
	if to == e.address {
		return e.handle(ctx, method, request)
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	call, reply := e.startWaiting()
	defer e.stopWaiting(call)
	if err := e.send(ctx, to, call, method, request); err != nil {
		return nil, err
	}
	for gone := false; ; {
		select {
		case m, ok := <-reply:
			if !ok {
				return nil, e.withdraw(ctx, to, call)
			}
			return m.response()
		case <-ctx.Done():
			_ = e.withdraw(ctx, to, call) // the context's error is the one to report
			return nil, ctx.Err()
		case <-time.After(heartbeat):
			if gone {
				return nil, e.withdraw(ctx, to, call)
			}
			gone = !e.isPresent(ctx, to)
		}
	}
}

func (e *endpoint) callerOf(to string) wire.Caller {
	return func(ctx context.Context, method string, request []byte) ([]byte, error) {
		return e.call(ctx, to, method, request)
	}
}

func (m message) response() ([]byte, error) {
	switch m.Method {
	case declined:
		return nil, errDeclined
	case unfinished:
		return nil, errNoAnswer
	}
	return m.Body, nil
}

func (e *endpoint) isPresent(ctx context.Context, address string) (present bool) {
	err := e.db.QueryRow(ctx, `SELECT EXISTS (SELECT FROM present WHERE address = $1)`, address).Scan(&present)
	return err == nil && present
}

// withdraw deletes a call. It returns errDeclined if the recipient had not read it
// yet, and otherwise errNoAnswer.
func (e *endpoint) withdraw(ctx context.Context, to string, call int64) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	tag, err := e.db.Exec(ctx, `DELETE FROM messages WHERE recipient = $1 AND sender = $2 AND call = $3 AND method <> ALL ($4)`,
		to, e.address, call, replies)
	if err != nil || tag.RowsAffected() == 0 {
		return errNoAnswer
	}
	return errDeclined
}

// startWaiting numbers a new call, and returns where its reply will arrive.
func (e *endpoint) startWaiting() (call int64, reply chan message) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.lastCall++
	reply = make(chan message, 1)
	e.waiting[e.lastCall] = reply
	return e.lastCall, reply
}

// stopWaiting returns where a call's reply was to arrive, or nil if nobody waits for it.
func (e *endpoint) stopWaiting(call int64) chan message {
	e.mu.Lock()
	defer e.mu.Unlock()
	reply := e.waiting[call]
	delete(e.waiting, call)
	return reply
}

// abandonCalls fails the calls whose replies may have been lost with the connection.
func (e *endpoint) abandonCalls() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, reply := range e.waiting {
		close(reply)
	}
	clear(e.waiting)
}
