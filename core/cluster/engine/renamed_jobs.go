package engine

import (
	"encoding/json"

	"github.com/belfry-scheduler/belfry/core/job"
)

// renamedJobs returns the jobs that a newer version of a file has dropped, and
// whose work it does under a new key, at whatever times. Left in the schedule,
// they would do it twice until the last old node is updated.
func renamedJobs(older, newer parsedVersion) map[job.Key]bool {
	before, after := older.actions(), newer.actions()
	added := map[string]bool{}
	for key, action := range after {
		if before[key] == "" {
			added[action] = true
		}
	}
	renamed := map[job.Key]bool{}
	for key, action := range before {
		if after[key] == "" && added[action] {
			renamed[key] = true
		}
	}
	return renamed
}

// actions returns, by key, a digest of what each job runs and where. It leaves out
// the file's folder, and settings such as the environment, the data and the headers.
func (v parsedVersion) actions() map[job.Key]string {
	actions := map[job.Key]string{}
	for _, j := range v.Jobs {
		action := job.Job{Func: j.FuncName(), Queue: j.Queue}
		if j.Command != nil {
			action.Command = &job.Command{Line: j.Command.Line, Args: j.Command.Args}
		}
		if j.Request != nil {
			action.Request = &job.Request{Method: j.Request.Method, URL: j.Request.URL}
		}
		text, _ := json.Marshal(action) // it was read from JSON
		actions[v.key(j.Key)] = digest(v.withoutFolder(text))
	}
	return actions
}
