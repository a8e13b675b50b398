package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A Layout is the part of a stored state that differs between a cluster and one
// machine. It is for copying a state from one to the other. Its methods keep the
// definitions in their order, so a caller can tell which keys they have changed.
type Layout struct {
	Definitions core.Definitions
	Notes       map[string]string
	// Boot is the stored [core.Options.Boot].
	Boot string
	// Files are the job files of one machine. A cluster has them in its notes.
	Files []File
}

// IntoCluster makes l what a node on host, with no name, would have stored.
func (l *Layout) IntoCluster(host string) error {
	earlier, err := decodeFileIndex(l.Notes[filesNote]) // empty, unless the state came out of a cluster
	if err != nil {
		return err
	}
	var next fileIndex
	local := map[string]*fileVersion{}
	for _, f := range l.Files {
		versions, err := l.versionsOf(f, host, earlier.Versions)
		if err != nil {
			return err
		}
		next.Versions = append(next.Versions, versions...)
		if versions[0].Local && versions[0].Host == host {
			local[f.Path] = versions[0]
		}
	}
	for _, v := range earlier.Versions {
		if !slices.ContainsFunc(next.Versions, func(kept *fileVersion) bool { return kept.Content == v.Content }) {
			delete(l.Notes, v.Content)
		}
	}
	for _, v := range local {
		v.Boot = l.Boot
	}
	l.eachDefinition(func(key *job.Key, source *job.Source, j *job.Job) {
		v := local[source.File]
		if v == nil {
			return
		}
		*key, source.File = v.key(*key), v.source()
		if j != nil {
			j.Queue = v.source()
		}
	})
	l.Notes[filesNote] = next.encode()
	l.Boot = clusterBoot
	l.Files = nil
	l.Definitions, err = pinZone(l.Definitions, localZone())
	return err
}

// versionsOf returns the earlier versions of a file that has not changed since, with
// their owners, or else a new one.
func (l *Layout) versionsOf(f File, host string, earlier []*fileVersion) ([]*fileVersion, error) {
	for _, v := range earlier {
		if v.pathOn(host) == f.Path && (v.isForeignTo(host) || l.defines(v, f.Definitions)) {
			return slices.DeleteFunc(slices.Clone(earlier), func(other *fileVersion) bool { return other.Hash != v.Hash }), nil
		}
	}
	v, content, err := newFileVersion(f, host, host, l.Boot)
	if err != nil {
		return nil, err
	}
	l.Notes[v.Content] = string(content)
	return []*fileVersion{v}, nil
}

// defines reports whether v's content is defs, in any order.
func (l *Layout) defines(v *fileVersion, defs core.Definitions) bool {
	var content core.Definitions
	if err := json.Unmarshal([]byte(l.Notes[v.Content]), &content); err != nil {
		return false
	}
	return bytes.Equal(canonical(content, v.Zone), canonical(defs, localZone()))
}

// canonical returns a text that is the same for definitions that mean the same.
func canonical(defs core.Definitions, zone string) []byte {
	defs, _ = pinZone(defs, zone) // if this fails the texts differ, and the file counts as changed
	defs.Jobs = slices.Clone(defs.Jobs)
	slices.SortFunc(defs.Jobs, func(a, b job.Job) int { return a.Key.Compare(b.Key) })
	slices.SortFunc(defs.Triggers, func(a, b trigger.Trigger) int { return a.Key.Compare(b.Key) })
	slices.SortFunc(defs.Calendars, func(a, b trigger.Calendar) int { return cmp.Compare(a.Name, b.Name) })
	defs.Locks = slices.Clone(defs.Locks)
	slices.SortFunc(defs.Locks, func(a, b job.Lock) int { return cmp.Compare(a.Name, b.Name) })
	text, _ := json.Marshal(defs) // they were read from JSON
	return text
}

