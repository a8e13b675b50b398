package core

import (
	"fmt"
	"slices"

	"github.com/belfry-scheduler/belfry/core/job"
)

// checkAccepted refuses a job that needs what only package service provides.
func (s *Scheduler) checkAccepted(jobs []job.Job) error {
	if s.acceptAll {
		return nil
	}
	for i := range jobs {
		if lack := s.lackFor(&jobs[i]); lack != "" {
			return fmt.Errorf("%w job %s: this scheduler %s; one from package service does", ErrInvalid, jobs[i].Key, lack)
		}
	}
	return nil
}

func (s *Scheduler) lackFor(j *job.Job) string {
	switch {
	case j.IsExternal() && !slices.Contains(s.pool.Nodes()[0].Funcs, j.FuncName()):
		return "runs no commands or HTTP requests"
	case len(j.Notify) > 0:
		return "sends no alerts"
	case j.HasPing():
		return "sends no pings"
	}
	return ""
}
