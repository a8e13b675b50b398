package contender

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/core/journal/sqlite"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

const belfryFunc = "task"

// belfry runs on its defaults, but for the number of workers on a stored state.
type belfry struct {
	probe
	setup   Setup
	env     Environment
	ctx     context.Context
	nodes   []node          // calls go to the first
	memory  *core.Scheduler // the first, if it stores nothing; through an interface, each call's triggers would be garbage
	closers []func() error
}

// A node is a [core.Scheduler] or a [cluster.Node].
type node interface {
	core.Control
	Register(name string, fn job.Func)
	Remove(ctx context.Context, key job.Key) error
	Shutdown(ctx context.Context) error
}

func newBelfry(setup Setup, env Environment) (Scheduler, error) {
	return &belfry{probe: newProbe(setup.Jobs), setup: setup, env: env, ctx: context.Background()}, nil
}

func (b *belfry) Open() error {
	switch b.setup.Store {
	case Durable:
		return b.openSQLite()
	case Cluster:
		return b.openCluster()
	}
	b.memory = core.New(core.Options{Workers: b.env.Workers})
	b.use(b.memory)
	return nil
}

func (b *belfry) openSQLite() error {
	dir, err := os.MkdirTemp("", "belfry-bench")
	if err != nil {
		return err
	}
	b.closers = append(b.closers, func() error { return os.RemoveAll(dir) })
	file, err := sqlite.Open(b.ctx, filepath.Join(dir, "state.db"))
	if err != nil {
		return err
	}
	s, err := core.Open(b.ctx, slowJournal{file, b.setup.SyncDelay}, core.Options{Workers: cmp.Or(b.env.Workers, storedWorkers)})
	if err != nil {
		return err
	}
	b.use(s)
	return nil
}

func (b *belfry) openCluster() error {
	db, err := createDatabase(b.env.Postgres, b.setup.SyncDelay)
	if err != nil {
		return err
	}
	b.closers = append(b.closers, db.drop)
	for range clusterNodes {
		n, err := cluster.Join(b.ctx, db.url.String(), cluster.Options{Workers: cmp.Or(b.env.Workers, storedWorkers)})
		if err != nil {
			return err
		}
		b.use(n)
	}
	return nil
}

func (b *belfry) use(n node) {
	n.Register(belfryFunc, b.run)
	b.nodes = append(b.nodes, n)
	b.closers = append(b.closers, func() error { return n.Shutdown(b.ctx) })
}

func (b *belfry) run(_ context.Context, x job.Execution) error {
	b.tasks[indexOf(string(x.Job.Key))].Run()
	return nil
}

// A slowJournal stands for a disk that takes longer to sync.
type slowJournal struct {
	journal.Journal
	delay time.Duration
}

func (j slowJournal) Commit(ctx context.Context, b *journal.Batch) error {
	defer time.Sleep(j.delay)
	return j.Journal.Commit(ctx, b)
}

func (b *belfry) Add(from, to int) (time.Duration, error) {
	if b.setup.Store == Memory {
		return timeEach(from, to, func(i int) error {
			j, t, err := b.define(i)
			if err != nil {
				return err
			}
			return b.memory.Schedule(b.ctx, j, t)
		})
	}
	var all core.Change
	for i := from; i < to; i++ {
		j, t, err := b.define(i)
		if err != nil {
			return 0, err
		}
		all.Jobs, all.Triggers = append(all.Jobs, j), append(all.Triggers, t)
	}
	began := time.Now()
	err := b.nodes[0].Apply(b.ctx, all)
	return time.Since(began), err
}

func (b *belfry) define(i int) (j job.Job, t trigger.Trigger, err error) {
	spec := &b.jobs[i]
	key := job.Key(spec.Key)
	j, t = job.Job{Key: key, Func: belfryFunc}, trigger.Trigger{Key: key, Job: key}
	if spec.Cron != "" {
		t.Schedule, err = trigger.Cron(spec.Cron, time.UTC)
	} else {
		t.Schedule, t.Start = trigger.Every(spec.Every), spec.Due
	}
	return j, t, err
}

func (b *belfry) Start() (err error) {
	for _, n := range b.nodes {
		err = errors.Join(err, n.Start(b.ctx))
	}
	if b.setup.Watched {
		b.closers = append(b.closers, watch(b.ctx, b.nodes[0]))
	}
	return err
}

// SetPaused includes a look at the queue, since a pause leaves work for the next viewer.
func (b *belfry) SetPaused(group string, paused bool) (took time.Duration, err error) {
	began := time.Now()
	if paused {
		_, err = b.nodes[0].Pause(b.ctx, job.Target{Group: group}, 0)
	} else {
		_, err = b.nodes[0].Resume(b.ctx, job.Target{Group: group}, core.FollowPolicy)
	}
	err = errors.Join(err, look(b.ctx, b.nodes[0]))
	return time.Since(began), err
}

func (b *belfry) Remove(jobs []int) (time.Duration, error) {
	return timeEach(0, len(jobs), func(i int) error { return b.nodes[0].Remove(b.ctx, job.Key(b.jobs[jobs[i]].Key)) })
}

func (b *belfry) List(offset, limit int) ([]Row, time.Duration, error) {
	began := time.Now()
	snap, err := b.nodes[0].Snapshot(b.ctx, core.View{Rows: core.Window{Offset: offset, Limit: limit}})
	took := time.Since(began)
	return rowsOf(snap.Rows.Items, 0, limit, func(r core.Row) Row {
		return Row{indexOf(string(r.Job)), r.Next, r.State == trigger.Paused}
	}), took, err
}

func (b *belfry) Count() (int, error) {
	snap, err := b.nodes[0].Snapshot(b.ctx, core.View{})
	return snap.Status.Triggers, err
}

func (b *belfry) Close() (err error) {
	for _, closer := range slices.Backward(b.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
