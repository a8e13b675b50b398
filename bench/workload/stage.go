package workload

import (
	"fmt"
	"time"

	"github.com/belfry-scheduler/belfry/bench/contender"
)

// quiet is the least time between the end of loading and the first fire.
const quiet = 200 * time.Millisecond

// A stage is a running scheduler whose jobs begin to fall due on a whole second.
type stage struct {
	contender.Scheduler
	jobs   []contender.Job
	begins time.Time
}

// stage loads jobs that are yet to fall due. It cannot know how long that takes,
// so it starts again with a later time until there is a quiet moment left.
func (t *Trial) stage(plan func(begins time.Time) []contender.Job) (*stage, error) {
	for lead := 2 * quiet; lead < 3*patience; {
		began := time.Now()
		s := &stage{begins: began.Add(lead + time.Second).Truncate(time.Second)}
		s.jobs = plan(s.begins)
		var err error
		if s.Scheduler, err = t.prepare(s.jobs); err != nil {
			return nil, err
		}
		ready, err := s.load()
		if err != nil || s.inTime(ready) {
			return s, err
		}
		lead = max(lead, ready.Sub(began)*5/4) + 2*quiet
	}
	return nil, ErrTooSlow
}

// load returns when the scheduler was ready or, if it gave up after a sample of
// the jobs, when it would have been.
func (s *stage) load() (ready time.Time, err error) {
	const parts = 10
	if err := s.Open(); err != nil {
		return ready, err
	}
	sample := len(s.jobs) / parts
	took, err := s.Add(0, sample)
	if ready = time.Now().Add((parts - 1) * took); err != nil || !s.inTime(ready) {
		return ready, err
	}
	if _, err = s.Add(sample, len(s.jobs)); err == nil && s.inTime(time.Now()) {
		err = start(s)
	}
	return time.Now(), err
}

func (s *stage) inTime(ready time.Time) bool { return s.begins.Sub(ready) > quiet }

// await returns the delay of each job that is due within span, in no order. It
// fails unless each started once, and if belfry started one early.
func (t *Trial) await(s *stage, span time.Duration) (delays []time.Duration, tallies []contender.Tally, err error) {
	ends := s.begins.Add(span)
	time.Sleep(time.Until(ends))
	if tallies, err = s.Await(ends, ends.Add(patience)); err != nil {
		return nil, nil, err
	}
	for i, tally := range tallies {
		j := s.jobs[i]
		switch {
		case tally.Starts > 1:
			return nil, nil, fmt.Errorf("%s started %d times", j.Key, tally.Starts)
		case tally.Starts == 1 && tally.First.Before(j.Due) && t.Contender.Name == contender.Belfry:
			return nil, nil, fmt.Errorf("%s started %v early", j.Key, j.Due.Sub(tally.First))
		case !j.Due.Before(ends):
		case tally.Starts == 0:
			return nil, nil, fmt.Errorf("%w: %s has not started", ErrTooSlow, j.Key)
		default:
			delays = append(delays, tally.First.Sub(j.Due))
		}
	}
	return delays, tallies, nil
}
