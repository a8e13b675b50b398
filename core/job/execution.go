package job

import (
	"context"
	"io"
	"time"
)

// A Func does a job's work. It should return soon after ctx is done, which
// happens on a timeout, a kill, or a shutdown that does not wait. An error or a
// panic makes the run a failure.
type Func func(ctx context.Context, x Execution) error

// An Execution is one run as its function sees it.
type Execution struct {
	ID      RunID
	Job     Job
	Trigger Key
	Origin  Origin // [Recovery] if an earlier run of this fire was interrupted
	Flow    RunID  // the number of its flow, or 0
	Attempt int    // from 1

	Scheduled time.Time // the slot that this run stands for
	Started   time.Time
	Previous  time.Time // the trigger's fire before this one, if any
	Next      time.Time // the trigger's fire after this one, if any

	// Data is the job's data, overlaid by what earlier runs kept, by the
	// trigger's data and by that of a manual run. A step has the data of its root's
	// fire beneath all that. It is the run's own copy.
	Data Data
	// SecretVariables names, for a command, the environment variables that any job
	// has as a [Secret]. It inherits them all, so all are masked in its output.
	SecretVariables []string

	Recorder
}

// A Recorder takes what a run has to say. Its methods are safe for concurrent
// use, and do nothing once the run's function has returned.
type Recorder interface {
	// Writer takes the run's output, of which the head and the tail are kept.
	io.Writer
	// Keep stores a value that later runs of the job find in their Data. An empty
	// value forgets the key, and one that is not UTF-8 fails the run.
	Keep(key, value string)
	// Then says what is to happen once the run ends.
	Then(Instruction)
	// Spawned notes what the run started outside this process; see [Run.Process].
	Spawned(process string)
	// Exited notes how the run's command ended.
	Exited(Exit)
}

// An Instruction is what a run asks of the scheduler when it ends.
type Instruction uint8

// The instructions. Any but Proceed also cancels the retry of a failed run.
const (
	Proceed             Instruction = iota // nothing; the default
	ReExecute                              // run again as the next attempt: at once, and with a growing wait if that is repeated
	DeleteTrigger                          // remove the trigger that fired
	CompleteTrigger                        // never fire that trigger again
	FailTrigger                            // put that trigger in error until it is reset
	CompleteAllTriggers                    // CompleteTrigger, for every trigger of the job
	FailAllTriggers                        // FailTrigger, for every trigger of the job
)
