package engine

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

func runOutlivesLeader(f fixture) {
	release := make(chan struct{})
	var starts atomic.Int32
	leader := f.join(Options{}, nil)
	follower := f.join(Options{}, funcs{"long": func(_ context.Context, x job.Execution) error {
		starts.Add(1)
		_, _ = x.Write([]byte("begun\n"))
		<-release
		return errors.New("its own reason")
	}})
	first := f.launch(leader, job.Job{Key: "long"})
	f.awaitOutput(leader, first)
	f.check(leader.Shutdown(f.Context()))

	second := f.launch(follower, job.Job{Key: "long"})
	f.awaitOutput(follower, first)
	if runs := f.history(follower, journal.Query{}); len(runs) != 1 || starts.Load() != 1 {
		f.Errorf("the new leader did not keep the job blocked: %+v", runs)
	}
	close(release)
	if run := f.awaitEnd(follower, first); run.Outcome != job.Failed || run.Reason != "its own reason" {
		f.Errorf("got %+v", run)
	}
	f.awaitEnd(follower, second)
}

// A kill does not get through to the run's node before its leadership ends.
func killOutlivesLeader(f fixture) {
	n := f.join(Options{}, funcs{"long": untilCancelled})
	id := f.launch(n, job.Job{Key: "long", Recover: true})
	f.awaitOutput(n, id)

	old := n.leadership.Load()
	old.refreshing.Lock()
	old.dispatcher.update(nil) // it knows of no node to tell
	err := old.Kill(f.Context(), id)
	old.depose()
	old.refreshing.Unlock()
	f.check(err)

	if run := f.awaitEnd(n, id); run.Outcome != job.Killed {
		f.Errorf("got %+v", run)
	}
}

func deposedCommitsNothing(f fixture) {
	n := f.join(Options{}, nil)
	// A leadership that, like a frozen one, has not looked at the database since.
	old, err := openLeadership(f.Context(), n.journal, n.rpc, &n.config, n.leadership.Load().epoch, "")
	f.check(err)
	defer old.close()
	f.depose(n)
	if err := old.Schedule(f.Context(), job.Job{Key: "stale"}, every(time.Hour)); !errors.Is(err, errDeposed) {
		f.Errorf("got %v", err)
	}
	// A call that meets the fence is made again, of the next leader.
	f.check(n.Schedule(f.Context(), job.Job{Key: "fresh"}, every(time.Hour)))
	defs, err := n.Export(f.Context())
	if f.check(err); len(defs.Jobs) != 1 || defs.Jobs[0].Key != "fresh" {
		f.Errorf("got %+v", defs.Jobs)
	}
}

// A leadership ends while a change waits at the fence. The change cannot have been
// committed, so the caller is not left in doubt: the next leader makes it.
func retriedAcrossLeaders(f fixture) {
	n := f.join(Options{}, nil)
	blocker, awaitBlocked := f.blockCommits(n.db)
	done := make(chan error)
	go func() { done <- n.Schedule(f.Context(), job.Job{Key: "once"}, every(time.Hour)) }()
	awaitBlocked()
	old := n.leadership.Load()
	old.depose()
	f.eventually("the commit has failed", old.fence.failing.Load)
	f.check(blocker.Rollback(f.Context()))
	f.check(<-done)
	if jobs := f.status(n).Jobs; jobs != 1 {
		f.Errorf("there are %d jobs", jobs)
	}
}

func frozenInCommit(f fixture) {
	db := f.connect(ClientOptions{Create: true}).journal.Pool()
	frozen, err := db.Begin(f.Context())
	f.check(err)
	_, err = frozen.Exec(f.Context(), `SET idle_in_transaction_session_timeout = 0; SELECT FROM leader FOR SHARE`)
	f.check(err)
	f.join(Options{}, nil)
	if frozen.Commit(f.Context()) == nil {
		f.Error("the frozen leader's commit went through after the election")
	}
}

