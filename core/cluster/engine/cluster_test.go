package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/testutil/pgtest"
)

func TestCluster(t *testing.T) {
	server := pgtest.Start(t)
	for name, test := range map[string]func(fixture){
		"NodesStartTogether": nodesStartTogether, "Placement": placement, "RemoteControl": remoteControl, "ResultsTravel": resultsTravel,
		"EventsOnce": eventsOnce, "StoredState": storedState, "ShutdownWaits": shutdownWaits,
		"RunOutlivesLeader": runOutlivesLeader, "DeposedCommitsNothing": deposedCommitsNothing, "FrozenInCommit": frozenInCommit,
		"DeliveredTwice": deliveredTwice, "NeverDelivered": neverDelivered, "CutOff": cutOff, "SkewedClocks": skewedClocks,
		"AheadOfTheDatabase": aheadOfTheDatabase, "ListenersHearAnOldCrash": listenersHearAnOldCrash, "IdleNodeYields": idleNodeYields, "Vacuums": vacuums,
		"RepliesKeepTheirMeaning": repliesKeepTheirMeaning, "NotifiesAsRiverDoes": notifiesAsRiverDoes, "LastEventsAreHeard": lastEventsAreHeard,
		"RetriedAcrossLeaders": retriedAcrossLeaders, "EmptyBatch": emptyBatch, "RenamedJob": renamedJob, "Grace": grace,
		"MissedInAnOutage": missedInAnOutage, "MissedBetweenLeaders": missedBetweenLeaders, "MissedInStandby": missedInStandby,
		"StandbyFollowsItsNote": standbyFollowsItsNote, "MissedWithNoNode": missedWithNoNode, "HeldUpCommit": heldUpCommit, "HeldUpDelivery": heldUpDelivery,
		"HeldUpBetweenLeaders": heldUpBetweenLeaders, "KillOutlivesLeader": killOutlivesLeader,
		"DeadNeighbour": deadNeighbour, "TrialOfAMigration": trialOfAMigration, "AuditNamesTheRole": auditNamesTheRole,
		"NewRiverClientAfterAnOutage": newRiverClientAfterAnOutage, "RiverIsMigrated": riverIsMigrated, "UpgradeNodeByNode": upgradeNodeByNode,
		"RenamedOnlyJob": renamedOnlyJob, "StepsAndLocks": stepsAndLocks, "RollingDeploy": rollingDeploy, "RollBack": rollBack, "LocalFiles": localFiles,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(newFixture(t, server))
		})
	}
}

func TestThroughPgBouncer(t *testing.T) {
	server := pgtest.Start(t)
	pooled := server.Pooler(t, server.URL(), "pool_mode = session")
	for name, test := range map[string]func(fixture){
		"RemoteControl": remoteControl, "RunOutlivesLeader": runOutlivesLeader, "StoredState": storedState, "EventsOnce": eventsOnce,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(fixture{t, pooled + "&keepalives=1&gssencmode=disable&options=-csearch_path%3Dtest_" + randomName()})
		})
	}
}

func every(d time.Duration) trigger.Trigger { return trigger.Trigger{Schedule: trigger.Every(d)} }

func nodesStartTogether(f fixture) {
	var joining errgroup.Group
	nodes := make([]*Node, 4)
	for i := range nodes {
		joining.Go(func() (err error) {
			if nodes[i], err = Join(f.Context(), f.address, Config{Options: Options{Logger: quiet}}); err == nil {
				f.Cleanup(func() { f.check(nodes[i].Shutdown(f.Context())) })
				err = nodes[i].Start(f.Context())
			}
			return err
		})
	}
	f.check(joining.Wait())
	listed := f.status(nodes[0]).Nodes
	if leaders := slices.DeleteFunc(slices.Clone(listed), func(n core.Node) bool { return !n.Leader }); len(listed) != 4 || len(leaders) != 1 {
		f.Errorf("nodes: %+v", listed)
	}
	if _, err := Join(f.Context(), f.address, Config{Options: Options{Name: nodes[0].Name()}}); err == nil || !strings.Contains(err.Error(), "running already") {
		f.Errorf("a second node of one name: %v", err)
	}
}

