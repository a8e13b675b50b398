package store

import (
	"iter"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
)

// An activeRun is a fire from when it is fired until it is completed. Each is
// used again for later fires, so that firing allocates nothing.
type activeRun struct {
	dispatch.Fire
	job          *jobEntry     // nil while it is not in use
	entry        *triggerEntry // nil if the trigger was gone when the run was adopted
	older, newer *activeRun    // the job's other runs
	started      bool          // it is committed, and was handed to a worker
	killed       bool          // someone has asked for it to stop
	orphaned     bool          // its job was removed: one that has the key now is another
}

// Runs are the runs that are going. A run blocks its job, and holds its locks, until it ends.
type Runs struct {
	all    []*activeRun // by [dispatch.Fire.Index]
	unused []*activeRun
	// removedJobs still have a run, which a new job with the same key must not overlap.
	removedJobs map[job.Key]*jobEntry

	capacity capacity
	secrets  secretVariables

	queue    *Queue
	locks    *locks
	requests requests
}

func newRuns(q *Queue, l *locks, r requests) Runs {
	return Runs{removedJobs: map[job.Key]*jobEntry{}, queue: q, locks: l, requests: r}
}

// Count returns how many fires are running.
func (r *Runs) Count() int { return len(r.all) - len(r.unused) }

// All yields the fires that are running.
func (r *Runs) All() iter.Seq[*dispatch.Fire] {
	return func(yield func(*dispatch.Fire) bool) {
		for run := range r.active() {
			if !yield(&run.Fire) {
				return
			}
		}
	}
}

// Longest returns the n fires that workers have had longest, and how many they have in all.
func (r *Runs) Longest(n int) (fires []*dispatch.Fire, total int) {
	return oldest(func(yield func(*dispatch.Fire) bool) {
		for run := range r.active() {
			if run.started && !yield(&run.Fire) {
				return
			}
		}
	}, n)
}

// Killed returns the runs that have been killed, and have yet to end.
func (r *Runs) Killed() (ids []job.RunID) {
	for run := range r.active() {
		if run.killed {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

// NoteKill audits the kill of a run, unless it had been killed already.
func (s *Store) NoteKill(key job.Key, id job.RunID, now series.Instant) {
	if run := s.Runs.find(id); run != nil {
		if run.killed {
			return
		}
		run.killed = true
	}
	s.Audit.Record(Killed, runSubject(key, id), now)
}

func (r *Runs) active() iter.Seq[*activeRun] {
	return func(yield func(*activeRun) bool) {
		left := r.Count()
		for _, run := range r.all {
			if run.job == nil {
				continue
			}
			left--
			if !yield(run) || left == 0 {
				return
			}
		}
	}
}

// find returns nil if no run with that ID is going.
func (r *Runs) find(id job.RunID) *activeRun {
	for run := range r.active() {
		if run.ID == id {
			return run
		}
	}
	return nil
}

func (r *Runs) of(fire *dispatch.Fire) *activeRun { return r.all[fire.Index] }

// begin counts a new run of j, and of e unless that is nil.
func (r *Runs) begin(fire *dispatch.Fire, j *jobEntry, e *triggerEntry) *activeRun {
	if len(r.unused) == 0 {
		r.unused = append(r.unused, &activeRun{Fire: dispatch.Fire{Index: len(r.all)}})
		r.all = append(r.all, r.unused[0])
	}
	run := r.unused[len(r.unused)-1]
	r.unused = r.unused[:len(r.unused)-1]
	fire.Index = run.Index
	run.Fire = *fire
	r.locks.take(&run.Fire)
	r.requests.add(fire.Request, 1)
	if fire.Definition.IsExternal() {
		r.capacity.used++
	}
	if fire.Definition.Command != nil {
		run.SecretVariables = r.secrets.names
	}

	run.job, run.entry, run.older = j, e, j.newest
	run.started, run.killed, run.orphaned = false, false, !j.indexed()
	if j.newest != nil {
		j.newest.newer = run
	}
	j.newest = run
	if e != nil {
		e.running++
	}
	return run
}

// end undoes begin, and frees the job. The fire stays readable until the next begins.
func (r *Runs) end(run *activeRun, now series.Instant) {
	j := run.job
	if run.newer != nil {
		run.newer.older = run.older
	} else {
		j.newest = run.older
	}
	if run.older != nil {
		run.older.newer = run.newer
	}
	j.ensureHealth().lastEnd = now
	if run.entry != nil {
		run.entry.running--
	}
	run.job, run.entry, run.older, run.newer = nil, nil, nil, nil
	r.unused = append(r.unused, run)

	if !j.indexed() && !j.isRunning() {
		delete(r.removedJobs, j.key)
	}
	r.requests.add(run.Request, -1)
	r.locks.release(&run.Fire)
	if run.Definition.IsExternal() {
		r.capacity.used--
		r.queue.wake(&r.capacity)
	}
	r.queue.release(idleJob{j})
}

// orphan takes note that j is removed.
func (r *Runs) orphan(j *jobEntry) {
	if !j.isRunning() {
		return
	}
	r.removedJobs[j.key] = j
	for run := j.newest; run != nil; run = run.older {
		run.orphaned = true
	}
}

// newJob returns an entry for a job that is not in the index. It is blocked by
// any runs that a removed job of the same key still has.
func (r *Runs) newJob(key job.Key) *jobEntry {
	j := r.removedJobs[key]
	if j == nil {
		return &jobEntry{key: key}
	}
	delete(r.removedJobs, key)
	j.extras, j.health = nil, nil
	return j
}

// releaseMemory lets go of what a burst has left in use.
func (r *Runs) releaseMemory() {
	if r.Count() == 0 {
		r.all, r.unused = nil, nil
	}
}
