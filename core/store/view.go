package store

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// stride is how many entries a long piece of work visits before it lets others in.
const stride = 512

// A Yield is called at intervals during a long read, for the caller to let
// others use the store. An error ends the read.
type Yield func() error

// A pacer yields once in every stride calls of next.
type pacer struct {
	yield   Yield
	visited int
}

func (p *pacer) next() error {
	p.visited++
	if p.visited%stride != 0 {
		return nil
	}
	return p.yield()
}

// A View reads a store at one moment, and changes nothing that is saved.
type View struct {
	store *Store
	now   series.Instant
	yield Yield
	waits map[resource]*trigger.Wait // many rows share one
}

// View returns a view whose long reads call yield now and then.
func (s *Store) View(now series.Instant, yield Yield) *View {
	return &View{store: s, now: now, yield: yield}
}

// Now returns the view's moment.
func (v *View) Now() series.Instant { return v.now }

// Runs returns the runs that are going.
func (v *View) Runs() *Runs { return &v.store.Runs }

// A Query picks a stretch of the rows of a group that match a filter.
type Query struct {
	Group, Filter string
	Offset, Limit int
	// Follow, if it is among the rows, overrides Offset so as to be the FollowAt-th.
	Follow   job.Key
	FollowAt int
}

// Rows calls visit on the rows that q picks. It returns the offset of the first,
// and how many there are in all.
func (v *View) Rows(q Query, visit func(Row)) (offset, total int, err error) {
	s := v.store
	tree, err := s.Queue.filtered(q.Group, q.Filter, s.index.groups[q.Group], v.now, v.yield)
	if err != nil {
		return 0, 0, err
	}
	pending := s.Queue.pending.count
	if !v.isSortedAsFarAs(tree, q) {
		pending = 0
		if err := v.sortAsFarAs(tree, q); err != nil {
			return 0, 0, err
		}
	}
	if place, shown := v.rankOf(q.Follow, tree); shown {
		q.Offset = place - q.FollowAt
	}
	total = tree.Len() + pending
	items, offset := window(tree, q.Offset, q.Limit)
	pace := pacer{yield: v.yield}
	for _, it := range items {
		if it.entry.section != unlinked {
			visit(Row{v, it.entry})
		}
		if err := pace.next(); err != nil {
			return 0, 0, err
		}
	}
	return offset, total, nil
}

// rankOf returns where the row with that key is in tree, if it is there.
func (v *View) rankOf(key job.Key, tree *itemTree) (place int, shown bool) {
	e := v.entry(key.Canonical())
	if e == nil {
		return 0, false
	}
	it, shown := tree.Get(e.item())
	if !shown {
		return 0, false
	}
	return rank(tree, func(other item) bool { return before(other, it) }), true
}

// isSortedAsFarAs reports whether the rows that q reaches are in their places, as
// all pending inserts come after them. A look in a burst then costs its fires nothing.
func (v *View) isSortedAsFarAs(tree *itemTree, q Query) bool {
	s := v.store
	if tree != s.Queue.tree || len(s.pauses.lingering) > 0 {
		return false
	}
	first := q.Offset
	if v.entry(q.Follow.Canonical()) != nil {
		place, shown := v.rankOf(q.Follow, tree)
		if !shown {
			return false
		}
		first = max(place, place-q.FollowAt)
	}
	first = min(max(first, 0), tree.Len())
	next, ok := tree.GetAt(first + min(q.Limit, tree.Len()))
	return ok && next.at < s.Queue.pending.earliest
}

// sortAsFarAs puts the rows that q reaches in their places. A look at the head of
// the queue moves only the paused rows that are in its way, not their whole group.
func (v *View) sortAsFarAs(tree *itemTree, q Query) error {
	s := v.store
	if err := s.Queue.flushAll(v.yield); err != nil || len(s.pauses.lingering) == 0 {
		return err
	}
	reach := max(q.Offset, 0)
	if place, shown := v.rankOf(q.Follow, tree); shown {
		reach = place
	}
	followed := v.entry(q.Follow.Canonical())
	nearHead := reach < stride && q.Limit < stride && (followed == nil || !followed.paused())
	if nearHead {
		done := s.Queue.refileHead(tree, reach+q.Limit)
		if done {
			return nil
		}
	}
	if err := s.pauses.refileLingering(v.yield); err != nil {
		return err
	}
	return s.Queue.flushAll(v.yield)
}

// refileHead moves the paused entries out of the first n of tree, if that takes
// little work and leaves n in the first section. It reports whether it did.
func (q *Queue) refileHead(tree *itemTree, n int) bool {
	var paused []*triggerEntry
	tree.Scan(func(it item) bool {
		switch {
		case it.entry.section != scheduled:
			return false
		case it.entry.paused():
			paused = append(paused, it.entry)
		default:
			n--
		}
		return n > 0 && len(paused) < stride
	})
	if n > 0 {
		return false
	}
	for _, e := range paused {
		q.refile(e)
	}
	return true
}

