// Package shell runs commands as jobs.
//
// A command gets a session, and so a process group, of its own and no terminal.
// Its run ends when it exits: what it leaves in the background lives on, as
// under cron. A run that is cancelled ends only when every process of the
// session has. A command outlives the process that started it, and
// [Runner.Adopt] finds it again. No process is signalled unless it is known to be
// the run's. The secrets that a command is given are hidden in its output.
package shell

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/secret"
)

// markVariable lets the processes of a run be recognised by their environment.
const markVariable = "BELFRY_RUN_MARK"

// announceDelay is how long a command runs before its process is recorded. That saves
// a quick command a commit, and until then its mark finds it.
const announceDelay = 100 * time.Millisecond

// Options configure a [Runner].
type Options struct {
	// State identifies the scheduler's state, for instance by its path. It must
	// be the same after a restart. Commands see only a hash of it.
	State string
	// Logger hears of mail that cannot be sent and of commands that survived a
	// crash. Nil is [slog.Default].
	Logger *slog.Logger
}

// A Runner runs the commands of one scheduler. It is safe for concurrent use.
type Runner struct {
	state  string
	logger *slog.Logger

	sendmailPaths []string
	noSendmail    sync.Once
}

// New returns a Runner.
func New(opts Options) *Runner {
	return &Runner{
		state:         opts.State,
		logger:        cmp.Or(opts.Logger, slog.Default()),
		sendmailPaths: []string{"sendmail", "/usr/sbin/sendmail", "/usr/lib/sendmail"},
	}
}

// Run is the [job.Func] for jobs that have a [job.Command].
func (r *Runner) Run(ctx context.Context, x job.Execution) error {
	if x.Job.Command == nil {
		return errors.New("the job has no command")
	}
	command, secrets, err := secret.Command(ctx, x.Job.Command, Exec)
	if err != nil {
		return err
	}
	var (
		output io.Writer = x.Recorder
		toMail job.Output
	)
	if command.Mail != nil {
		output = io.MultiWriter(output, &toMail)
	}
	hiding := append(secrets, secret.InVariables(x.SecretVariables)...).Writer(output)
	p, err := start(ctx, command, r.variables(&x), hiding)
	if err != nil {
		return err
	}
	pid, recorder := p.cmd.Process.Pid, x.Recorder
	announcement := time.AfterFunc(announceDelay, func() {
		if id, ok := identify(pid); ok {
			recorder.Spawned(id.String())
		}
	})
	exit, err := p.wait(ctx)
	announcement.Stop()
	_ = hiding.Close() // the output takes all
	x.Exited(exit)
	if toMail.Total > 0 && (err != nil || !command.Mail.FailureOnly) {
		r.mail(ctx, &x, &toMail, err)
	}
	return err
}

// Exec runs a command that is not a job's, such as an alert's, with vars added to
// its environment.
func Exec(ctx context.Context, command *job.Command, vars map[string]string, output io.Writer) error {
	command, secrets, err := secret.Command(ctx, command, Exec)
	if err != nil {
		return err
	}
	hiding := secrets.Writer(output)
	defer hiding.Close()
	p, err := start(ctx, command, vars, hiding)
	if err != nil {
		return err
	}
	_, err = p.wait(ctx)
	return err
}

// variables returns what a run adds to its command's environment.
func (r *Runner) variables(x *job.Execution) map[string]string {
	vars := make(map[string]string, len(x.Data)+6)
	maps.Copy(vars, x.Data)
	maps.DeleteFunc(vars, func(name, _ string) bool { return strings.HasPrefix(name, "BELFRY_") })
	vars["BELFRY_JOB"] = x.Job.Key.String()
	vars["BELFRY_TRIGGER"] = x.Trigger.String()
	vars["BELFRY_RUN_ID"] = strconv.FormatInt(int64(x.ID), 10)
	vars["BELFRY_SCHEDULED_TIME"] = x.Scheduled.Format(time.RFC3339Nano)
	vars["BELFRY_ATTEMPT"] = strconv.Itoa(x.Attempt)
	if x.Flow != 0 {
		vars["BELFRY_FLOW"] = strconv.FormatInt(int64(x.Flow), 10)
	}
	vars[markVariable] = r.mark(x.ID, x.Scheduled)
	return vars
}

// mark tells a run from every other on the machine. The time is part of it
// because a state that is deleted and made again counts its runs from 1.
func (r *Runner) mark(id job.RunID, scheduled time.Time) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %s", id, scheduled.Unix(), r.state))
	return fmt.Sprintf("%x", sum[:12])
}
