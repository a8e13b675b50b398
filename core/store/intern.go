package store

import (
	"maps"
	"reflect"
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// maxInterned bounds how many definitions are remembered for others to share.
const maxInterned = 4096

// An interner lets jobs and triggers that differ only in their keys share
// one definition, which is most of their memory. It remembers the last one seen
// for each function and each schedule.
type interner struct {
	jobs     map[string]*job.Job
	triggers map[trigger.Schedule]*trigger.Trigger
	paths    map[string]string // which many definitions that are not alike have in common
}

func newInterner() interner {
	return interner{map[string]*job.Job{}, map[trigger.Schedule]*trigger.Trigger{}, map[string]string{}}
}

// bareJob returns def as it is stored, with no key.
func bareJob(def *job.Job) job.Job {
	bare := *def
	bare.Key = ""
	if bare.Command == nil && bare.Request == nil {
		bare.Func = def.FuncName()
	}
	return bare
}

// job returns an immutable definition like def, with no key.
func (in *interner) job(def *job.Job) *job.Job {
	name, bare := def.FuncName(), bareJob(def)
	if last := in.jobs[name]; last != nil && sameJob(last, &bare) {
		return last
	}
	own := bare.Clone()
	own.Source.File = in.path(own.Source.File)
	if own.Command != nil {
		own.Command.Dir = in.path(own.Command.Dir)
	}
	return remember(in.jobs, name, &own)
}

func (in *interner) path(path string) string {
	if shared, ok := in.paths[path]; ok {
		return shared
	}
	return remember(in.paths, path, path)
}

// trigger returns an immutable definition like def, with no keys and no line.
func (in *interner) trigger(def *trigger.Trigger) *trigger.Trigger {
	if last := in.triggers[def.Schedule]; last != nil && sameTrigger(last, def) {
		return last
	}
	own := cloneTrigger(*def)
	own.Key, own.Job, own.Source = "", "", job.Source{File: in.path(def.Source.File)}
	return remember(in.triggers, def.Schedule, &own)
}

func cloneTrigger(def trigger.Trigger) trigger.Trigger {
	def.Data, def.Priority, def.Delay = maps.Clone(def.Data), clone(def.Priority), clone(def.Delay)
	def.After = slices.Clone(def.After)
	return def
}

func cloneCalendar(def trigger.Calendar) trigger.Calendar {
	def.Dates, def.Monthdays, def.Weekdays = slices.Clone(def.Dates), slices.Clone(def.Monthdays), slices.Clone(def.Weekdays)
	def.Include, def.Makeup, def.Feeds = slices.Clone(def.Include), slices.Clone(def.Makeup), slices.Clone(def.Feeds)
	def.Between, def.Outside = clone(def.Between), clone(def.Outside)
	return def
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

func remember[K comparable, V any](cache map[K]V, key K, value V) V {
	if len(cache) >= maxInterned {
		clear(cache)
	}
	cache[key] = value
	return value
}

// sameJob compares all but the keys.
func sameJob(a, b *job.Job) bool {
	return a.Source == b.Source && a.Description == b.Description && a.Func == b.Func && a.Queue == b.Queue &&
		a.Concurrent == b.Concurrent && a.Durable == b.Durable && a.Recover == b.Recover &&
		a.Timeout == b.Timeout && a.Retries == b.Retries && a.Backoff == b.Backoff && a.Overdue == b.Overdue &&
		a.Ping == b.Ping && a.SecretPing == b.SecretPing &&
		sameData(a.Data, b.Data) && slices.Equal(a.Locks, b.Locks) &&
		(a.Command == b.Command || reflect.DeepEqual(a.Command, b.Command)) &&
		(a.Request == b.Request || reflect.DeepEqual(a.Request, b.Request)) &&
		(len(a.Notify)+len(b.Notify) == 0 || reflect.DeepEqual(a.Notify, b.Notify))
}

// sameTrigger compares all but the keys and the line.
func sameTrigger(a, b *trigger.Trigger) bool {
	return a.Source.File == b.Source.File && a.Description == b.Description && a.Calendar == b.Calendar &&
		a.Roll == b.Roll && a.Workday == b.Workday &&
		a.Jitter == b.Jitter && a.Misfire == b.Misfire && a.MisfireThreshold == b.MisfireThreshold &&
		a.Paused == b.Paused && a.EffectivePriority() == b.EffectivePriority() &&
		slices.Equal(a.After, b.After) && a.When == b.When && a.Wait == b.Wait &&
		sameData(a.Data, b.Data) && a.SameTiming(b)
}

func sameData(a, b job.Data) bool { return len(a)+len(b) == 0 || maps.Equal(a, b) }