func placement(f fixture) {
	a := f.join(Options{Name: "a"}, funcs{"any": nothing})
	f.join(Options{Name: "b", Queues: []string{"gpu"}}, funcs{"any": nothing, "rare": nothing})
	stranded := f.launch(a, job.Job{Key: "stranded", Func: "new"})
	f.check(a.Schedule(f.Context(), job.Job{Key: "spread", Func: "any"}, every(time.Hour)))
	f.check(a.Reschedule(f.Context(), "spread", every(20*time.Millisecond)))
	nodesOf := func(key job.Key) (nodes []string) {
		for _, run := range f.history(a, journal.Query{Job: key, Outcomes: []job.Outcome{job.OK}}) {
			nodes = append(nodes, run.Node)
		}
		return nodes
	}
	f.eventually("both nodes have run the job that either can", func() bool {
		return slices.Contains(nodesOf("spread"), "a") && slices.Contains(nodesOf("spread"), "b")
	})
	for _, j := range []job.Job{{Key: "pinned", Func: "any", Queue: "gpu"}, {Key: "rare"}} {
		f.check(a.Ensure(f.Context(), j, every(20*time.Millisecond)))
	}
	f.eventually("the others have run", func() bool { return len(nodesOf("pinned")) > 9 && len(nodesOf("rare")) > 9 })
	if slices.Contains(nodesOf("pinned"), "a") || slices.Contains(nodesOf("rare"), "a") {
		f.Error("a node ran a job without its queue or its function")
	}
	a.Register("new", nothing)
	if run := f.awaitEnd(a, stranded); run.Outcome != job.OK {
		f.Errorf("the run that waited for its function: %+v", run)
	}
}

func remoteControl(f fixture) {
	leader := f.join(Options{Name: "leader", Workers: 2}, nil)
	follower := f.join(Options{Name: "follower", Workers: 5}, funcs{"long": untilCancelled})
	c := f.connect(ClientOptions{})

	id := f.launch(c, job.Job{Key: "long"})
	f.awaitOutput(c, id)
	if leader.Busy() != 0 || follower.Busy() != 1 {
		f.Errorf("the leader has %d runs, and the follower %d", leader.Busy(), follower.Busy())
	}
	f.check(c.Kill(f.Context(), id))
	if run := f.awaitEnd(c, id); run.Outcome != job.Killed || run.Node != "follower" {
		f.Errorf("got %+v", run)
	}
	f.awaitOutput(follower, id)
	if err := c.Kill(f.Context(), id); !errors.Is(err, core.ErrNotRunning) {
		f.Errorf("killing it again: %v", err)
	}
	id = f.launch(c, job.Job{Key: "long"})
	f.check(c.Kill(f.Context(), id)) // wherever it has got to
	f.eventually("nothing runs", func() bool { return f.status(c).Busy == 0 })

	f.check(c.Resize(f.Context(), 9))
	follower.SetNotice("disk", "nearly full")
	f.check(c.Standby(f.Context()))
	f.depose(follower)
	f.eventually("the next leader knows the sizes, the notice and the standby", func() bool {
		s := f.status(c)
		return s.Workers == 9 && slices.Equal(s.Notices, []string{"node follower: nearly full"}) && s.Mode == core.Standby
	})
	f.check(c.Start(f.Context()))
	if mode := f.status(c).Mode; mode != core.Running {
		f.Errorf("after a start the mode is %s", mode)
	}
}

