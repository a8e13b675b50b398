package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/belfry-scheduler/belfry/bench/contender"
	"github.com/belfry-scheduler/belfry/bench/workload"
)

// orderVariable holds an order, in JSON, for a process that is to run one trial.
const orderVariable = "BELFRY_BENCH_ORDER"

// trialLimit ends a trial that hangs. Workloads give up on slow ones sooner.
const trialLimit = 5 * time.Minute

// An order says what a trial is to do.
type order struct {
	Workload, Contender    string
	Environment            contender.Environment
	Scale                  float64
	CPUProfile, MemProfile string
}

// An outcome is a result, or the reason why there is none.
type outcome struct {
	workload.Result
	// Excuse is set if the contender cannot do the workload, or is too slow.
	Excuse string
	// Failure is set if it went wrong.
	Failure string
}

// spawn runs a trial in a new process, with dir for its temporary files.
func spawn(ctx context.Context, o order, dir string, stderr io.Writer) (result outcome) {
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	self, err1 := os.Executable()
	text, err2 := json.Marshal(o)
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(os.Environ(), orderVariable+"="+string(text), "TMPDIR="+dir)
	// Through a pipe, so that the wait also covers a JVM that the trial leaves to exit.
	cmd.Stderr, cmd.WaitDelay = struct{ io.Writer }{stderr}, time.Minute
	out, err := cmd.Output()
	if err = errors.Join(err1, err2, err); err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		return outcome{Failure: err.Error()}
	}
	return result
}

// serveTrial runs the trial and exits, if this process was spawned for one.
func serveTrial() {
	text, ok := os.LookupEnv(orderVariable)
	if !ok {
		return
	}
	slog.SetLogLoggerLevel(slog.LevelWarn)
	var o order
	must(json.Unmarshal([]byte(text), &o))
	c := contender.All[slices.IndexFunc(contender.All, func(c contender.Contender) bool { return c.Name == o.Contender })]
	w := workload.All[slices.IndexFunc(workload.All, func(w workload.Workload) bool { return w.Name == o.Workload })]
	trial := workload.Trial{Contender: c, Environment: o.Environment, Scale: o.Scale, Profile: o.profile}

	var result outcome
	var err error
	switch result.Result, err = trial.Run(w); {
	case errors.Is(err, contender.ErrCannot):
		result.Excuse = contender.ErrCannot.Error()
	case errors.Is(err, workload.ErrTooSlow) && c.Name != contender.Belfry:
		result.Excuse = workload.ErrTooSlow.Error()
	case err != nil:
		result.Failure = err.Error()
	}
	must(json.NewEncoder(os.Stdout).Encode(result))
	os.Exit(0)
}

func (o order) profile() (stop func()) {
	if o.Contender != contender.Belfry {
		return func() {}
	}
	create := func(path string) io.Writer {
		file, err := os.Create(path) // closed by the exit
		must(err)
		return file
	}
	if o.CPUProfile != "" {
		must(pprof.StartCPUProfile(create(o.CPUProfile)))
	}
	return func() {
		pprof.StopCPUProfile()
		if o.MemProfile != "" {
			runtime.GC() // the profile is as of the last collection
			must(pprof.WriteHeapProfile(create(o.MemProfile)))
		}
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