func deliveredTwice(f fixture) {
	var starts atomic.Int32
	n := f.join(Options{}, funcs{"once": func(ctx context.Context, x job.Execution) error {
		starts.Add(1)
		return untilCancelled(ctx, x)
	}})
	_, err := n.db.Exec(f.Context(), `CREATE TABLE copies (LIKE river_job);
		CREATE FUNCTION copy() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO copies SELECT NEW.*; RETURN NEW; END';
		CREATE TRIGGER copy AFTER INSERT ON river_job FOR EACH ROW EXECUTE FUNCTION copy()`)
	f.check(err)
	f.awaitOutput(n, f.launch(n, job.Job{Key: "once"}))
	var again int64
	f.check(n.db.QueryRow(f.Context(), `INSERT INTO river_job (args, kind, queue, max_attempts)
		SELECT args, kind, queue, max_attempts FROM copies RETURNING id`).Scan(&again))
	f.eventually("River has delivered the copy, and it is cleared away", func() (gone bool) {
		f.check(n.db.QueryRow(f.Context(), `SELECT NOT EXISTS (SELECT FROM river_job WHERE id = $1)`, again).Scan(&gone))
		return gone
	})
	if starts.Load() != 1 {
		f.Errorf("it started %d times", starts.Load())
	}
}

// If the two differed, runs would still start, but only at River's next poll.
func notifiesAsRiverDoes(f fixture) {
	n := f.join(Options{}, funcs{"a": nothing})
	conn, err := n.db.Dial(f.Context())
	f.check(err)
	defer conn.Close(f.Context())
	_, err = conn.Exec(f.Context(), "LISTEN "+pgx.Identifier{n.db.Schema + ".river_insert"}.Sanitize())
	f.check(err)
	nextPayload := func() string {
		ctx, cancel := context.WithTimeout(f.Context(), time.Minute)
		defer cancel()
		notification, err := conn.WaitForNotification(ctx)
		f.check(err)
		return notification.Payload
	}
	_, err = n.receiver.client.Insert(f.Context(), runBatch{}, &river.InsertOpts{Queue: n.rpc.address})
	f.check(err)
	rivers := nextPayload()
	f.launch(n, job.Job{Key: "a"})
	if ours := nextPayload(); ours != rivers {
		f.Errorf("got %s, and River sends %s", ours, rivers)
	}
}

