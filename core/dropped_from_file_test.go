package core_test

import (
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// load makes a file define one job with one trigger, or nothing.
func (s *story) load(file string, j job.Job, triggers ...trigger.Trigger) {
	s.t.Helper()
	change := core.Change{Files: []string{file}}
	if j.Key != "" {
		j.Source.File = file
		change.Jobs = []job.Job{j}
	}
	for _, t := range triggers {
		t.Source.File = file
		change.Triggers = append(change.Triggers, t)
	}
	s.must(s.Apply(s.ctx, change))
}

// Each case is told twice: as it is, and with a crash while the definition is away.
func TestADefinitionThatIsSoonBackWasNeverGone(t *testing.T) {
	failing := job.Job{Key: "j", Func: "work", Data: job.Data{"fails": "no"}, Retries: 1, Backoff: 30 * time.Second}
	once := every(10)
	once.Times = 1
	for name, c := range map[string]struct {
		job     job.Job
		trigger trigger.Trigger
		before  func(*story) // at 15 s; the job is away from 16 s to 32 s
		rows    string
		history []string
	}{
		"its phase":      {worker("j", ""), every(40), nil, "j acquired", []string{"j@40 40-40 ok"}},
		"its spent fire": {worker("j", ""), once, nil, "j complete", []string{"j@10 10-10 ok"}},
		"its pause": {
			worker("j", ""), every(40), func(s *story) { s.pause(job.Target{Job: "j"}, 0) }, "j paused", nil,
		},
		"the fire that it owes": {worker("j", ""), every(25), nil, "j waiting", []string{"j@25 32-32 ok"}},
		"its retry": {
			failing, once, nil, "j#1 acquired, j complete", []string{"j@10 10-10 failed no; retry in 30s", "j@10 retry 40-40 failed no"},
		},
	} {
		for _, crash := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				tell(t, 2, func(s *story) {
					s.load("a.toml", c.job, c.trigger)
					s.until(15)
					if c.before != nil {
						c.before(s)
					}
					s.until(16)
					s.load("a.toml", job.Job{})
					if crash {
						s.crash(time.Second)
					}
					s.until(32)
					s.wantRows("")
					s.load("b.toml", c.job, c.trigger)
					s.until(38)
					s.wantRows(c.rows)
					s.until(45)
					s.wantHistory(c.history...)
				})
			})
		}
	}
}

func TestARunThatEndsWhileItsJobIsAwayIsRetried(t *testing.T) {
	tell(t, 2, func(s *story) {
		j := job.Job{Key: "j", Func: "work", Data: job.Data{"takes": "5s", "fails": "no"}, Retries: 1}
		s.load("a.toml", j, s.at(1))
		s.until(2)
		s.runNow("j")
		s.load("a.toml", job.Job{})
		s.until(20)
		s.wantHistory("j@1 1-6 failed no; retry in 10s")
		j.Retries = 0
		s.load("a.toml", j, s.at(1))
		s.until(40)
		s.wantHistory("j@1 1-6 failed no; retry in 10s", "j@2 manual 20-25 failed no", "j@1 retry 25-30 failed no")
	})
}

func TestADefinitionThatStaysAwayIsForgotten(t *testing.T) {
	tell(t, 2, func(s *story) {
		s.load("a.toml", worker("j", ""), every(10))
		s.pause(job.Target{Job: "j"}, 0)
		s.until(25)
		s.load("a.toml", job.Job{})
		s.until(3630)
		s.wantHistory("j@10 ×2 missed the trigger was removed")
		s.load("a.toml", worker("j", ""), every(10))
		s.wantRows("j waiting")
		s.until(3641)
		s.wantStarts(1)
	})
}

func TestATimingThatIsSoonBackGoesOnWhereItWas(t *testing.T) {
	tell(t, 2, func(s *story) {
		whole := every(10)
		whole.Times = 1
		s.load("a.toml", worker("j", ""), whole)
		s.until(12)
		s.load("a.toml", worker("j", ""), every(10))
		s.crash(time.Second)
		s.load("a.toml", worker("j", ""), whole)
		s.until(60)
		s.wantHistory("j@10 10-10 ok")
	})
}

func TestUnnamedTriggersKeepTheirPausesWhenOneBeforeThemComesOrGoes(t *testing.T) {
	tell(t, 2, func(s *story) {
		load := func(intervals ...int) {
			var triggers []trigger.Trigger
			for i, seconds := range intervals {
				t := every(seconds)
				t.Key, t.Job = []job.Key{"j", "j-2", "j-3"}[i], "j"
				triggers = append(triggers, t)
			}
			s.load("a.toml", worker("j", ""), triggers...)
		}
		load(100, 200)
		s.pause(job.Target{Trigger: "j-2"}, 0)
		s.until(10)
		load(200)
		s.wantRows("j paused")
		s.crash(time.Second)
		load(100, 200)
		load(300, 100, 200)
		s.wantRows("j-2 waiting, j waiting, j-3 paused")
		s.until(105)
		s.wantHistory("j-2@100 100-100 ok")
	})
}
