package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/internal/pg"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/testutil/pgtest"
)

var quiet = slog.New(slog.DiscardHandler)

// A fixture is a database for one test's cluster.
type fixture struct {
	testing.TB
	address string
}

func newFixture(tb testing.TB, server *pgtest.Server) fixture {
	return fixture{tb, server.URL() + "&search_path=test_" + randomName()}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s", what)
		}
	}
}

type funcs = map[string]job.Func

func nothing(context.Context, job.Execution) error { return nil }

func untilCancelled(ctx context.Context, x job.Execution) error {
	_, _ = x.Write([]byte("begun\n"))
	<-ctx.Done()
	return ctx.Err()
}

// idle returns a node that is not started.
func (f fixture) idle(opts Options) *Node {
	f.Helper()
	return f.idleWith(Config{Options: opts})
}

func (f fixture) idleWith(config Config) *Node {
	f.Helper()
	config.Logger = slog.New(slog.NewTextHandler(f.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	n, err := Join(f.Context(), f.address, config)
	f.check(err)
	f.Cleanup(func() { f.check(n.Shutdown(f.Context())) }) // that context is done by then
	return n
}

// join returns a started node. The first of a cluster leads.
func (f fixture) join(opts Options, registered funcs) *Node {
	f.Helper()
	n := f.idle(opts)
	for name, fn := range registered {
		n.Register(name, fn)
	}
	f.check(n.Start(f.Context()))
	return n
}

func (f fixture) connect(opts ClientOptions) *Client {
	f.Helper()
	c, err := Connect(f.Context(), f.address, opts)
	f.check(err)
	f.Cleanup(func() { f.check(c.Close()) })
	return c
}

// depose begins another epoch behind the leader's back, as a challenger would.
func (f fixture) depose(n *Node) {
	f.Helper()
	_, err := n.db.Exec(f.Context(), `UPDATE leader SET epoch = epoch + 1, lease_id = NULL`)
	f.check(err)
}

func (f fixture) awaitNextLeadership(n *Node, old *leadership) {
	f.Helper()
	f.eventually("there is another leadership", func() bool { return n.leadership.Load() != old && n.Leads() })
}

func (f fixture) execute(db *pg.Pool, statements string) {
	f.Helper()
	_, err := db.Exec(f.Context(), statements)
	f.check(err)
}

func (f fixture) holds(db *pg.Pool, condition string) (holds bool) {
	f.Helper()
	f.check(db.QueryRow(f.Context(), "SELECT "+condition).Scan(&holds))
	return holds
}

// blockCommits holds up every commit at its check of the epoch, until the returned
// transaction ends. The function waits until one is held up.
func (f fixture) blockCommits(db *pg.Pool) (blocker pgx.Tx, awaitBlocked func()) {
	f.Helper()
	conn, err := db.Dial(f.Context())
	f.check(err)
	f.Cleanup(func() { conn.Close(f.Context()) })
	blocker, err = conn.Begin(f.Context())
	f.check(err)
	_, err = blocker.Exec(f.Context(), `SET idle_in_transaction_session_timeout = 0; SELECT FROM leader FOR UPDATE`)
	f.check(err)
	return blocker, func() {
		f.eventually("a commit is held up", func() bool {
			return f.holds(db, fmt.Sprintf(`EXISTS (SELECT FROM pg_stat_activity WHERE %d = ANY (pg_blocking_pids(pid)))`, conn.PgConn().PID()))
		})
	}
}

func (f fixture) history(v core.Viewer, q journal.Query) []job.Run {
	f.Helper()
	q.Limit = 1e6
	runs, err := v.History(f.Context(), q)
	f.check(err)
	return runs
}

func (f fixture) status(v core.Viewer) core.Status {
	f.Helper()
	snapshot, err := v.Snapshot(f.Context(), core.View{})
	f.check(err)
	return snapshot.Status
}

// launch adds a job that runs by hand, and runs it.
func (f fixture) launch(c core.Control, j job.Job) job.RunID {
	f.Helper()
	j.Durable = true
	f.check(c.Apply(f.Context(), core.Change{Definitions: core.Definitions{Jobs: []job.Job{j}}, Existing: core.Update}))
	id, err := c.RunNow(f.Context(), j.Key, nil)
	f.check(err)
	return id
}

func (f fixture) awaitEnd(v core.Viewer, id job.RunID) (run job.Run) {
	f.Helper()
	f.eventually("the run ends", func() bool {
		if runs := f.history(v, journal.Query{ID: id}); len(runs) > 0 {
			run = runs[0]
		}
		return !run.Finished.IsZero()
	})
	return run
}

func (f fixture) awaitOutput(v core.Viewer, id job.RunID) {
	f.Helper()
	f.eventually("the run's output shows", func() bool {
		chunk, err := v.Output(f.Context(), id, 0)
		f.check(err)
		return string(chunk.Data) == "begun\n"
	})
}

// A log collects values from any goroutine.
type log[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *log[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *log[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}
