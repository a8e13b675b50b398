package contender

import (
	"time"

	"github.com/robfig/cron/v3"
)

// robfig is github.com/robfig/cron. It sorts all its entries on each add while
// it runs, so workloads that do not time adding load it before they start it.
type robfig struct {
	probe
	cron *cron.Cron
	ids  []cron.EntryID
}

func newRobfig(setup Setup, _ Environment) (Scheduler, error) {
	return &robfig{probe: newProbe(setup.Jobs), ids: make([]cron.EntryID, len(setup.Jobs))}, nil
}

func (r *robfig) Open() error {
	r.cron = cron.New(cron.WithSeconds(), cron.WithLocation(time.UTC), cron.WithLogger(cron.DiscardLogger))
	return nil
}

func (r *robfig) Add(from, to int) (time.Duration, error) {
	return timeEach(from, to, func(i int) (err error) {
		if j := &r.jobs[i]; j.Cron != "" {
			r.ids[i], err = r.cron.AddJob(j.Cron, &r.tasks[i])
		} else {
			r.ids[i] = r.cron.Schedule(j, &r.tasks[i])
		}
		return err
	})
}

func (r *robfig) Start() error {
	r.cron.Start()
	r.cron.Entries() // answered once the loop is ready
	return nil
}

func (*robfig) SetPaused(string, bool) (time.Duration, error) { return 0, ErrCannot }

func (r *robfig) Remove(jobs []int) (time.Duration, error) {
	return timeEach(0, len(jobs), func(i int) error {
		r.cron.Remove(r.ids[jobs[i]])
		return nil
	})
}

func (r *robfig) List(offset, limit int) ([]Row, time.Duration, error) {
	began := time.Now()
	entries := r.cron.Entries()
	took := time.Since(began)
	return rowsOf(entries, offset, limit, func(e cron.Entry) Row { return Row{Job: e.Job.(*task).index, Next: e.Next} }), took, nil
}

func (r *robfig) Count() (int, error) { return len(r.cron.Entries()), nil }

func (r *robfig) Close() error {
	<-r.cron.Stop().Done()
	return nil
}
