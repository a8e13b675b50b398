package store

import (
	"github.com/belfry-scheduler/belfry/core/event"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// A publisher tells subscribers what happens in the store.
type publisher struct{ *event.Bus }

func (p *publisher) job(kind event.Kind, j *jobEntry, now series.Instant) {
	p.Publish(func() event.Event { return event.Event{Kind: kind, Time: now.Time(), Job: j.key} })
}

// trigger publishes an event about e, with its present state.
func (p *publisher) trigger(kind event.Kind, e *triggerEntry, now series.Instant) {
	p.Publish(func() event.Event {
		return event.Event{Kind: kind, Time: now.Time(), Job: e.job.key, Trigger: e.key, State: e.state()}
	})
}

func (p *publisher) target(kind event.Kind, target job.Target, text string, now series.Instant) {
	p.Publish(func() event.Event {
		return event.Event{Kind: kind, Time: now.Time(), Text: text, Target: target, Job: target.Job.Canonical(), Trigger: target.Trigger.Canonical()}
	})
}

// runEvent describes a run. Its trigger's entry may be nil.
func runEvent(kind event.Kind, run job.Run, e *triggerEntry, now series.Instant) event.Event {
	ev := event.Event{Kind: kind, Time: now.Time(), Job: run.Job, Trigger: run.Trigger, Run: &run}
	if e != nil {
		ev.State = e.state()
	}
	return ev
}
