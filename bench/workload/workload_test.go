package workload

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belfry-scheduler/belfry/bench/contender"
)

// A cheat is belfry with one thing done wrong.
type cheat struct {
	contender.Scheduler
	kind string
}

func (c cheat) Add(from, to int) (time.Duration, error) {
	if c.kind == "drops a job" {
		to--
	}
	return c.Scheduler.Add(from, to)
}

func (c cheat) SetPaused(group string, paused bool) (time.Duration, error) {
	if c.kind == "never pauses" && paused || c.kind == "never resumes" && !paused {
		return time.Millisecond, nil
	}
	return c.Scheduler.SetPaused(group, paused)
}

func (c cheat) Remove(jobs []int) (time.Duration, error) {
	if c.kind == "keeps a job" {
		jobs = jobs[1:]
	}
	return c.Scheduler.Remove(jobs)
}

func (c cheat) List(offset, limit int) ([]contender.Row, time.Duration, error) {
	if c.kind == "never scrolls" {
		offset = 0
	}
	rows, _, err := c.Scheduler.List(offset, limit)
	return rows, time.Second, err // one look is enough
}

func (c cheat) Await(before, deadline time.Time) ([]contender.Tally, error) {
	tallies, err := c.Scheduler.Await(before, deadline)
	for i := range tallies {
		if c.kind == "starts twice" {
			tallies[i].Starts *= 2
		}
		if c.kind == "starts early" {
			tallies[i].First = tallies[i].First.Add(-time.Minute)
		}
	}
	return tallies, err
}

func TestWorkThatWasNotDoneFails(t *testing.T) {
	for _, c := range []struct{ workload, kind, want string }{
		{"add", "drops a job", "holds 99 jobs"},
		{"memory", "drops a job", "holds 99 jobs"},
		{"burst-cron", "drops a job", "has not started"},
		{"burst-cron", "starts twice", "started 2 times"},
		{"burst-interval", "starts early", "early"},
		{"late", "starts early", "early"},
		{"cpu", "starts twice", "started 2 times"},
		{"pause", "never pauses", "is wrong"},
		{"pause", "never resumes", "is wrong"},
		{"remove", "keeps a job", "lists 81 jobs"},
		{"window", "never scrolls", "is wrong"},
	} {
		t.Run(c.workload+" "+c.kind, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cheater := contender.All[0]
				cheater.New = func(setup contender.Setup, env contender.Environment) (contender.Scheduler, error) {
					s, err := contender.All[0].New(setup, env)
					return cheat{s, c.kind}, err
				}
				trial := Trial{Contender: cheater, Scale: 0.001, Profile: func() func() { return func() {} }}
				_, err := trial.Run(All[slices.IndexFunc(All, func(w Workload) bool { return w.Name == c.workload })])
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want an error with %q", err, c.want)
				}
			})
		})
	}
}
