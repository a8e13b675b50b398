package store

import "github.com/belfry-scheduler/belfry/core/job"

// secretVariables lists the environment variables that any job has had as a secret.
// Every command inherits them, so each of its fires carries the list, to whichever
// node runs it. The list only grows: a removed job's variable is still set.
type secretVariables struct {
	names  []string // only appended to, since fires share it
	listed map[string]bool
}

func (v *secretVariables) add(def *job.Job) {
	for _, secret := range def.Secrets() {
		if secret.Env == "" || v.listed[secret.Env] {
			continue
		}
		if v.listed == nil {
			v.listed = map[string]bool{}
		}
		v.listed[secret.Env] = true
		v.names = append(v.names, secret.Env)
	}
}
