package crontab

import (
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lazy"
)

func isSystemPath(folder, path string) bool {
	return folder == "/etc/cron.d" || folder == "/etc" && filepath.Base(path) == "crontab"
}

var userName = lazy.Regexp(`^[\w][\w.@-]*\$?$`)

// checkUser makes sure that a user column is neither missing nor run as a command.
func (r *reader) checkUser(line int, c *job.Command) {
	if !r.system {
		r.checkNoUser(line, c)
		return
	}
	if !userName().MatchString(c.User) {
		r.Errorf(line, "the user is missing: in a system crontab, one comes between the schedule and the command")
	} else if r.Options.Lint && r.account(c.User) == absent {
		r.Warnf(line, "there is no user %q on this machine, so the entry cannot run here", c.User)
	}
}

// neverPrograms are taken for users even if this machine has no such account.
var neverPrograms = []string{"root", "www-data", "nobody"}

// checkNoUser looks for a user where the command should start. Some words are both a
// user and a program, such as sync, mail and postgres, and some are neither here but
// may be either on the machine that the crontab is for.
func (r *reader) checkNoUser(line int, c *job.Command) {
	const message = "%q looks like the user column of a system crontab; add --system, or give a program of that name its full path"
	first, rest := cutField(c.Line)
	path := c.Env["PATH"]
	if rest == "" || strings.Contains(first, "/") {
		return
	}
	if slices.Contains(neverPrograms, first) {
		r.Errorf(line, message, first)
		return
	}
	if r.program(first, path) != absent || !userName().MatchString(first) {
		return
	}
	second, _ := cutField(rest)
	isPath := strings.HasPrefix(second, "/")
	switch {
	case r.account(first) == present:
		if isPath || setupCommands[second] || r.program(second, path) == present {
			r.Errorf(line, message, first)
		}
	case isKnownCommand(first):
	case startsCommand(rest):
		r.Errorf(line, message, first)
	case isPath && r.Options.Lint:
		r.Warnf(line, "there is no such program on this machine, and "+message, first)
	}
}

// commandPath matches the absolute path of a program in a bin folder.
var commandPath = lazy.Regexp(`^/(?:.*/)?s?bin/[^/]+$`)

// startsCommand reports whether text is a command of its own, rather than arguments.
func startsCommand(text string) bool {
	word, rest := cutField(text)
	if strings.HasPrefix(word, "/") {
		return scriptTypes[filepath.Ext(word)] || commandPath().MatchString(word)
	}
	takesCommand := isKnownCommand(word) && word != "exec" && word != "test" // as in "docker exec" and "npm test"
	return word == "[" || word == "cd" || takesCommand && strings.IndexAny(rest, "/-") == 0
}

// program searches the crontab's PATH and cron's, as well as ours.
func (r *reader) program(name, path string) presence {
	return r.programs.find(name+" "+path, func() bool {
		return slices.ContainsFunc(append(filepath.SplitList(path), "", "/usr/bin", "/bin", "/usr/sbin", "/sbin"), func(dir string) bool {
			_, err := exec.LookPath(filepath.Join(dir, name))
			return err == nil
		})
	})
}

func (r *reader) account(name string) presence {
	return r.accounts.find(name, func() bool {
		_, err := user.Lookup(name)
		return err == nil
	})
}

// A lookupCache remembers which users, or programs, this machine has.
type lookupCache map[string]presence

type presence int

const (
	unchecked presence = iota
	present
	absent
)

// maxLookups bounds the time that a huge crontab spends asking the system.
const maxLookups = 200

func (known lookupCache) find(name string, exists func() bool) presence {
	if known[name] == unchecked && len(known) < maxLookups {
		known[name] = absent
		if exists() {
			known[name] = present
		}
	}
	return known[name]
}
