package contender

import (
	"slices"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/google/uuid"
)

// goCron is github.com/go-co-op/gocron, with no limit on concurrent jobs.
type goCron struct {
	probe
	scheduler gocron.Scheduler
	ids       []uuid.UUID
	funcs     []func()
}

func newGocron(setup Setup, _ Environment) (Scheduler, error) {
	g := &goCron{probe: newProbe(setup.Jobs), ids: make([]uuid.UUID, len(setup.Jobs))}
	for i := range g.tasks {
		g.funcs = append(g.funcs, g.tasks[i].Run)
	}
	return g, nil
}

func (g *goCron) Open() (err error) {
	g.scheduler, err = gocron.NewScheduler(gocron.WithLocation(time.UTC))
	return err
}

func (g *goCron) Add(from, to int) (time.Duration, error) {
	return timeEach(from, to, func(i int) (err error) {
		var added gocron.Job
		j, task := &g.jobs[i], gocron.NewTask(g.funcs[i])
		if j.Cron != "" {
			added, err = g.scheduler.NewJob(gocron.CronJob(j.Cron, true), task, gocron.WithName(j.Key))
		} else {
			// This form also takes a start that a slow load has overrun.
			start := gocron.WithStartAt(gocron.WithStartDateTimePast(j.Due))
			added, err = g.scheduler.NewJob(gocron.DurationJob(j.Every), task, gocron.WithName(j.Key), start)
		}
		if err == nil {
			g.ids[i] = added.ID()
		}
		return err
	})
}

func (g *goCron) Start() error {
	g.scheduler.Start()
	return nil
}

func (*goCron) SetPaused(string, bool) (time.Duration, error) { return 0, ErrCannot }

func (g *goCron) Remove(jobs []int) (time.Duration, error) {
	return timeEach(0, len(jobs), func(i int) error { return g.scheduler.RemoveJob(g.ids[jobs[i]]) })
}

func (g *goCron) List(offset, limit int) ([]Row, time.Duration, error) {
	type entry struct {
		job  gocron.Job
		next time.Time
	}
	began := time.Now()
	jobs := g.scheduler.Jobs()
	entries := make([]entry, len(jobs))
	for i, j := range jobs {
		next, err := j.NextRun()
		if err != nil {
			return nil, 0, err
		}
		entries[i] = entry{j, next}
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.next.Compare(b.next) })
	took := time.Since(began)
	return rowsOf(entries, offset, limit, func(e entry) Row { return Row{Job: indexOf(e.job.Name()), Next: e.next} }), took, nil
}

func (g *goCron) Count() (int, error) { return len(g.scheduler.Jobs()), nil }

func (g *goCron) Close() error {
	if g.scheduler == nil {
		return nil
	}
	return g.scheduler.Shutdown()
}
