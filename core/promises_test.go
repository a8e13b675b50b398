package core_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// TestPromisesHoldUnderChaos has several callers do what they like while the clock
// jumps, the journal fails and the scheduler crashes. Then every slot must be in
// history once, no run early, no job overlapped, and nothing stuck.
func TestPromisesHoldUnderChaos(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			tell(t, 3, func(s *story) {
				c := chaos{story: s, seed: seed}
				c.run()
				c.verify()
			})
		})
	}
}

const chaosJobs = 8

type chaos struct {
	*story
	seed     uint64
	running  [chaosJobs]atomic.Int32
	started  sync.Map     // of each fire
	furthest atomic.Int64 // the latest that the clock has shown before a step
}

func chaosKey(i int) job.Key { return job.Key(fmt.Sprintf("g%d/j%d", i%3, i)) }

func chaosInterval(i int) time.Duration { return time.Duration(1+i%4) * time.Second }

func (c *chaos) schedule(s *core.Scheduler, i int) error {
	policies := []trigger.Misfire{trigger.FireOnce, trigger.Skip, trigger.CatchUp}
	j := job.Job{Key: chaosKey(i), Func: "chaos", Data: job.Data{"i": fmt.Sprint(i)}, Retries: i % 2, Backoff: time.Second, Recover: i%3 == 0, Timeout: 3 * time.Second}
	return s.Ensure(c.ctx, j, trigger.Trigger{
		Schedule: trigger.Every(chaosInterval(i)), Start: c.begin.Add(time.Second), Misfire: policies[i%3], Jitter: time.Duration(i%2) * time.Second,
	})
}

func (c *chaos) work(ctx context.Context, x job.Execution) error {
	running := &c.running[x.Data["i"][0]-'0']
	if running.Add(1) > 1 {
		c.t.Errorf("run %d overlaps another of %s", x.ID, x.Job.Key)
	}
	defer running.Add(-1)
	if x.Origin == job.Scheduled {
		if _, twice := c.started.LoadOrStore(fmt.Sprint(x.Trigger, x.Scheduled), true); twice {
			c.t.Errorf("run %d repeats %s at %v", x.ID, x.Trigger, x.Scheduled)
		}
		if x.Scheduled.After(c.now()) && x.Scheduled.UnixNano() > c.furthest.Load() {
			c.t.Errorf("run %d started early", x.ID)
		}
	}
	random := rand.New(rand.NewPCG(c.seed, uint64(x.ID)))
	x.Data["takes"] = []string{"0s", "0s", "0s", "10ms", "300ms", "300ms", "1500ms", "5s"}[random.IntN(8)]
	if random.IntN(8) == 0 {
		x.Data["fails"] = "by chance"
	}
	return work(ctx, x)
}

func (c *chaos) meddle(s *core.Scheduler, random *rand.Rand) (err error) {
	i := random.IntN(chaosJobs)
	key := chaosKey(i)
	target := []job.Target{{Trigger: key}, {Job: key}, {Group: key.Group()}, {JobGroup: key.Group()}, {All: true}}[random.IntN(5)]
	switch random.IntN(10) {
	case 0:
		_, err = s.Pause(c.ctx, target, time.Duration(1+random.IntN(5))*time.Second)
	case 1:
		_, err = s.Resume(c.ctx, target, []core.Missed{core.FollowPolicy, core.SkipMissed}[random.IntN(2)])
	case 2:
		_, err = s.RunNow(c.ctx, key, nil)
	case 3:
		err = s.SkipNext(c.ctx, key)
	case 4:
		err = s.Resize(c.ctx, 2+random.IntN(4))
	case 5:
		err = c.schedule(s, i)
	case 6:
		err = errors.Join(s.Standby(c.ctx), s.Start(c.ctx))
	case 7:
		_, err = s.Timeline(c.ctx, core.Span{Until: c.now().Add(time.Hour / 30)}, 10)
		if errors.Is(err, core.ErrInvalid) { // the clock jumped past the end
			err = nil
		}
	default:
		var snap core.Snapshot
		snap, err = s.Snapshot(c.ctx, core.View{Filter: key.Name(), Rows: core.Window{Limit: 5}, Running: 1})
		for _, active := range snap.Running {
			err = s.Kill(c.ctx, active.Run.ID)
		}
	}
	if errors.Is(err, core.ErrJournal) || errors.Is(err, core.ErrNotRunning) {
		return nil
	}
	return err
}

func (c *chaos) run() {
	for round := range uint64(3) {
		s := c.Scheduler
		s.Register("chaos", c.work)
		for i := range chaosJobs {
			c.must(c.schedule(s, i))
		}
		var callers sync.WaitGroup
		for caller := range uint64(4) {
			random := rand.New(rand.NewPCG(c.seed, round<<8|caller))
			callers.Go(func() {
				for range 40 {
					time.Sleep(time.Duration(random.IntN(8)) * 250 * time.Millisecond)
					if err := c.meddle(s, random); err != nil {
						c.t.Error(err)
					}
				}
			})
		}
		random := rand.New(rand.NewPCG(c.seed, round))
		for range 8 {
			time.Sleep(3*time.Second + time.Duration(random.IntN(1e9)))
			c.furthest.Store(max(c.furthest.Load(), c.now().UnixNano()))
			c.skew.Add(int64(random.IntN(25)-8) * int64(time.Second))
			c.disk.failing.Store(random.IntN(5) == 0)
		}
		c.disk.failing.Store(false)
		callers.Wait()
		c.disk.mounts.Add(1)
		_ = s.Shutdown(done()) // it fails, as its journal is gone
		time.Sleep(time.Duration(random.IntN(20)) * time.Second)
		c.opts.Workers = chaosJobs
		c.open()
		c.Register("chaos", c.work)
		c.must(c.Start(c.ctx))
	}
	time.Sleep(10 * time.Minute) // for the pauses to end and the late to catch up
	c.must(c.Shutdown(c.ctx))
}

func (c *chaos) verify() {
	accounted := map[job.Key]int{}
	for _, run := range c.runs() {
		switch {
		case run.Outcome == job.Running:
			c.t.Errorf("run %d never ended", run.ID)
		case run.Origin == job.Scheduled:
			accounted[run.Trigger] += max(1, run.Missed)
		}
	}
	for i := range chaosJobs {
		d, err := c.Detail(c.ctx, chaosKey(i))
		c.must(err)
		if slots := int(d.Previous.Sub(c.begin.Add(time.Second))/chaosInterval(i)) + 1; accounted[d.Row.Trigger] != slots {
			c.t.Errorf("%s has passed %d slots, and history has %d", d.Row.Trigger, slots, accounted[d.Row.Trigger])
		}
		if behind := c.now().Sub(d.Previous); behind > time.Minute {
			c.t.Errorf("%s is stuck %v behind, %s", d.Row.Trigger, behind, d.Row.State)
		}
	}
}