func resultsTravel(f fixture) {
	leader := f.join(Options{}, nil)
	f.join(Options{}, funcs{"flaky": func(_ context.Context, x job.Execution) error {
		if x.Attempt == 1 {
			x.Keep("seen", "once")
			return errors.New("a\x00b")
		}
		return fmt.Errorf("%s %s", x.Data["seen"], x.Data["odd"])
	}, "slow": untilCancelled})
	f.launch(leader, job.Job{Key: "flaky", Retries: 1, Backoff: time.Millisecond, Data: job.Data{"odd": "\x00"}})
	var runs []job.Run
	f.eventually("it has failed twice", func() bool {
		runs = f.history(leader, journal.Query{Outcomes: []job.Outcome{job.Failed}})
		return len(runs) == 2
	})
	if runs[0].Reason != "once \x00" || runs[0].Origin != job.Retry || runs[1].Reason != "a\x00b; retry in 1ms" {
		f.Errorf("got %+v", runs)
	}
	if run := f.awaitEnd(leader, f.launch(leader, job.Job{Key: "slow", Timeout: 10 * time.Millisecond})); run.Outcome != job.TimedOut {
		f.Errorf("got %+v", run)
	}
}

func eventsOnce(f fixture) {
	var heard, streamed log[job.RunID]
	nodes := []*Node{f.join(Options{}, funcs{"a": nothing}), f.join(Options{}, funcs{"a": nothing})}
	for _, n := range nodes {
		n.Listen(core.Listener{Event: func(e event.Event) {
			if e.Kind == event.RunFinished {
				heard.add(e.Run.ID)
			}
		}})
	}
	var lost log[int]
	subscribed := make(chan struct{})
	go func(c *Client, ready func()) {
		for batch, err := range c.Events(f.Context()) {
			if ready(); err == nil && batch.Lost > 0 {
				lost.add(batch.Lost)
			}
			for _, e := range batch.Events {
				if e.Kind == event.RunFinished {
					streamed.add(e.Run.ID)
				}
			}
		}
	}(f.connect(ClientOptions{}), sync.OnceFunc(func() { close(subscribed) }))
	<-subscribed

	first := f.launch(nodes[1], job.Job{Key: "a"})
	f.eventually("the first run is heard of", func() bool { return len(heard.all()) > 0 && len(streamed.all()) > 0 })
	f.check(nodes[0].Shutdown(f.Context()))
	f.eventually("the stream tells of a gap", func() bool { return len(lost.all()) > 0 })
	want := []job.RunID{first, f.launch(nodes[1], job.Job{Key: "a"})}
	f.eventually("the second run is heard of", func() bool { return len(heard.all()) > 1 && len(streamed.all()) > 1 })
	if !slices.Equal(heard.all(), want) || !slices.Equal(streamed.all(), want) {
		f.Errorf("heard %v and streamed %v, want %v", heard.all(), streamed.all(), want)
	}
}

func storedState(f fixture) {
	if _, err := Connect(f.Context(), f.address, ClientOptions{}); !errors.Is(err, ErrNoCluster) {
		f.Errorf("before there is a cluster: %v", err)
	}
	var adding errgroup.Group
	for i := range 4 {
		c := f.connect(ClientOptions{Create: true})
		adding.Go(func() error {
			return errors.Join(
				c.Schedule(f.Context(), job.Job{Key: job.Key(fmt.Sprint("a", i))}, every(time.Hour)),
				c.Schedule(f.Context(), job.Job{Key: job.Key(fmt.Sprint("b", i))}, every(time.Hour)))
		})
	}
	f.check(adding.Wait())
	if _, err := f.connect(ClientOptions{LiveOnly: true}).Snapshot(f.Context(), core.View{}); !errors.Is(err, ErrNoNode) {
		f.Errorf("with no node: %v", err)
	}
	c := f.connect(ClientOptions{})
	if err := c.Resize(f.Context(), 5); !errors.Is(err, ErrNoNode) {
		f.Errorf("a resize with no node: %v", err)
	}
	for _, err := range c.Events(f.Context()) {
		if !errors.Is(err, ErrNoNode) {
			f.Fatalf("events with no node: %v", err)
		}
	}
	id := f.launch(c, job.Job{Key: "later"})
	if live, err := c.Live(f.Context()); live || err != nil || f.status(c).Jobs != 9 {
		f.Errorf("live: %v, %v; status %+v", live, err, f.status(c))
	}
	n := f.join(Options{}, funcs{"later": nothing})
	f.awaitEnd(c, id)
	f.check(n.Remove(f.Context(), "later"))
	f.check(n.Shutdown(f.Context()))
	if status := f.status(c); status.Jobs != 8 {
		f.Errorf("the client kept an old state: %+v", status)
	}
}

