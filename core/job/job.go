// Package job describes what a scheduler runs and what came of it: keys, jobs,
// executions and runs. It holds plain data and does no work.
package job

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

// The names under which the functions for a [Command] and a [Request] are registered.
const (
	ShellFunc = "shell"
	HTTPFunc  = "http"
)

// A Job is what to do. Triggers say when.
type Job struct {
	Key         Key    `json:"key"`
	Description string `json:"description,omitzero"`

	// Func names the registered function to run. If Func, Command and Request
	// are all unset, it is the function registered under the job's name.
	Func    string   `json:"func,omitzero"`
	Command *Command `json:"command,omitzero"`
	Request *Request `json:"request,omitzero"`

	// Data is handed to every run, under the data of the trigger that fired.
	Data Data `json:"data,omitempty"`

	// Concurrent lets runs of the job overlap.
	Concurrent bool `json:"concurrent,omitzero"`
	// Locks names what a run must hold, all of it or none, from when it starts
	// until it ends. Each has one slot, unless a [Lock] says otherwise.
	Locks []string `json:"locks,omitempty"`
	// Durable keeps the job when its last trigger goes.
	Durable bool `json:"durable,omitzero"`
	// Recover runs the job again after a crash or shutdown interrupted it.
	Recover bool `json:"recover,omitzero"`

	// Timeout cancels a run that takes longer. Zero is no limit.
	Timeout time.Duration `json:"timeout,omitzero"`
	// Retries is how many more attempts follow a failure or a timeout.
	Retries int `json:"retries,omitzero"`
	// Backoff is the wait before the first retry; see [Job.RetryDelay].
	Backoff time.Duration `json:"backoff,omitzero"`
	// Overdue is how long the job may go without a success. If it is zero, the
	// job is overdue once one run has blocked two fires.
	Overdue time.Duration `json:"overdue,omitzero"`
	// Notify lists who hears of trouble.
	Notify []Alert `json:"notify,omitempty"`
	// Ping is a URL that hears of each run's start and result, as healthchecks.io
	// expects. On a root it covers the flow. SecretPing takes its place.
	Ping       string `json:"ping,omitzero"`
	SecretPing Secret `json:"secret_ping,omitzero"`

	// Queue pins the job to the cluster nodes that serve that queue.
	Queue string `json:"queue,omitzero"`
	// Source is set when a file owns the job.
	Source Source `json:"source,omitzero"`
}

// Clone returns a copy of j that shares nothing with it.
func (j *Job) Clone() Job {
	c := *j
	c.Data, c.Command, c.Notify = maps.Clone(j.Data), j.Command.clone(), slices.Clone(j.Notify)
	c.Request, c.Locks = j.Request.clone(), slices.Clone(j.Locks)
	for i, alert := range c.Notify {
		c.Notify[i] = alert.clone()
	}
	return c
}

// FuncName returns the name of the registered function that runs j.
func (j *Job) FuncName() string {
	switch {
	case j.Func != "":
		return j.Func
	case j.Command != nil:
		return ShellFunc
	case j.Request != nil:
		return HTTPFunc
	}
	return j.Key.Name()
}

// IsExternal reports whether j's work is a command or an HTTP request, and not a Go function.
func (j *Job) IsExternal() bool { return j.Func == "" && (j.Command != nil || j.Request != nil) }

// Summary says in one line what the job does. It is safe to show: it holds no
// environment, header or URL password.
func (j *Job) Summary() string {
	switch {
	case j.Command != nil:
		return j.Command.String()
	case j.Request != nil:
		return j.Request.String()
	}
	return "func " + j.FuncName()
}

// Validate reports the first thing wrong with j.
func (j *Job) Validate() error {
	if err := j.Key.Validate(); err != nil {
		return err
	}
	if cause := cmp.Or(j.problem(), locksProblem(j.Locks), j.alertsProblem(), j.secretsProblem()); cause != "" {
		return fmt.Errorf("%w job %s: %s", ErrInvalid, j.Key, cause)
	}
	return j.Data.Validate()
}

func (j *Job) problem() string {
	switch {
	case j.Timeout < 0 || j.Backoff < 0 || j.Overdue < 0 || j.Retries < 0:
		return "timeout, retries, backoff and overdue cannot be negative"
	case j.Command != nil && j.Request != nil:
		return "it has both a command and an HTTP request"
	case j.Command != nil && !j.Command.isText(), j.Request != nil && !j.Request.isText():
		return "its command or request is not UTF-8 text"
	case j.Command != nil:
		return j.Command.problem()
	case j.Request != nil:
		return j.Request.problem()
	}
	return ""
}

// A Source is the place in a file where something is defined. The zero Source
// means that it was added by hand or by a program.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line,omitzero"`
}

// String returns "file:line".
func (s Source) String() string {
	if s.Line == 0 {
		return s.File
	}
	return s.File + ":" + strconv.Itoa(s.Line)
}
