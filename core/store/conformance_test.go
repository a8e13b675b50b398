package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/internal/dispatch"
	"github.com/belfry-scheduler/belfry/core/internal/series"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
	"github.com/belfry-scheduler/belfry/internal/testutil/jsonl"
)

// TestStoreConformance replays traces that were recorded from Quartz's RAMJobStore.
// A step is an operation, its result, the entries that it changed and the queue after it.
func TestStoreConformance(t *testing.T) {
	type trace struct {
		ID    int
		Base  time.Time
		Tags  []string
		Steps [][4]string
	}
	for _, trace := range jsonl.Read[trace](t, "testdata/store.jsonl") {
		t.Run(strconv.Itoa(trace.ID), func(t *testing.T) {
			p := player{harness: newHarness(t), base: series.InstantOf(trace.Base)}
			p.now = p.base.Add(-time.Hour)
			for i, want := range trace.Steps {
				before := p.states()
				got := [4]string{want[0], p.play(strings.Fields(want[0])), changes(before, p.states()), traceKeys(p.waiting())}
				if want[2] = sortWords(want[2]); got != want {
					t.Fatalf("step %d:\n got %q\nwant %q", i, got, want)
				}
				p.checkInvariants()
			}
		})
	}
}

type player struct {
	*harness
	base  series.Instant
	fires []*dispatch.Fire
}

var traceInstructions = map[string]job.Instruction{
	"NOOP": job.Proceed, "DELETE_TRIGGER": job.DeleteTrigger,
	"SET_TRIGGER_COMPLETE": job.CompleteTrigger, "SET_TRIGGER_ERROR": job.FailTrigger,
	"SET_ALL_JOB_TRIGGERS_COMPLETE": job.CompleteAllTriggers, "SET_ALL_JOB_TRIGGERS_ERROR": job.FailAllTriggers,
}

func (p *player) play(words []string) (result string) {
	op, args := words[0], words[1:]
	var key job.Key
	if len(args) > 0 {
		key = parseKey(args[0])
	}
	existing := Refuse
	if strings.HasPrefix(op, "put") {
		existing = Replace
	}
	switch op {
	case "addJob", "putJob":
		def := job.Job{Key: key, Concurrent: !slices.Contains(args, "exclusive"), Durable: slices.Contains(args, "durable")}
		return p.apply(Change{Definitions: Definitions{Jobs: []job.Job{def}}, Existing: existing}, "", "")
	case "addTrigger", "putTrigger":
		return p.apply(Change{Definitions: p.parseTrigger(args), Existing: existing}, "", "nojob")
	case "replaceTrigger":
		return p.apply(Change{RemoveTriggers: []job.Key{key}, Definitions: p.parseTrigger(args[1:])}, "true", "false")
	case "removeTrigger":
		return p.apply(Change{RemoveTriggers: []job.Key{key}}, "true", "false")
	case "removeJob":
		return p.apply(Change{RemoveJobs: []job.Key{key}}, "true", "false")
	case "resetError":
		p.ignoreUnknown(p.ResetError(key, p.now))
	case "acquire":
		if head := p.Queue.Head(p.now, p.base.Add(p.seconds(args[0]))); head != 0 {
			p.Queue.Acquire(p.now, head.Add(p.seconds(args[2])), p.number(args[1]))
		}
		return traceKeys(p.Queue.batch.entries)
	case "release":
		p.Queue.Release(p.now)
	case "fire":
		var started []string
		for _, fire := range p.Fire(p.now, anywhere, nil) {
			p.fires = append(p.fires, fire)
			started = append(started, fmt.Sprintf("%d:%s@%s", len(p.fires), traceKey(fire.Trigger), p.traceTime(fire.Scheduled)))
		}
		return strings.Join(started, " ")
	case "complete":
		p.end(p.fires[p.number(args[0])-1], job.OK, traceInstructions[args[1]])
		// In Quartz an error takes the place of a pause. Ours keeps both.
		p.resumeEach(func(e *triggerEntry) bool { return e.status == inError })
	default:
		p.playPause(op, key)
	}
	return ""
}