func shutdownWaits(f fixture) {
	release := make(chan struct{})
	n := f.join(Options{}, funcs{"stuck": untilCancelled, "slow": func(_ context.Context, x job.Execution) error {
		_, _ = x.Write([]byte("begun\n"))
		<-release
		return nil
	}})
	slow, stuck := f.launch(n, job.Job{Key: "slow"}), f.launch(n, job.Job{Key: "stuck"})
	f.awaitOutput(n, slow)
	f.awaitOutput(n, stuck)
	patient, hurry := context.WithCancel(f.Context())
	defer hurry()
	done := make(chan error)
	go func() { done <- n.Shutdown(patient) }()
	f.eventually("it is stopping", func() bool { return f.status(n).Mode == core.Stopping })
	close(release)
	f.awaitEnd(n, slow)
	hurry()
	f.check(<-done)
	if runs := f.history(f.connect(ClientOptions{}), journal.Query{}); len(runs) != 2 || runs[0].Outcome != job.Interrupted || runs[1].Outcome != job.OK {
		f.Errorf("got %+v", runs)
	}
	if err := n.Start(f.Context()); !errors.Is(err, core.ErrStopped) {
		f.Errorf("a start after the shutdown: %v", err)
	}
}

func grace(f fixture) {
	n := f.join(Options{Grace: time.Millisecond}, funcs{"stuck": untilCancelled})
	id := f.launch(n, job.Job{Key: "stuck"})
	f.awaitOutput(n, id)
	over, cancel := context.WithCancel(f.Context())
	cancel()
	f.check(n.Run(over))
	if run := f.awaitEnd(f.connect(ClientOptions{}), id); run.Outcome != job.Interrupted {
		f.Errorf("got %+v", run)
	}
}

func emptyBatch(f fixture) {
	c := f.connect(ClientOptions{Create: true})
	f.status(c)
	before := c.journal.Pool().Stat().AcquireCount()
	f.check(c.stored.fence.Commit(f.Context(), &journal.Batch{}))
	f.check(c.journal.Commit(f.Context(), &journal.Batch{}))
	if used := c.journal.Pool().Stat().AcquireCount() - before; used > 0 {
		f.Errorf("empty batches took a connection %d times", used)
	}
}

func vacuums(f fixture) {
	n := f.join(Options{}, funcs{"a": nothing})
	n.leadership.Load().fence.firesSinceVacuum.Store(vacuumAfter - 1)
	f.launch(n, job.Job{Key: "a"})
	f.eventually("the tasks are vacuumed", func() (done bool) {
		f.check(n.db.QueryRow(f.Context(), `SELECT pg_stat_get_vacuum_count('tasks'::regclass) > 0`).Scan(&done))
		return done
	})
}

func TestDivide(t *testing.T) {
	for _, test := range []struct {
		total       int
		sizes, want []int
	}{
		{13, []int{2, 10}, []int{3, 10}},
		{11, []int{2, 10}, []int{2, 9}},
		{1, []int{2, 10}, []int{1, 1}},
		{4, []int{core.Unlimited, 10}, []int{2, 2}},
		{core.Unlimited, []int{2, 10}, []int{core.Unlimited, core.Unlimited}},
	} {
		if got := divide(test.total, test.sizes); !slices.Equal(got, test.want) {
			t.Errorf("%d among %v: got %v, want %v", test.total, test.sizes, got, test.want)
		}
	}
}
