package store

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A keySwap moves a trigger to another key. The trigger that has that key, if
// there is one, gets the first one's.
type keySwap struct{ from, to job.Key }

// renumber has a file's or a program's unnamed triggers keep their progress and their pauses when
// one before them is added or deleted. They are numbered by position, as in "job"
// and "job-2", so each is moved to the key under which the change gives its timing.
// It returns a function that undoes this.
func (s *Store) renumber(rest []trigger.Trigger, now series.Instant) (undo func()) {
	var swaps []keySwap
	for len(rest) > 0 {
		n := 1 // a file gives the triggers of a job together
		for n < len(rest) && rest[n].Job == rest[0].Job {
			n++
		}
		if j := s.index.job(rest[0].Job.Canonical()); j != nil && n <= maxRenumbered {
			swaps = append(swaps, s.renumberJob(j, rest[:n], now)...)
		}
		rest = rest[n:]
	}
	return func() {
		for _, swap := range slices.Backward(swaps) {
			s.swapKeys(s.anyTrigger(swap.to), swap.from, now)
		}
	}
}

// numberedKey returns the key of a job's i-th trigger, from 0, if that has none of its own.
func numberedKey(owner job.Key, i int) job.Key {
	if i == 0 {
		return owner
	}
	return owner + "-" + job.Key(strconv.Itoa(i+1))
}

func isNumbered(key, owner job.Key) bool {
	suffix, ok := strings.CutPrefix(string(key), string(owner))
	number, numbered := strings.CutPrefix(suffix, "-")
	return ok && (suffix == "" || numbered && number != "" && strings.Trim(number, "0123456789") == "")
}

// maxRenumbered is the most triggers of one job that are matched with each other.
const maxRenumbered = 100

func (s *Store) renumberJob(j *jobEntry, defs []trigger.Trigger, now series.Instant) (swaps []keySwap) {
	for i := range defs {
		def, key := &defs[i], defs[i].Key.Canonical()
		movable := func(e *triggerEntry) bool {
			return e.job == j && e.isTrigger() && !e.def.IsStep() && e.def.Source.File == def.Source.File && isNumbered(e.key, j.key) && !e.isGivenIn(defs)
		}
		holder := s.anyTrigger(key)
		if def.Schedule == nil || !isNumbered(key, j.key) || holder != nil && !movable(holder) {
			continue
		}
		for _, e := range slices.Concat(slices.Collect(j.entries()), s.withdrawn.byJob[j]) {
			if movable(e) && def.SameTiming(e.def) {
				swaps = append(swaps, keySwap{e.key, key})
				s.swapKeys(e, key, now)
				break
			}
		}
	}
	return swaps
}

// isGivenIn reports whether defs has e's timing under e's key.
func (e *triggerEntry) isGivenIn(defs []trigger.Trigger) bool {
	for i := range defs {
		if defs[i].Key.Canonical() == e.key {
			return defs[i].Schedule != nil && defs[i].SameTiming(e.def)
		}
	}
	return false
}

// swapKeys gives e another key, and e's key to the trigger that has that one.
func (s *Store) swapKeys(e *triggerEntry, key job.Key, now series.Instant) {
	s.withdrawn.putBack(e.job, now)
	newKeys := map[*triggerEntry]job.Key{e: key}
	if other := s.index.trigger(key); other != nil {
		newKeys[other] = e.key
	}
	moved := slices.Collect(maps.Keys(newKeys))
	for _, parent := range moved {
		for child := range s.extraRuns.of(parent) {
			moved, newKeys[child] = append(moved, child), newKeys[parent]
		}
	}
	for _, m := range moved {
		s.extractTrigger(m)
	}
	for _, m := range moved {
		if m.isTrigger() {
			m.key = newKeys[m]
			m.write().Pause = m.read().Pause.copyFor(m.key)
		} else {
			m.extras.ExtraRun.Trigger = newKeys[m]
		}
		s.insertTrigger(m)
	}
	s.withdrawn.takeOut(e.job, now)
}
