package draft

import (
	"errors"
	"strings"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
)

// hidden is what human.Redact puts in a secret's place.
const hidden = "xxxxx"

// startCommand shows what a job does, and locks what one line cannot faithfully hold.
func (d *Draft) startCommand(status *core.Status, j *job.Job) {
	d.Start[Command] = human.Clean(j.Summary())
	switch {
	case j.Request != nil:
		d.Locked[Command] = "it is an HTTP request"
	case j.Command == nil:
		d.Start[Command], d.Funcs = j.FuncName(), registered(status)
	case j.Command.Line == "":
		d.Locked[Command] = "it is an argument vector, not a shell line"
	case human.Clean(j.Command.Line) != j.Command.Line:
		d.Locked[Command] = "it holds line breaks or tabs"
	}
}

func (d *Draft) readCommand(j *job.Job, text string) error {
	switch {
	case text == "":
		return ErrEmpty
	case d.Funcs != nil:
		j.Func = text
		return oneOf("function", text, d.Funcs)
	}
	var command job.Command
	if j.Command != nil {
		command = *j.Command
	}
	if command.String() != command.Line && strings.Contains(text, hidden) {
		return errors.New(hidden + " stands for a secret: type the secret again")
	}
	command.Line, j.Command = text, &command
	return nil
}
