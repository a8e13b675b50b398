package host

import (
	"context"
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

// Register is [core.Scheduler.Register].
func (h *Host) Register(name string, fn job.Func) {
	h.funcs.Store(name, true)
	h.Scheduler.Register(name, fn)
}

// lacksFuncOf reports whether j calls a function that has not been registered.
func (h *Host) lacksFuncOf(j *job.Job) bool {
	_, registered := h.funcs.Load(j.FuncName())
	return !registered
}

// Unrunnable returns the jobs whose function is not registered. A cluster leaves those to other nodes.
func (h *Host) Unrunnable() []job.Job {
	if local, ok := h.Scheduler.(*core.Scheduler); ok {
		return local.JobsWhere(h.lacksFuncOf)
	}
	return nil
}

// openFiles loads the job files, and refuses a state with jobs that this program
// cannot run: it would use up their fires. A Go program has yet to register its functions.
func (h *Host) openFiles(ctx context.Context) error {
	if h.config.State.IsCluster() || h.config.Holder == GoProgram {
		return h.files.open(ctx, fileTarget(h.Scheduler))
	}
	// A file's jobs get a second look, as the load may remove them.
	foreign := h.Unrunnable()
	if slices.ContainsFunc(foreign, func(j job.Job) bool { return j.Source.File == "" }) {
		return h.cannotRun(foreign)
	}
	err := h.files.open(ctx, runnableOnly{h})
	if err != nil || len(foreign) == 0 {
		return err
	}
	foreign = h.Unrunnable()
	if len(foreign) > 0 {
		return h.cannotRun(foreign)
	}
	return nil
}

func (h *Host) cannotRun(jobs []job.Job) error {
	return fmt.Errorf("%s has %s that only a Go program can run (%w), so nothing was started: start that program, or use another --state; "+
		"'belfry ls' and 'belfry history' still show this one", h.config.State, plural.Count(len(jobs), "job"), missingFunc(&jobs[0]))
}

func missingFunc(j *job.Job) error {
	err := fmt.Errorf("job %s calls the Go function %q, which belfry does not have", j.Key, j.FuncName())
	if j.Source.File != "" {
		return fmt.Errorf("%s: %w", j.Source, err)
	}
	return err
}

// runnableOnly is a [Target] that refuses job files with a job that calls a Go function.
type runnableOnly struct{ *Host }

func (t runnableOnly) Apply(ctx context.Context, change core.Change) error {
	for i := range change.Jobs {
		if t.lacksFuncOf(&change.Jobs[i]) {
			return missingFunc(&change.Jobs[i])
		}
	}
	return t.Host.Apply(ctx, change)
}
