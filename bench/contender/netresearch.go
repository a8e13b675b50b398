package contender

import (
	"time"

	cron "github.com/netresearch/go-cron"
)

// netresearch is github.com/netresearch/go-cron, with its parser's cache on and
// room made for all the jobs. It is addressed by ID, which is quicker than by name.
type netresearch struct {
	probe
	cron   *cron.Cron
	ids    []cron.EntryID
	groups map[string][]int
}

func newNetresearch(setup Setup, _ Environment) (Scheduler, error) {
	n := &netresearch{probe: newProbe(setup.Jobs), ids: make([]cron.EntryID, len(setup.Jobs)), groups: map[string][]int{}}
	for i := range n.jobs {
		group := n.jobs[i].Group()
		n.groups[group] = append(n.groups[group], i)
	}
	return n, nil
}

func (n *netresearch) Open() error {
	parser := cron.MustNewParser(cron.Second | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow).WithCache()
	n.cron = cron.New(cron.WithParser(parser), cron.WithCapacity(len(n.jobs)), cron.WithLocation(time.UTC), cron.WithLogger(cron.DiscardLogger))
	return nil
}

func (n *netresearch) Add(from, to int) (time.Duration, error) {
	return timeEach(from, to, func(i int) (err error) {
		if j := &n.jobs[i]; j.Cron != "" {
			n.ids[i], err = n.cron.AddJob(j.Cron, &n.tasks[i], cron.WithName(j.Key))
		} else {
			n.ids[i], err = n.cron.ScheduleJob(j, &n.tasks[i], cron.WithName(j.Key))
		}
		return err
	})
}

func (n *netresearch) Start() error {
	n.cron.Start()
	n.cron.Entry(0) // answered once the loop is ready
	return nil
}

func (n *netresearch) SetPaused(group string, paused bool) (time.Duration, error) {
	set, members := n.cron.ResumeEntry, n.groups[group]
	if paused {
		set = n.cron.PauseEntry
	}
	return timeEach(0, len(members), func(i int) error { return set(n.ids[members[i]]) })
}

func (n *netresearch) Remove(jobs []int) (time.Duration, error) {
	return timeEach(0, len(jobs), func(i int) error {
		n.cron.Remove(n.ids[jobs[i]])
		return nil
	})
}

func (n *netresearch) List(offset, limit int) ([]Row, time.Duration, error) {
	began := time.Now()
	entries := n.cron.Entries()
	took := time.Since(began)
	return rowsOf(entries, offset, limit, func(e cron.Entry) Row { return Row{indexOf(e.Name), e.Next, e.Paused} }), took, nil
}

func (n *netresearch) Count() (int, error) { return len(n.cron.Entries()), nil }

func (n *netresearch) Close() error {
	n.cron.StopAndWait()
	return nil
}
