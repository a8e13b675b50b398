package engine

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A parsedVersion is a version of a file with its definitions.
type parsedVersion struct {
	*fileVersion
	core.Definitions
}

// A mergedSchedule is the union of all versions of all files.
type mergedSchedule struct {
	core.Definitions
	conflicts []conflict

	hasConflict map[conflict]bool
	versions    map[*fileVersion]parsedVersion // those merged so far
	replacers   map[string][]*fileVersion      // those of them that have replaced a hash
	jobs        map[job.Key]*fileVersion       // where each job came from
	triggers    map[job.Key]bool
	calendars   map[string]bool
	locks       map[string]bool
}

// merge takes each key from the newest version that defines it. A job's triggers
// come with the job, so that one which a new version renames does not fire twice.
func merge(versions []*fileVersion, content func(*fileVersion) string) (*mergedSchedule, error) {
	m := &mergedSchedule{
		hasConflict: map[conflict]bool{}, versions: map[*fileVersion]parsedVersion{}, replacers: map[string][]*fileVersion{},
		jobs: map[job.Key]*fileVersion{}, triggers: map[job.Key]bool{}, calendars: map[string]bool{}, locks: map[string]bool{},
	}
	for _, v := range distinct(versions) {
		var defs core.Definitions
		err := json.Unmarshal([]byte(content(v)), &defs)
		if err == nil {
			defs, err = pinZone(defs, v.Zone)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", v.source(), err)
		}
		m.add(parsedVersion{v, defs})
	}
	return m, nil
}

// add merges in a version that is older than all before it.
func (m *mergedSchedule) add(v parsedVersion) {
	superseded := m.addJobs(v)
	m.Triggers = slices.Grow(m.Triggers, len(v.Triggers))
	for _, t := range v.Triggers {
		t.Key, t.Job, t.Source.File = v.key(t.Key), v.key(t.Job), v.source()
		if !superseded[t.Job] && !m.triggers[t.Key] {
			m.triggers[t.Key] = true
			m.Triggers = append(m.Triggers, t)
		}
	}
	for _, c := range v.Calendars {
		c.Source.File = v.source()
		if !m.calendars[c.Name] {
			m.calendars[c.Name] = true
			m.Calendars = append(m.Calendars, c)
		}
	}
	for _, l := range v.Locks {
		l.Source.File = v.source()
		if !m.locks[l.Name] {
			m.locks[l.Name] = true
			m.Locks = append(m.Locks, l)
		}
	}
	m.versions[v.fileVersion] = v
	for _, hash := range v.Replaced {
		m.replacers[hash] = append(m.replacers[hash], v.fileVersion)
	}
}

// addJobs returns the jobs that it left out, since a newer version defines or renames them.
func (m *mergedSchedule) addJobs(v parsedVersion) (superseded map[job.Key]bool) {
	superseded = m.renamedSince(v)
	m.Jobs = slices.Grow(m.Jobs, len(v.Jobs))
	for _, j := range v.Jobs {
		j.Key, j.Source.File = v.key(j.Key), v.source()
		winner := m.jobs[j.Key]
		if winner != nil && winner != v.fileVersion {
			superseded[j.Key] = true
			m.addConflict(conflict{winner.Hash, v.Hash})
		}
		if superseded[j.Key] {
			continue
		}
		if v.Local {
			j.Queue = v.source()
		}
		m.jobs[j.Key] = v.fileVersion
		m.Jobs = append(m.Jobs, j)
	}
	return superseded
}

func (m *mergedSchedule) addConflict(c conflict) {
	if !m.hasConflict[c] {
		m.hasConflict[c] = true
		m.conflicts = append(m.conflicts, c)
	}
}

// renamedSince returns the jobs of v that a newer version of the same file has renamed.
// Two versions are of the same file if they share a job, or if a node replaced one by the other.
func (m *mergedSchedule) renamedSince(v parsedVersion) map[job.Key]bool {
	successors := slices.Clone(m.replacers[v.Hash])
	for _, j := range v.Jobs {
		winner := m.jobs[v.key(j.Key)]
		if winner != nil && !slices.Contains(successors, winner) {
			successors = append(successors, winner)
		}
	}
	renamed := map[job.Key]bool{}
	for _, newer := range successors {
		for key := range renamedJobs(v, m.versions[newer]) {
			renamed[key] = true
			m.addConflict(conflict{newer.Hash, v.Hash})
		}
	}
	return renamed
}

// bootTriggers returns the keys of the @reboot entries in the given sources.
func (m *mergedSchedule) bootTriggers(sources []string) (keys []job.Key) {
	for _, t := range m.Triggers {
		if t.Schedule == trigger.AtBoot() && slices.Contains(sources, t.Source.File) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}
