package host

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/plural"
	"github.com/belfry-scheduler/belfry/internal/printable"
)

// report tells what came of the attempt. Ended is what the files that have gone, or were left out, had defined.
func (a *loadAttempt) report(ended map[string]*core.Definitions, leftOut []string) {
	s := a.set
	for _, u := range a.applied {
		if !u.file.gone {
			s.reportSuccess(u)
		}
	}
	for _, failure := range a.failures {
		s.reportFailure(failure.file, failure.err)
	}
	defined := sync.OnceValue(a.definedJobs)
	countStopped := func(jobs []job.Job) (n int) { // the others have moved to another file
		for i := range jobs {
			if !defined()[jobs[i].Key] {
				n++
			}
		}
		return n
	}
	for _, u := range a.applied {
		if u.file.gone {
			s.reportEnd("file removed", u.file.Path, countStopped(ended[u.file.Path].Jobs))
		}
	}
	for _, path := range slices.Sorted(slices.Values(leftOut)) {
		stopped := countStopped(ended[path].Jobs)
		s.reportEnd("file left out", path, stopped)
		if stopped > 0 {
			s.leftOut = append(s.leftOut, fmt.Sprintf("%s was left out: %s stopped", printable.Line(path), plural.Count(stopped, "job")))
		}
	}
}

func (a *loadAttempt) definedJobs() map[job.Key]bool {
	defined := map[job.Key]bool{}
	for _, f := range a.wholeWith(nil) {
		for i := range f.Jobs {
			defined[f.Jobs[i].Key.Canonical()] = true
		}
	}
	return defined
}

func (s *fileSet) reportEnd(message, path string, stopped int) {
	if stopped == 0 {
		s.logger.Info(message, FileKey, path)
		return
	}
	s.logger.Warn(message+", so its jobs stop", FileKey, path, "jobs", stopped)
}

func noticeID(path string) string { return "file " + path }

func (s *fileSet) reportSuccess(u update) {
	f, message := u.file, "file reloaded"
	if !f.watched.loaded {
		message = "file loaded"
	}
	s.logger.Info(message, FileKey, f.Path, "jobs", len(u.content.Jobs), "triggers", len(u.content.Triggers))
	for _, warning := range u.content.Warnings {
		s.logger.Warn("warning in a file", "warning", warning.String())
	}
	s.clearFailure(f)
	f.watched.loaded = true
	f.watched.follow(f.record)
	s.writes.add(f.paths())
}

func (s *fileSet) clearFailure(f *file) {
	if f.failure != "" {
		s.target.SetNotice(noticeID(f.Path), "")
	}
	f.failure = ""
}

// reportFailure says once why a file does not load, and keeps a notice up until it does.
func (s *fileSet) reportFailure(f *file, err error) {
	if f.failure == err.Error() {
		return
	}
	f.failure = err.Error()
	event, outcome := "file not reloaded", "; its last good schedule goes on"
	if !f.known {
		event, outcome = "file not loaded", "; its jobs do not run"
	}
	lines := strings.Split(f.failure, "\n")
	for _, line := range lines {
		s.logger.Error(event+outcome, FileKey, f.Path, "error", line)
	}
	notice := lines[0]
	if !strings.Contains(notice, f.Path) {
		notice = f.Path + ": " + notice
	}
	if len(lines) > 1 {
		notice += fmt.Sprintf(" (and %s)", plural.Count(len(lines)-1, "more error"))
	}
	s.target.SetNotice(noticeID(f.Path), printable.Line(notice)+outcome)
}
