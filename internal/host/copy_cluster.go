package host

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/cluster/engine"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/records"
)

// foreignPausesNote names the note that holds a folder's [foreignPauses].
const foreignPausesNote = "copy/pauses"

// foreignPauses are the pauses that a copy out of a cluster has put on other
// hosts' crontabs, so that a copy back into one can lift them.
type foreignPauses struct {
	Since    time.Time               `json:"since"`
	Replaced map[job.Key]*core.Pause `json:"replaced"`
}

func layoutOf(set *records.Set) engine.Layout {
	return engine.Layout{Definitions: set.Definitions(), Notes: set.Notes(), Boot: set.Boot()}
}

func (c *copier) store(set *records.Set, layout engine.Layout) {
	set.SetNotes(layout.Notes)
	set.SetBoot(layout.Boot)
	c.renames = set.Redefine(layout.Definitions)
}

// intoCluster makes a folder's remembered files those of a node on this machine.
func (c *copier) intoCluster(set *records.Set) error {
	layout := layoutOf(set)
	remembered, err := parseRecords(layout.Notes[filesNote])
	if err != nil {
		return err
	}
	paths := make([]string, len(remembered))
	for i, r := range remembered {
		paths[i] = r.Path
	}
	contents := splitByFile(set.InFiles(), paths)
	for _, r := range remembered {
		layout.Files = append(layout.Files, r.inCluster(contents[r.Path]))
	}
	if err := liftForeignPauses(set, layout.Notes[foreignPausesNote]); err != nil {
		return err
	}
	delete(layout.Notes, filesNote)
	delete(layout.Notes, foreignPausesNote)
	if err := layout.IntoCluster(c.opts.Host); err != nil {
		return err
	}
	c.store(set, layout)
	return nil
}

// outOfCluster makes the files of a cluster's nodes a folder's remembered files.
func (c *copier) outOfCluster(set *records.Set, now time.Time) (err error) {
	layout := layoutOf(set)
	c.Paused, err = layout.OutOfCluster(c.opts.Host, c.opts.Boot)
	if err != nil {
		return err
	}
	var remembered []record
	for _, f := range layout.Files {
		var r record
		_ = json.Unmarshal([]byte(f.Note), &r) // a Go program's file may have any note, or none
		r.Path = f.Path
		remembered = append(remembered, r)
	}
	if len(remembered) > 0 {
		layout.Notes[filesNote] = formatRecords(remembered)
	}
	if len(c.Paused) > 0 {
		layout.Notes[foreignPausesNote] = pauseForeign(set, c.Paused, now)
	}
	c.store(set, layout)
	return nil
}

// pauseForeign pauses the jobs of some files, with their pending runs, and returns the note that tells of it.
func pauseForeign(set *records.Set, files []string, now time.Time) string {
	added := foreignPauses{Since: now, Replaced: map[job.Key]*core.Pause{}}
	defs := set.Definitions()
	foreign := map[job.Key]bool{}
	for _, j := range defs.Jobs {
		foreign[j.Key] = slices.Contains(files, j.Source.File)
	}
	for _, t := range defs.Triggers {
		if foreign[t.Job] {
			added.Replaced[t.Key] = set.Pause(t.Key)
			set.SetPause(t.Key, &core.Pause{Target: job.Target{Trigger: t.Key}, Since: now})
		}
	}
	note, _ := json.Marshal(added) // plain data always marshals
	return string(note)
}

func liftForeignPauses(set *records.Set, note string) error {
	var added foreignPauses
	if err := json.Unmarshal([]byte(cmp.Or(note, "{}")), &added); err != nil {
		return fmt.Errorf("read the pauses that an earlier copy added: %w", err)
	}
	for key, replaced := range added.Replaced {
		if pause := set.Pause(key); pause != nil && pause.Since.Equal(added.Since) {
			set.SetPause(key, replaced)
		}
	}
	return nil
}
