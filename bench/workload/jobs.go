package workload

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/belfry-scheduler/belfry/bench/contender"
)

const (
	groups      = 10
	expressions = 300
)

// shuffled returns the numbers below n, in the same order each time.
func shuffled(n int, seed uint64) []int { return rand.New(rand.NewPCG(seed, 0)).Perm(n) }

// jobsBy makes n jobs, each from its rank in the order of firing. They are not
// added in that order, which would flatter heaps and trees.
func jobsBy(n int, timing func(rank int) contender.Job) []contender.Job {
	jobs := make([]contender.Job, n)
	for i, rank := range shuffled(n, 1) {
		jobs[i] = timing(rank)
		jobs[i].Key = fmt.Sprintf("group%d/%d", i%groups, i)
	}
	return jobs
}

// daily returns the timing of a cron job that fires at due's time of day.
func daily(due time.Time) contender.Job {
	hour, minute, second := due.UTC().Clock()
	return contender.Job{Due: due, Cron: fmt.Sprintf("%d %d %d * * ?", second, minute, hour)}
}

// residents returns cron jobs that stay hours away from firing. Their expressions
// name the date, since Quartz spends time and memory on each value of a "*".
func residents(n int) []contender.Job {
	earliest := time.Now().Add(2 * time.Hour).Truncate(time.Minute)
	var timings [expressions]contender.Job
	for i := range timings {
		due := earliest.Add(time.Duration(i) * time.Minute).UTC()
		timings[i] = contender.Job{Due: due, Cron: fmt.Sprintf("0 %d %d %d %d ?", due.Minute(), due.Hour(), due.Day(), due.Month())}
	}
	return jobsBy(n, func(rank int) contender.Job { return timings[rank*expressions/n] })
}

// together plans n jobs that have one timing.
func together(n int, timing func(due time.Time) contender.Job) func(time.Time) []contender.Job {
	return func(begins time.Time) []contender.Job {
		j := timing(begins)
		return jobsBy(n, func(int) contender.Job { return j })
	}
}

func hourly(due time.Time) contender.Job { return contender.Job{Due: due, Every: time.Hour} }

// spread plans n interval jobs that fall due a gap apart, to the millisecond.
func spread(n int, gap time.Duration) func(time.Time) []contender.Job {
	return func(begins time.Time) []contender.Job {
		return jobsBy(n, func(rank int) contender.Job {
			return hourly(begins.Add((time.Duration(rank) * gap).Truncate(time.Millisecond)))
		})
	}
}
