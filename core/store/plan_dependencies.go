package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/suggest"
)

// A dependency is a trigger that follows other jobs, as it will be after a change.
type dependency struct {
	key    job.Key
	def    *trigger.Trigger // with full keys in After
	source job.Source
}

// A dependencyPlan checks what a change does to the jobs that follow one another,
// and works out the roots of the steps. It visits only the jobs that the change
// touches and those downstream of them.
type dependencyPlan struct {
	store *Store
	// hasJob and keeps say whether a job will exist, and whether an entry stays as it is.
	hasJob func(job.Key) bool
	keeps  func(*triggerEntry) bool

	given    map[job.Key][]dependency // by job
	affected map[job.Key]visit
	path     []job.Key             // of the search for cycles
	roots    map[job.Key]job.Key   // of the affected steps, by trigger
	jobRoots map[job.Key][]job.Key // the same by job
}

type visit uint8

const (
	unvisited visit = iota + 1
	onPath
	visited
)

// planDependencies resolves the names in each After, and returns the steps' roots.
func (p *plan) planDependencies(change *Change, plans []triggerPlan) (roots map[job.Key]job.Key, err error) {
	follows := func(def trigger.Trigger) bool { return len(def.After) > 0 }
	if len(p.store.dependencies.followers) == 0 && !slices.ContainsFunc(change.Triggers, follows) {
		return nil, nil
	}
	return new(*p).checkDependencies(change, plans) // a copy, so that the usual plan stays on the stack
}

func (p *plan) checkDependencies(change *Change, plans []triggerPlan) (roots map[job.Key]job.Key, err error) {
	given, touched, err := p.givenDependencies(change, plans)
	if err != nil || len(touched) == 0 {
		return nil, err
	}
	d := dependencyPlan{
		store: p.store, hasJob: p.hasJob, given: given,
		keeps:    func(e *triggerEntry) bool { return !p.takesAway(e) && !p.triggers.has(e.key) },
		affected: map[job.Key]visit{}, roots: map[job.Key]job.Key{}, jobRoots: map[job.Key][]job.Key{},
	}
	jobs := d.downstreamOf(touched)
	for _, key := range jobs {
		if err := d.visit(key); err != nil {
			return nil, err
		}
	}
	return d.roots, d.checkSizes(jobs)
}

// givenDependencies returns the change's own dependencies by job, and the jobs whose dependencies or existence it alters.
func (p *plan) givenDependencies(change *Change, plans []triggerPlan) (given map[job.Key][]dependency, touched []job.Key, err error) {
	names := jobNames{plan: p}
	for i := range plans {
		planned := &plans[i]
		if planned.old != nil && len(planned.old.def.After) > 0 {
			touched = append(touched, planned.old.job.key)
		}
		if len(change.Triggers[i].After) == 0 {
			continue
		}
		def := new(change.Triggers[i])
		def.After, err = names.resolve(def.After, planned.job)
		if err != nil {
			return nil, nil, at(def.Source, fmt.Errorf("trigger %s: %w", planned.key, err))
		}
		if given == nil {
			given = map[job.Key][]dependency{}
		}
		planned.resolved = def
		given[planned.job] = append(given[planned.job], dependency{planned.key, def, def.Source})
		touched = append(touched, planned.job)
	}
	for _, entries := range [...]*smallSet[*triggerEntry]{&p.removedTriggers, &p.withdrawnTriggers} {
		for e := range entries.all() {
			touched = append(touched, e.job.key)
		}
	}
	for _, jobs := range [...]*smallSet[*jobEntry]{&p.removedJobs, &p.withdrawnJobs} {
		for j := range jobs.all() {
			touched = append(touched, j.key)
		}
	}
	return given, touched, nil
}

// downstreamOf marks as affected the jobs and all that follow them, and returns those.
func (d *dependencyPlan) downstreamOf(jobs []job.Key) (all []job.Key) {
	add := func(key job.Key) {
		if d.affected[key] == 0 {
			d.affected[key] = unvisited
			all = append(all, key)
		}
	}
	for _, key := range jobs {
		add(key)
	}
	for i := 0; i < len(all); i++ { //nolint:intrange // it grows on the way
		for e := range d.store.dependencies.followers[all[i]].all {
			add(e.job.key)
		}
	}
	return all
}

func (d *dependencyPlan) dependenciesOf(key job.Key) []dependency {
	dependencies := slices.Clip(d.given[key])
	if j := d.store.index.job(key); j != nil {
		for e := range j.entries() {
			if len(e.def.After) > 0 && d.keeps(e) {
				dependencies = append(dependencies, dependency{e.key, e.def, e.source()})
			}
		}
	}
	return dependencies
}

// visit checks a job's dependencies, after those of the affected jobs upstream of it.
func (d *dependencyPlan) visit(key job.Key) error {
	if d.affected[key] != unvisited {
		return nil
	}
	d.affected[key] = onPath
	d.path = append(d.path, key)
	for _, dep := range d.dependenciesOf(key) {
		for upstream := range upstreams(dep.def) {
			if !d.hasJob(upstream) {
				return at(dep.source, fmt.Errorf("job %s %w: %s runs after it", upstream, ErrInUse, dep.key))
			}
			if d.affected[upstream] == onPath {
				return at(dep.source, d.cycleThrough(upstream))
			}
			if err := d.visit(upstream); err != nil {
				return err
			}
		}
		if err := d.findRoot(key, dep); err != nil {
			return at(dep.source, fmt.Errorf("%w trigger %s: %w", job.ErrInvalid, dep.key, err))
		}
	}
	d.affected[key] = visited
	d.path = d.path[:len(d.path)-1]
	return nil
}