// Row returns the row with that key or, given a job's key, the job's first row.
func (v *View) Row(key job.Key) (Row, error) {
	if e := v.entry(key.Canonical()); e != nil {
		return Row{v, e}, nil
	}
	j := v.store.index.job(key.Canonical())
	if j == nil {
		return Row{}, fmt.Errorf("trigger or job %q %w", key, ErrNotFound)
	}
	return Row{v, slices.MinFunc(slices.Collect(j.entries()), byKey)}, nil
}

// maxRowsOfJob is the most rows that [View.RowsOf] gives of one job.
const maxRowsOfJob = 16

// RowsOf calls visit on the rows of a job, if there is such a job.
func (v *View) RowsOf(key job.Key, visit func(Row)) {
	j := v.store.index.job(key.Canonical())
	if j == nil {
		return
	}
	if row := j.read().placeholder; row != nil {
		visit(Row{v, row})
	}
	for _, e := range slices.SortedFunc(firstN(j.entries(), maxRowsOfJob), byKey) {
		visit(Row{v, e})
	}
}

// entry returns the trigger with that key or else the placeholder of such a job, or nil.
func (v *View) entry(key job.Key) *triggerEntry {
	e, j := v.store.index.trigger(key), v.store.index.job(key)
	if e == nil && j != nil {
		return j.read().placeholder
	}
	return e
}

// Groups calls visit on a stretch of the groups. It returns the offset of the
// first, and how many there are in all.
func (v *View) Groups(offset, limit int, visit func(name string, rows int, pause *Pause)) (first, total int) {
	groups, first := window(v.store.index.listed, offset, limit)
	for _, g := range groups {
		visit(g.name, g.rows()-g.unlistedCount, g.pause)
	}
	return first, v.store.index.listed.Len()
}

// Find yields what a key could mean as people type it: "group/name", or a name in
// any group. Each match is a job's key and a trigger's, which is empty for a job alone.
func (v *View) Find(typed string) iter.Seq2[job.Key, job.Key] {
	x := &v.store.index
	keys := []job.Key{job.Key(typed).Canonical()}
	if !strings.Contains(typed, "/") {
		keys = keys[:0]
		for name := range x.groups {
			keys = append(keys, job.NewKey(name, typed))
		}
	}
	return func(yield func(jobKey, triggerKey job.Key) bool) {
		for _, key := range keys {
			e, more := x.trigger(key), true
			if e != nil {
				more = yield(e.job.key, key)
			} else if x.job(key) != nil {
				more = yield(key, "")
			}
			if !more {
				return
			}
		}
	}
}

// Usual returns the median time of a job's recent successes, or 0 if it has none.
func (v *View) Usual(key job.Key) time.Duration {
	j := v.store.index.job(key)
	if j == nil {
		return 0
	}
	return j.health.usual()
}

// Unfinished returns the job of a run that is queued or going, or else "", and whether it is queued.
func (v *View) Unfinished(id job.RunID) (owner job.Key, queued bool) {
	if e := v.store.queuedRun(id); e != nil {
		return e.job.key, true
	}
	if run := v.store.Runs.find(id); run != nil {
		return run.Job, false
	}
	return "", false
}

// Note returns the text that a [Change] stored under name.
func (v *View) Note(name string) string { return v.store.notes[name] }

// Export returns the schedule, in no order and without extra runs. A trigger's
// own pause shows as Paused.
func (v *View) Export() (defs Definitions, err error) {
	pace := pacer{yield: v.yield}
	defs.Jobs = slices.Grow(defs.Jobs, v.store.index.jobCount)
	defs.Triggers = slices.Grow(defs.Triggers, v.store.index.entryCount)
	for j := range v.store.index.jobs() {
		defs.Jobs = append(defs.Jobs, j.definition())
		for e := range j.entries() {
			if e.isTrigger() {
				def := e.definition()
				def.Paused = e.read().Pause != nil
				defs.Triggers = append(defs.Triggers, def)
			}
		}
		if err := pace.next(); err != nil {
			return Definitions{}, err
		}
	}
	for def := range v.store.calendars.definitions() {
		defs.Calendars = append(defs.Calendars, cloneCalendar(*def))
	}
	for _, def := range v.store.locks.defined {
		defs.Locks = append(defs.Locks, *def)
	}
	return defs, nil
}

// JobsWhere returns the jobs whose stored definition, which has no key, passes the test.
func (v *View) JobsWhere(test func(*job.Job) bool) (jobs []job.Job) {
	for j := range v.store.index.jobs() {
		if test(j.def) {
			jobs = append(jobs, j.definition())
		}
	}
	return jobs
}