func newRiverClientAfterAnOutage(f fixture) {
	name := randomName()
	n := fixture{f.TB, f.address + "&application_name=" + name}.join(Options{}, funcs{"a": nothing})
	stopped := n.receiver.client.Stopped()
	db := f.connect(ClientOptions{}).journal.Pool()
	f.execute(db, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = '`+name+`'`)
	select {
	case <-stopped:
	case <-time.After(time.Minute):
		f.Fatal("the old client was not replaced")
	}
	f.eventually("the node is back", func() bool { return f.holds(db, `EXISTS (SELECT FROM present)`) })
	if run := f.awaitEnd(n, f.launch(n, job.Job{Key: "a"})); run.Outcome != job.OK {
		f.Errorf("got %+v", run)
	}
}

func neverDelivered(f fixture) {
	var starts log[job.Origin]
	count := funcs{"a": func(_ context.Context, x job.Execution) error { starts.add(x.Origin); return nil }}
	deaf := f.join(Options{}, count)
	deaf.receiver.stop(f.Context())
	id := f.launch(deaf, job.Job{Key: "a"})
	f.eventually("it is sent", func() bool { return f.status(deaf).Busy == 1 })
	other := f.join(Options{}, count)
	f.check(deaf.Shutdown(f.Context()))
	if run := f.awaitEnd(other, id); run.Outcome != job.Interrupted || !strings.Contains(run.Reason, "never started") {
		f.Errorf("got %+v", run)
	}
	f.eventually("it runs elsewhere", func() bool { return slices.Equal(starts.all(), []job.Origin{job.Recovery}) })
}

// A proxy to the database can stop carrying bytes, and tell neither end.
type proxy struct{ cut sync.RWMutex }

// through returns the fixture as it is reached over c.
func (f fixture) through(c *proxy) fixture {
	address, err := url.Parse(f.address)
	f.check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.check(err)
	f.Cleanup(func() { listener.Close() })
	go func(database string) {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", database); err == nil {
				go c.carry(near, far)
				go c.carry(far, near)
			}
		}
	}(address.Host)
	address.Host = listener.Addr().String()
	return fixture{f.TB, address.String()}
}

func (c *proxy) carry(from, to net.Conn) {
	buffer := make([]byte, 4096)
	for err := error(nil); err == nil; {
		var n int
		n, err = from.Read(buffer)
		c.cut.RLock()
		if _, unwritten := to.Write(buffer[:n]); err != nil || unwritten != nil {
			to.Close()
		}
		c.cut.RUnlock()
	}
}

func cutOff(f fixture) {
	var steps log[string]
	var network proxy
	leader := f.through(&network).join(Options{Name: "cut", Lease: 8 * time.Second}, funcs{"a": func(ctx context.Context, x job.Execution) error {
		defer steps.add("stopped")
		return untilCancelled(ctx, x)
	}})
	id := f.launch(leader, job.Job{Key: "a", Recover: true})
	f.awaitOutput(leader, id)
	other := f.join(Options{}, funcs{"a": func(context.Context, job.Execution) error { steps.add("recovered"); return nil }})

	network.cut.Lock()
	mend := sync.OnceFunc(network.cut.Unlock)
	defer mend()
	if err := leader.Schedule(f.Context(), job.Job{Key: "stale"}, every(time.Hour)); err == nil {
		f.Error("a leader that is cut off acknowledged a change")
	}
	f.eventually("the run is recovered", func() bool { return slices.Contains(steps.all(), "recovered") })
	mend()
	f.eventually("the node is back", func() bool { return len(f.status(other).Nodes) == 2 })
	if run := f.awaitEnd(leader, id); run.Outcome != job.Interrupted || !slices.Equal(steps.all(), []string{"stopped", "recovered"}) {
		f.Errorf("steps %q, and history has %+v", steps.all(), run)
	}
	if jobs := f.status(leader).Jobs; jobs != 1 {
		f.Errorf("the old leader's change landed: there are %d jobs", jobs)
	}
}

func skewedClocks(f fixture) {
	const period = 50 * time.Millisecond
	var slots log[time.Time]
	var leaderSkew atomic.Int64
	join := func(skew time.Duration) *Node {
		return f.join(Options{Now: func() time.Time { return time.Now().Add(skew) }}, funcs{"tick": func(_ context.Context, x job.Execution) error {
			if time.Now().Add(time.Duration(leaderSkew.Load())).Before(x.Scheduled) {
				f.Errorf("the run for %v started early", x.Scheduled)
			}
			slots.add(x.Scheduled)
			return nil
		}})
	}
	more := func() {
		n := len(slots.all())
		f.eventually("it goes on firing", func() bool { return len(slots.all()) > n+10 })
	}
	leaderSkew.Store(int64(time.Second))
	ahead, behind := join(time.Second), join(-time.Second)
	f.check(ahead.Schedule(f.Context(), job.Job{Key: "tick"}, trigger.Trigger{Schedule: trigger.Every(period), Misfire: trigger.CatchUp}))
	more()
	f.check(ahead.Shutdown(f.Context()))
	leaderSkew.Store(int64(-time.Second))
	more()
	ahead = join(time.Second)
	leaderSkew.Store(int64(time.Second))
	f.check(behind.Shutdown(f.Context()))
	more()

	all := slots.all()
	for i := 1; i < len(all); i++ {
		if gap := all[i].Sub(all[i-1]); gap != period {
			f.Errorf("slot %d follows the one before by %v", i, gap)
		}
	}
	for _, run := range f.history(ahead, journal.Query{}) {
		if run.Late < 0 {
			f.Errorf("history shows an early start: %+v", run)
		}
	}
}

// aheadOfTheDatabase stamps River's jobs an hour later, as a clock that is then set back would.
func aheadOfTheDatabase(f fixture) {
	n := f.join(Options{}, funcs{"a": nothing})
	_, err := n.db.Exec(f.Context(), `CREATE FUNCTION shift() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN NEW.scheduled_at = NEW.scheduled_at + interval ''1 hour''; RETURN NEW; END';
		CREATE TRIGGER shift BEFORE INSERT ON river_job FOR EACH ROW EXECUTE FUNCTION shift()`)
	f.check(err)
	if run := f.awaitEnd(n, f.launch(n, job.Job{Key: "a"})); run.Outcome != job.OK {
		f.Errorf("got %+v", run)
	}
}

func listenersHearAnOldCrash(f fixture) {
	left := job.Run{ID: 1, Job: "a", Trigger: "a", Attempt: 1, Outcome: job.Running, Started: time.Now()}
	f.check(f.connect(ClientOptions{Create: true}).journal.Commit(f.Context(), &journal.Batch{Runs: []job.Run{left}}))
	n := f.idle(Options{})
	f.eventually("it leads", n.Leads)
	f.check(n.leadership.Load().checkCluster())
	if runs := f.history(n, journal.Query{}); runs[0].Outcome != job.Running {
		f.Fatalf("before the node is started: %+v", runs)
	}
	var heard atomic.Bool
	n.Listen(core.Listener{Event: func(e event.Event) {
		if e.Kind == event.RunFinished && e.Run.Outcome == job.Interrupted {
			heard.Store(true)
		}
	}})
	f.check(n.Start(f.Context()))
	f.eventually("the listener hears of the interruption", heard.Load)
}

// A slow listener is still at work once its leader has stopped committing and checking that it leads.
func lastEventsAreHeard(f fixture) {
	n := f.join(Options{}, nil)
	l := n.leadership.Load()
	var heard log[string]
	l.listen(core.Listener{Target: job.Target{All: true}, Event: func(e event.Event) {
		<-l.fence.ctx.Done()
		l.mu.Lock()
		l.confirmed = time.Time{}
		l.mu.Unlock()
		heard.add(e.Job.Name())
	}})
	f.check(n.Schedule(f.Context(), job.Job{Key: "first"}, every(time.Hour)))
	f.check(n.Schedule(f.Context(), job.Job{Key: "last"}, every(time.Hour)))
	f.check(n.Shutdown(f.Context()))
	if !slices.Contains(heard.all(), "last") {
		f.Errorf("heard only of %q", heard.all())
	}
}

func idleNodeYields(f fixture) {
	idle := f.idle(Options{})
	f.eventually("it leads", idle.Leads)
	started := f.join(Options{}, funcs{"a": nothing})
	if run := f.awaitEnd(idle, f.launch(idle, job.Job{Key: "a"})); run.Outcome != job.OK || !started.Leads() {
		f.Errorf("got %+v, and the started node leads: %t", run, started.Leads())
	}
}

// Whether a call may be made again rests on which of the two errors it gets.
func repliesKeepTheirMeaning(f fixture) {
	n := f.join(Options{}, nil)
	fates := map[string]error{"done": nil, "not taken": errDeclined, "cut short": errNoAnswer}
	other := newEndpoint(n.db, func(_ context.Context, method string, _ []byte) ([]byte, error) { return nil, fates[method] }, nil)
	defer other.close()
	f.check(other.open(f.Context()))
	_, err := n.db.Exec(f.Context(), `INSERT INTO nodes (name, address, profile, backend, renewed, lease, format)
		SELECT 'other', $1, '{}', backend, now() + interval '1 hour', lease, format FROM nodes`, other.address)
	f.check(err)
	for method, want := range fates {
		if _, err := n.rpc.call(f.Context(), other.address, method, nil); !errors.Is(err, want) {
			f.Errorf("%s: got %v", method, err)
		}
	}
}