// playPause composes Quartz's broader resumes, and its pauseAll, from our independent pauses.
func (p *player) playPause(op string, key job.Key) {
	group := string(key)
	switch op {
	case "pauseTrigger":
		p.pause(job.Target{Trigger: key})
	case "pauseJob":
		p.pause(job.Target{Job: key})
	case "pauseTriggerGroup":
		p.pause(job.Target{Group: group})
	case "pauseJobGroup":
		p.pause(job.Target{JobGroup: group})
	case "pauseAll":
		for e := range p.index.entries() {
			p.pause(job.Target{Group: e.group.name})
		}
	case "resumeTrigger":
		p.resume(job.Target{Trigger: key})
	case "resumeJob":
		p.resume(job.Target{Job: key})
	case "resumeTriggerGroup":
		p.resume(job.Target{Group: group})
		p.resumeEach(func(e *triggerEntry) bool { return e.group.name == group && e.job.group.jobPause == nil })
	case "resumeJobGroup":
		p.resume(job.Target{JobGroup: group})
		p.resumeEach(func(e *triggerEntry) bool { return e.job.group.name == group })
	case "resumeAll":
		for name := range p.index.groups {
			p.resume(job.Target{Group: name})
			p.resume(job.Target{JobGroup: name})
		}
		p.resumeEach(func(*triggerEntry) bool { return true })
	default:
		p.t.Fatalf("unknown operation %q", op)
	}
}

func (p *player) pause(target job.Target) {
	_, err := p.Pause(target, 0, p.now)
	p.ignoreUnknown(err)
}

func (p *player) resume(target job.Target) {
	_, err := p.Resume(target, false, p.now)
	p.ignoreUnknown(err)
}

func (p *player) resumeEach(picks func(*triggerEntry) bool) {
	for e := range p.index.entries() {
		if picks(e) {
			p.resume(job.Target{Trigger: e.key})
		}
	}
}

func (p *player) ignoreUnknown(err error) {
	if !errors.Is(err, ErrNotFound) {
		p.must(err)
	}
}

func (p *player) apply(change Change, done, notFound string) string {
	switch err := p.Apply(&change, p.now); {
	case errors.Is(err, ErrExists):
		return "exists"
	case errors.Is(err, ErrNotFound):
		return notFound
	default:
		p.must(err)
		return done
	}
}

// parseTrigger reads "key job start interval repeat priority".
func (p *player) parseTrigger(spec []string) Definitions {
	def := trigger.Trigger{
		Key: parseKey(spec[0]), Job: parseKey(spec[1]), Start: p.base.Add(p.seconds(spec[2])).Time(),
		Schedule: trigger.Every(p.seconds(spec[3])), Times: p.number(spec[4]) + 1, Priority: new(p.number(spec[5])),
	}
	if p.seconds(spec[3]) == 0 {
		def.Schedule = trigger.At(def.Start)
	}
	return Definitions{Triggers: []trigger.Trigger{def}}
}

func (p *player) number(word string) int {
	n, err := strconv.Atoi(word)
	p.must(err)
	return n
}

func (p *player) seconds(word string) time.Duration {
	return time.Duration(p.number(word)) * time.Second
}

func (p *player) traceTime(t series.Instant) string { return fmt.Sprint(t.Sub(p.base).Seconds()) }

var traceStates = map[trigger.State]string{
	trigger.Waiting: "W", trigger.Acquired: "A", trigger.Blocked: "B", trigger.Paused: "P",
	trigger.PausedBlocked: "PB", trigger.Complete: "C", trigger.Error: "E",
}

func (p *player) states() map[string]string {
	states := map[string]string{}
	for j := range p.index.jobs() {
		states[traceKey(j.key)] = "+"
	}
	for e := range p.index.entries() {
		states[traceKey(e.key)] = traceStates[e.state()]
		if e.due != 0 {
			states[traceKey(e.key)] += "@" + p.traceTime(e.due)
		}
	}
	return states
}

func changes(before, after map[string]string) string {
	all, words := maps.Clone(before), ""
	maps.Copy(all, after)
	for key := range all {
		if before[key] != after[key] {
			words += " " + key + "=" + cmp.Or(after[key], "-")
		}
	}
	return sortWords(words)
}

func sortWords(text string) string {
	return strings.Join(slices.Sorted(strings.FieldsSeq(text)), " ")
}

func parseKey(word string) job.Key { return job.Key(strings.Replace(word, ".", "/", 1)) }

func traceKey(key job.Key) string { return strings.Replace(string(key), "/", ".", 1) }

func traceKeys(entries []*triggerEntry) string {
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = traceKey(e.key)
	}
	return strings.Join(keys, " ")
}
