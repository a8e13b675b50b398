package core_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// TestRandomUse edits a running schedule in every way, with few keys, so that
// the edits collide. Many are refused. Nothing may overlap or get stuck, a
// group's view must agree with the whole, and a restart must change no row.
func TestRandomUse(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			tell(t, core.Unlimited, func(s *story) {
				u := &user{story: s, seed: seed, Rand: rand.New(rand.NewPCG(seed, 1))}
				s.Register("random", u.work)
				for range 120 {
					if err := pickFrom(u, u.operations()...)(); errors.Is(err, core.ErrJournal) {
						t.Fatal(err)
					}
					s.until(time.Since(s.begin).Seconds() + 0.01 + u.Float64())
					if u.IntN(3) == 0 {
						u.look()
					}
				}
			})
		})
	}
}

type user struct {
	*story
	*rand.Rand
	seed  uint64
	going sync.Map // of the jobs that may not overlap
}

func pickFrom[T any](u *user, values ...T) T { return values[u.IntN(len(values))] }

func (u *user) key() job.Key { return job.Key(fmt.Sprintf("g%d/k%d", u.IntN(2), u.IntN(3))) }

func (u *user) target() job.Target {
	return pickFrom(u, job.Target{Trigger: u.key()}, job.Target{Job: u.key()}, job.Target{Group: "g0"}, job.Target{JobGroup: "g1"}, job.Target{All: true})
}

func (u *user) job(file string) job.Job {
	return job.Job{
		Key: u.key(), Func: "random", Source: job.Source{File: file}, Concurrent: u.IntN(4) == 0, Durable: u.IntN(3) == 0,
		Recover: u.IntN(2) == 0, Retries: u.IntN(3), Backoff: 2 * time.Second,
	}
}

func (u *user) trigger(j job.Job) trigger.Trigger {
	return trigger.Trigger{
		Key: u.key(), Job: j.Key, Source: j.Source, Paused: u.IntN(6) == 0, Times: pickFrom(u, 0, 3), Priority: new(u.IntN(3)),
		Schedule: pickFrom(u, trigger.Every(time.Second), trigger.Every(3*time.Second), trigger.At(u.now().Add(2*time.Second))),
		Jitter:   pickFrom(u, 0, time.Second), Calendar: pickFrom(u, "", "", "c"),
		Misfire: pickFrom(u, trigger.FireOnce, trigger.Skip, trigger.CatchUp, trigger.Smart),
	}
}

func (u *user) work(ctx context.Context, x job.Execution) error {
	if !x.Job.Concurrent {
		if _, overlaps := u.going.LoadOrStore(x.Job.Key, true); overlaps {
			u.t.Errorf("run %d overlaps another of %s", x.ID, x.Job.Key)
		}
		defer u.going.Delete(x.Job.Key)
	}
	random := rand.New(rand.NewPCG(u.seed, uint64(x.ID)))
	if random.IntN(12) == 0 {
		x.Then(job.Instruction(random.IntN(int(job.FailAllTriggers) + 1)))
	}
	x.Data = job.Data{"takes": fmt.Sprint(random.IntN(4000), "ms"), "fails": []string{"", "", "no"}[random.IntN(3)]}
	return work(ctx, x)
}

func (u *user) operations() []func() error {
	ensure := func() error { j := u.job(""); return u.Ensure(u.ctx, j, u.trigger(j), u.trigger(j)) }
	resume := func() error {
		return second(u.Resume(u.ctx, u.target(), pickFrom(u, core.FollowPolicy, core.SkipMissed)))
	}
	update := func(defs core.Definitions, existing core.Existing, files ...string) error {
		return u.Apply(u.ctx, core.Change{Definitions: defs, Existing: existing, Files: files})
	}
	return []func() error{
		ensure, ensure, resume, resume, u.restart,
		func() error {
			var defs core.Definitions
			for range u.IntN(3) {
				j := u.job("file")
				defs.Jobs, defs.Triggers = append(defs.Jobs, j), append(defs.Triggers, u.trigger(j))
			}
			return update(defs, core.Update, "file")
		},
		func() error {
			return update(core.Definitions{Triggers: []trigger.Trigger{u.trigger(u.job(""))}}, core.Replace)
		},
		func() error {
			c := trigger.Calendar{Name: "c", Cron: fmt.Sprintf("*/%d * * * * ?", 2+u.IntN(5))}
			return update(core.Definitions{Calendars: []trigger.Calendar{c}}, core.Update)
		},
		func() error { return pickFrom(u, u.Remove, u.Unschedule, u.ResetError)(u.ctx, u.key()) },
		func() error { return second(u.Pause(u.ctx, u.target(), pickFrom(u, 0, 3*time.Second, 6*time.Second))) },
		func() error { return second(u.RunNow(u.ctx, u.key(), nil)) },
		func() error { return u.Kill(u.ctx, u.snapshot().Status.LastRun) },
		func() error {
			return pickFrom(u, u.SkipNext, u.Unschedule)(u.ctx, pickFrom(u, append(u.snapshot().Rows.Items, core.Row{})...).Trigger)
		},
		func() error {
			u.must(second(u.Timeline(u.ctx, core.Span{From: u.now().Add(5 * time.Second), Until: u.now().Add(20 * time.Second)}, 10)))
			u.must(second(u.Forecast(u.ctx, core.Span{}, 5)))
			return second(u.Detail(u.ctx, u.key()))
		},
	}
}

func second[T any](_ T, err error) error { return err }

// rows describes the rows of a view that are in a group, or in any.
func (u *user) rows(view, group string) (lines []string) {
	snap, err := u.Snapshot(u.ctx, core.View{Group: view, Rows: core.Window{Limit: 10_000}})
	u.must(err)
	for _, row := range snap.Rows.Items {
		if row.State == trigger.Acquired {
			row.State = trigger.Waiting
		}
		if snap.Status.Mode == core.Running && row.State == trigger.Waiting && !row.Next.IsZero() && u.now().Sub(row.Next) > 5*time.Millisecond {
			u.t.Fatalf("stuck: %+v", row)
		}
		if group == "" || row.Trigger.Group() == group {
			lines = append(lines, fmt.Sprintln(row.Trigger, row.Job, row.State, row.Next, row.Pause != nil, row.Error))
		}
	}
	return lines
}

func (u *user) look() {
	if whole, narrowed := u.rows("", "g0"), u.rows("g0", ""); !slices.Equal(narrowed, whole) {
		u.t.Fatalf("the group shows\n%s\nwant\n%s", narrowed, whole)
	}
}

func (u *user) restart() error {
	u.must(u.Shutdown(done()))
	before := slices.Sorted(slices.Values(u.rows("", "")))
	u.open()
	u.Register("random", u.work)
	if after := slices.Sorted(slices.Values(u.rows("", ""))); !slices.Equal(before, after) {
		u.t.Fatalf("a restart changed\n%s\nto\n%s", before, after)
	}
	return u.Start(u.ctx)
}