// maxCycleShown is how many jobs of a cycle an error names.
const maxCycleShown = 20

func (d *dependencyPlan) cycleThrough(key job.Key) error {
	cycle := d.path[slices.Index(d.path, key):]
	var names []string
	for _, member := range cycle[:min(len(cycle), maxCycleShown)] {
		names = append(names, member.String())
	}
	if len(cycle) > maxCycleShown {
		names = append(names, "…")
	}
	return fmt.Errorf("%w cycle: %s after %s", job.ErrInvalid, strings.Join(names, " after "), key)
}

// findRoot notes the root of a dependency that is a step.
func (d *dependencyPlan) findRoot(key job.Key, dep dependency) error {
	if !dep.def.IsStep() {
		return nil
	}
	var root job.Key
	for upstream := range upstreams(dep.def) {
		roots := d.rootsOf(upstream)
		switch {
		case len(roots) > 1:
			return fmt.Errorf("%s has several triggers that are steps, so it is not clear which to follow", upstream)
		case root != "" && roots[0] != root:
			return fmt.Errorf("the jobs that it follows have different roots, %s and %s: give it a schedule, and it waits for both", root, roots[0])
		}
		root = roots[0]
	}
	d.roots[dep.key] = root
	d.jobRoots[key] = append(d.jobRoots[key], root)
	return nil
}

// rootsOf returns the root of each step of a job that has been visited or is not
// affected, or else the job itself.
func (d *dependencyPlan) rootsOf(key job.Key) []job.Key {
	roots := d.jobRoots[key]
	if d.affected[key] == 0 {
		for _, dep := range d.dependenciesOf(key) {
			if dep.def.IsStep() {
				roots = append(roots, d.store.index.trigger(dep.key).extras.Root)
			}
		}
	}
	if len(roots) == 0 {
		return []job.Key{key}
	}
	return roots
}

// checkSizes refuses a flow of too many steps.
func (d *dependencyPlan) checkSizes(affected []job.Key) error {
	growth := map[job.Key]int{}
	for _, key := range affected {
		if j := d.store.index.job(key); j != nil {
			for e := range j.entries() {
				growth[e.read().Root]--
			}
		}
	}
	for _, key := range affected {
		for i, root := range d.jobRoots[key] {
			growth[root]++
			if d.store.dependencies.steps[root].len()+growth[root] > trigger.MaxSteps {
				err := fmt.Errorf("%w flow of %s: it has more than %d steps", job.ErrInvalid, root, trigger.MaxSteps)
				return at(d.dependenciesOf(key)[i].source, err)
			}
		}
	}
	return nil
}

// jobNames finds the jobs that the names in an After mean, as they will be after a change.
type jobNames struct {
	plan   *plan
	byName multimap[string, job.Key] // nil until a name is in neither of the usual groups
}

// resolve returns the names as full keys, each once.
func (n *jobNames) resolve(names []string, follower job.Key) (keys []string, err error) {
	var seen smallSet[job.Key]
	for _, name := range names {
		key, err := n.find(name, follower)
		if err != nil {
			return nil, err
		}
		_, twice := seen.add(key)
		if !twice {
			keys = append(keys, key.String())
		}
	}
	return keys, nil
}

// find looks for a bare name in the follower's group, then in the default group, and then in any.
func (n *jobNames) find(name string, follower job.Key) (job.Key, error) {
	key, neighbour := job.Key(name).Canonical(), job.NewKey(follower.Group(), name)
	bare := !strings.Contains(name, "/")
	switch {
	case bare && neighbour != follower && n.plan.hasJob(neighbour):
		return neighbour, nil
	case n.plan.hasJob(key) && (key != follower || !bare):
		return key, nil
	}
	others := slices.DeleteFunc(slices.SortedFunc(n.all()[name].all, job.Key.Compare), func(other job.Key) bool { return other == follower })
	switch {
	case len(others) == 1:
		return others[0], nil
	case len(others) > 1:
		return "", fmt.Errorf("%w after: %q could be %s or %s", job.ErrInvalid, name, others[0], others[1])
	case bare && neighbour == follower:
		return follower, nil
	}
	advice := suggest.DidYouMean(key.Name(), slices.Sorted(maps.Keys(n.byName)))
	return "", fmt.Errorf("after: job %q %w%s", name, ErrNotFound, advice)
}

func (n *jobNames) all() multimap[string, job.Key] {
	if n.byName != nil {
		return n.byName
	}
	n.byName = multimap[string, job.Key]{}
	for key := range n.plan.jobs.all() {
		n.byName.add(key.Name(), key)
	}
	for j := range n.plan.store.index.jobs() {
		if n.plan.hasJob(j.key) {
			n.byName.add(j.key.Name(), j.key)
		}
	}
	return n.byName
}
