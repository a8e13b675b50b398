package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A merger is the schedule that a set of offers comes to.
type merger struct {
	core.Definitions
	// rivals holds the offers that define a job of another, which overrules them.
	rivals map[rivalry]bool

	jobs      map[job.Key]*offer
	triggers  map[job.Key]bool
	calendars map[string]bool
}

type rivalry struct{ winner, loser *offer }

// merge takes each key from the newest offer that defines it. A job's triggers
// come with the job, so that one which a new version renames does not fire twice.
func merge(offers []*offer) (*merger, error) {
	m := &merger{rivals: map[rivalry]bool{}, jobs: map[job.Key]*offer{}, triggers: map[job.Key]bool{}, calendars: map[string]bool{}}
	for _, o := range slices.SortedStableFunc(slices.Values(offers), func(a, b *offer) int { return cmp.Compare(b.Rank, a.Rank) }) {
		defs, err := pinZone(o.Definitions, o.Zone)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.source(), err)
		}
		m.add(o, &defs)
	}
	return m, nil
}

func (m *merger) add(o *offer, defs *core.Definitions) {
	overruled := map[job.Key]bool{}
	for _, j := range defs.Jobs {
		j.Key, j.Source.File = o.key(j.Key), o.source()
		if winner := m.jobs[j.Key]; winner != nil && winner != o {
			overruled[j.Key], m.rivals[rivalry{winner, o}] = true, true
			continue
		}
		if o.Local {
			j.Queue = o.source()
		}
		m.jobs[j.Key], m.Jobs = o, append(m.Jobs, j)
	}
	for _, t := range defs.Triggers {
		t.Key, t.Job, t.Source.File = o.key(t.Key), o.key(t.Job), o.source()
		if !overruled[t.Job] && !m.triggers[t.Key] {
			m.triggers[t.Key], m.Triggers = true, append(m.Triggers, t)
		}
	}
	for _, c := range defs.Calendars {
		if c.Source.File = o.source(); !m.calendars[c.Name] {
			m.calendars[c.Name], m.Calendars = true, append(m.Calendars, c)
		}
	}
}

// bootTriggers returns the keys of a local file's @reboot entries.
func bootTriggers(o *offer) (keys []job.Key) {
	for _, t := range o.Definitions.Triggers {
		if o.Local && t.Schedule == trigger.AtBoot() {
			keys = append(keys, o.key(t.Key))
		}
	}
	return keys
}
