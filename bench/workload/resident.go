package workload

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/bench/contender"
)

// add is the rate at which a running scheduler takes cron jobs.
func add(t *Trial, n int) (Result, error) {
	const step = 1000
	s, err := t.prepare(residents(n))
	if err != nil {
		return Result{}, err
	}
	if err := s.Open(); err != nil {
		return Result{}, err
	}
	if err := start(s); err != nil {
		return Result{}, err
	}
	stop := t.Profile()
	var total time.Duration
	for from := 0; from < n; from += step {
		took, err := s.Add(from, min(from+step, n))
		if err != nil {
			return Result{}, err
		}
		if total += took; total > patience {
			return Result{}, ErrTooSlow
		}
	}
	stop()
	return measured(float64(n) / total.Seconds()), holds(s, n)
}

// memory is the live heap that a running scheduler needs for each cron job,
// beyond the text of its key and expression.
func memory(t *Trial, n int) (Result, error) {
	s, err := t.prepare(residents(n))
	if err != nil {
		return Result{}, err
	}
	before, err := s.Heap()
	if err != nil {
		return Result{}, err
	}
	if err := fill(s, n); err != nil {
		return Result{}, err
	}
	if err := s.Start(); err != nil {
		return Result{}, err
	}
	after, err := s.Heap()
	t.Profile()()
	return measured(float64(after-before) / float64(n)), errors.Join(err, holds(s, n))
}

func holds(s contender.Scheduler, want int) error {
	got, err := s.Count()
	if err == nil && got != want {
		return fmt.Errorf("it holds %d jobs, not %d", got, want)
	}
	return err
}

// pause is the time to pause and resume one group of ten.
func pause(t *Trial, n int) (Result, error) {
	if !t.Contender.Manages {
		return Result{}, contender.ErrCannot
	}
	jobs := residents(n)
	s, err := t.load(jobs)
	if err != nil {
		return Result{}, err
	}
	stop := t.Profile()
	took, err := typical(1000, func(i int) (time.Duration, error) {
		group := jobs[i%groups].Group()
		pausing, err1 := s.SetPaused(group, true)
		resuming, err2 := s.SetPaused(group, false)
		return pausing + resuming, errors.Join(err1, err2)
	})
	stop()
	if err != nil {
		return Result{}, err
	}
	// Every group has been resumed, so after this only one may be paused.
	group := jobs[groups-1].Group()
	if _, err := s.SetPaused(group, true); err != nil {
		return Result{}, err
	}
	return measured(milliseconds(took)), checkAll(s, n, func(r contender.Row) bool {
		return r.Paused == (jobs[r.Job].Group() == group)
	})
}

// remove is the time to remove one job. Up to a fifth of them go, at random.
func remove(t *Trial, n int) (Result, error) {
	s, err := t.load(residents(n))
	if err != nil {
		return Result{}, err
	}
	step, order, gone := min(100, n/5), shuffled(n, 2), make(map[int]bool)
	var removed int
	stop := t.Profile()
	took, err := typical(n/5/step, func(int) (time.Duration, error) {
		removed += step
		return s.Remove(order[removed-step : removed])
	})
	stop()
	if err != nil {
		return Result{}, err
	}
	for _, i := range order[:removed] {
		gone[i] = true
	}
	return measured(1000 * milliseconds(took) / float64(step)), checkAll(s, n-removed, func(r contender.Row) bool { return !gone[r.Job] })
}

// window is the time to list 50 jobs in the order of firing, at the head, the
// middle and the end. belfry is held to its worst, and a peer to its best.
func window(t *Trial, n int) (Result, error) {
	jobs := residents(n)
	s, err := t.load(jobs)
	if err != nil {
		return Result{}, err
	}
	sorted := slices.SortedFunc(slices.Values(jobs), func(a, b contender.Job) int { return a.Due.Compare(b.Due) })
	size := min(50, n)
	defer t.Profile()()
	var times []time.Duration
	for _, offset := range []int{0, (n - size) / 2, n - size} {
		took, err := typical(5000, func(int) (time.Duration, error) {
			rows, took, err := s.List(offset, size)
			if err != nil {
				return 0, err
			}
			// Each contender has its own order for jobs that are due together.
			return took, check(rows, size, func(i int, r contender.Row) bool {
				return r.Next.Equal(sorted[offset+i].Due) && r.Next.Equal(jobs[r.Job].Due)
			})
		})
		if err != nil {
			return Result{}, err
		}
		times = append(times, took)
	}
	if t.Contender.Name == contender.Belfry {
		return measured(milliseconds(slices.Max(times))), nil
	}
	return measured(milliseconds(slices.Min(times))), nil
}

// typical repeats an operation for half a second, or up to limit times, and
// returns its median time.
func typical(limit int, operation func(i int) (time.Duration, error)) (time.Duration, error) {
	var times []time.Duration
	for total := time.Duration(0); len(times) < limit && total < time.Second/2; {
		took, err := operation(len(times))
		if err != nil {
			return 0, err
		}
		times, total = append(times, took), total+took
	}
	return Quantile(times, 0.5), nil
}

// checkAll checks the whole list of a scheduler's jobs.
func checkAll(s contender.Scheduler, want int, right func(contender.Row) bool) error {
	rows, _, err := s.List(0, want+1)
	if err != nil {
		return err
	}
	return check(rows, want, func(_ int, r contender.Row) bool { return right(r) })
}

// check fails unless there are as many rows as wanted, all different and all right.
func check(rows []contender.Row, want int, right func(i int, r contender.Row) bool) error {
	if len(rows) != want {
		return fmt.Errorf("it lists %d jobs, not %d", len(rows), want)
	}
	seen := make(map[int]bool, want)
	for i, r := range rows {
		if seen[r.Job] || !right(i, r) {
			return fmt.Errorf("row %d is wrong: %+v", i, r)
		}
		seen[r.Job] = true
	}
	return nil
}
