package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/trigger"
)

// A fileJob is a job as a test's file gives it.
type fileJob struct {
	key      job.Key
	retries  int
	triggers []trigger.Trigger
}

var drawFileJob = rapid.Custom(func(t *rapid.T) fileJob {
	keys := []job.Key{"a", "b", "c", "g/a", "g/b", "g/c", "g/d", "h/e"}
	j := fileJob{key: rapid.SampledFrom(keys).Draw(t, "key"), retries: rapid.IntRange(0, 1).Draw(t, "retries")}
	for i := range rapid.IntRange(0, 2).Draw(t, "triggers") {
		def := trigger.Trigger{Key: numberedKey(j.key, i), Job: j.key}
		switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); kind {
		case 0:
			def.After = []string{rapid.SampledFrom([]string{"a", "b", "g/a"}).Draw(t, "after")}
		case 1:
			def.Key, def.Schedule = "shared", trigger.Every(time.Hour)
		default:
			def.Schedule, def.Paused = trigger.Every(time.Duration(kind)*time.Hour), kind == 2
		}
		j.triggers = append(j.triggers, def)
	}
	return j
})

func fileChange(path string, jobs []fileJob) Change {
	change, line := Change{Files: []string{path}}, 0
	next := func() job.Source {
		line++
		return job.Source{File: path, Line: line}
	}
	for _, j := range jobs {
		change.Jobs = append(change.Jobs, job.Job{Key: j.key, Retries: j.retries, Source: next()})
		for _, def := range j.triggers {
			def.Source = next()
			change.Triggers = append(change.Triggers, def)
		}
	}
	return change
}

func (r *harness) compare(change Change) *Reload {
	reload, err := r.View(r.now, atOnce).Compare(&change)
	r.must(err)
	return reload
}

func (r *harness) finish(reload *Reload, change Change) error {
	err := r.ApplyReload(reload, change, r.now)
	for err == nil && reload.HasMoves() {
		r.MoveSome(reload)
	}
	return err
}

func (r *harness) reload(change Change) error { return r.finish(r.compare(change), change) }

func (r *harness) savedSchedule() string {
	r.save()
	maps.DeleteFunc(r.saved.JobProgress, func(_ job.Key, p *JobProgress) bool { return reflect.DeepEqual(p, new(JobProgress)) }) // as good as none
	text, err := json.Marshal([]any{r.saved.Jobs, r.saved.JobProgress, r.saved.Triggers, r.saved.Progress})
	r.must(err)
	return string(text)
}

func TestReloadComesToTheSameAsTheWholeChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain, compared := newHarness(t), newHarness(t)
		files := map[string][]fileJob{}
		for range 20 {
			path := rapid.SampledFrom([]string{"one", "one", "two"}).Draw(t, "file")
			jobs := slices.Clone(files[path])
			from := rapid.IntRange(0, len(jobs)).Draw(t, "from")
			to := min(len(jobs), from+rapid.IntRange(0, 1).Draw(t, "removed"))
			jobs = slices.Replace(jobs, from, to, rapid.SliceOfN(drawFileJob, 0, 1).Draw(t, "added")...)

			change := fileChange(path, jobs)
			wantErr, gotErr := plain.Apply(&change, plain.now), compared.reload(change)
			if (wantErr == nil) != (gotErr == nil) {
				t.Fatalf("got %v, want %v", gotErr, wantErr)
			}
			if got, want := compared.savedSchedule(), plain.savedSchedule(); got != want {
				t.Fatalf(" got %s\nwant %s", got, want)
			}
			if wantErr == nil {
				files[path] = jobs
			}
			compared.checkInvariants()
			plain.now, compared.now = plain.now.Add(time.Minute), compared.now.Add(time.Minute)
		}
	})
}

func hourlyJobs(n int) (jobs []fileJob) {
	for i := range n {
		key := job.Key(fmt.Sprint("job", i))
		jobs = append(jobs, fileJob{key: key, triggers: []trigger.Trigger{{Key: key, Job: key, Schedule: trigger.Every(time.Hour)}}})
	}
	return jobs
}

func TestReloadAppliesOnlyWhatIsEdited(t *testing.T) {
	r, jobs := newHarness(t), hourlyJobs(movesPerCommit)
	jobs[1].triggers = []trigger.Trigger{{Key: "job1", Job: "job1", After: []string{"job0"}}}
	r.must(r.reload(fileChange("f", jobs)))

	change := fileChange("f", slices.Insert(jobs, 0, fileJob{key: "new"}))
	reload := r.compare(change)
	if len(reload.jobs) != 1 || len(reload.triggers) != 0 {
		t.Errorf("it applies %d jobs and %d triggers", len(reload.jobs), len(reload.triggers))
	}
	r.must(r.finish(reload, change))
	r.restart()
	if line := r.index.trigger("job511").source().Line; line != 2*movesPerCommit+1 {
		t.Errorf("the last trigger is on line %d", line)
	}
}

func TestReloadThatAnotherHasOvertakenAppliesAll(t *testing.T) {
	r, jobs := newHarness(t), hourlyJobs(2)
	r.must(r.reload(fileChange("f", jobs)))
	overtaken := r.compare(fileChange("f", jobs))
	r.must(r.reload(fileChange("f", jobs[:1])))
	r.must(r.finish(overtaken, fileChange("f", jobs)))
	if r.index.job("job1") == nil {
		t.Error("the job that the last change gives is gone")
	}
}