// OutOfCluster makes l what a scheduler alone on host would have stored. boot
// is host's present one. The local files of other hosts keep their names in the
// cluster, "host:path", which it returns: their jobs must not run on this one.
func (l *Layout) OutOfCluster(host, boot string) (foreign []string, _ error) {
	stored, err := decodeFileIndex(l.Notes[filesNote])
	if err != nil {
		return nil, err
	}
	l.Boot = boot
	inEffect := map[string]bool{}
	l.eachDefinition(func(_ *job.Key, source *job.Source, _ *job.Job) { inEffect[source.File] = true })
	nearest := map[string]*fileVersion{} // by source: the copy of that file which host has, if it has one
	for _, version := range distinct(stored.Versions) {
		overruled := slices.ContainsFunc(stored.Conflicts, func(c conflict) bool { return c.Loser == version.Hash })
		if nearest[version.source()] != nil || overruled && !inEffect[version.source()] {
			continue
		}
		v := copyOn(host, version, stored.Versions)
		nearest[version.source()] = v
		if !slices.ContainsFunc(l.Files, func(f File) bool { return f.Path == v.pathOn(host) }) {
			l.Files = append(l.Files, File{Path: v.pathOn(host), Local: v.Local, Note: v.Note})
		}
		if v.isForeignTo(host) {
			foreign = append(foreign, v.source())
			continue
		}
		if v.Local {
			l.Boot = v.Boot
		}
		if err := l.unpinZone(version); err != nil {
			return nil, err
		}
	}
	l.eachDefinition(func(key *job.Key, source *job.Source, j *job.Job) {
		v := nearest[source.File]
		if v == nil || v.isForeignTo(host) {
			return
		}
		source.File = v.Path
		if !v.Local {
			return
		}
		*key = job.NewKey(strings.TrimSuffix(key.Group(), "@"+host), key.Name())
		if j != nil {
			j.Queue = ""
		}
	})
	return foreign, nil
}

// copyOn returns host's copy of a version, or else version itself.
func copyOn(host string, version *fileVersion, versions []*fileVersion) *fileVersion {
	for _, v := range versions {
		if v.Hash == version.Hash && v.Host == host {
			return v
		}
	}
	return version
}

// unpinZone undoes pinZone for a file that meant this machine's zone. Otherwise
// its next load would look like an edit, and start its triggers afresh.
func (l *Layout) unpinZone(v *fileVersion) error {
	if !isLocalZone(v.Zone) {
		return nil
	}
	var content core.Definitions
	if err := json.Unmarshal([]byte(l.Notes[v.Content]), &content); err != nil {
		return fmt.Errorf("%s: %w", v.source(), err)
	}
	schedules := map[job.Key]trigger.Schedule{}
	for _, t := range content.Triggers {
		schedules[v.key(t.Key)] = t.Schedule
	}
	for i := range l.Definitions.Triggers {
		t := &l.Definitions.Triggers[i]
		if t.Source.File == v.source() && schedules[t.Key] != nil {
			t.Schedule = schedules[t.Key]
		}
	}
	for _, written := range content.Calendars {
		for i := range l.Definitions.Calendars {
			c := &l.Definitions.Calendars[i]
			if c.Source.File == v.source() && c.Name == written.Name {
				c.Zone = written.Zone
			}
		}
	}
	return nil
}

// eachDefinition visits the key and the source of each definition. j is nil but
// for a job, and the key of a calendar or a lock is a dummy.
func (l *Layout) eachDefinition(visit func(key *job.Key, source *job.Source, j *job.Job)) {
	defs := l.Definitions
	for i := range defs.Jobs {
		visit(&defs.Jobs[i].Key, &defs.Jobs[i].Source, &defs.Jobs[i])
	}
	for i := range defs.Triggers {
		visit(&defs.Triggers[i].Key, &defs.Triggers[i].Source, nil)
	}
	for i := range defs.Calendars {
		visit(new(job.Key), &defs.Calendars[i].Source, nil)
	}
	for i := range defs.Locks {
		visit(new(job.Key), &defs.Locks[i].Source, nil)
	}
}

func (v *fileVersion) isForeignTo(host string) bool { return v.Local && v.Host != host }

// pathOn returns what the file is called in a state on host alone.
func (v *fileVersion) pathOn(host string) string {
	if v.isForeignTo(host) {
		return v.source()
	}
	return v.Path
}
