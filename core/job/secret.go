package job

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// A Secret says where a value is kept: in a variable of the scheduler's
// environment, or in a file. The value is read each time that it is used, and is
// never stored or shown. The zero Secret is none.
type Secret struct {
	Env string `json:"env,omitzero"`
	// File is absolute, or starts with "~/". Its final newline is not part of the value.
	File string `json:"file,omitzero"`
}

// IsZero reports whether s names nothing.
func (s Secret) IsZero() bool { return s == Secret{} }

// String returns the reference as a job file has it. It is safe to show.
func (s Secret) String() string {
	if s.File != "" {
		return fmt.Sprintf("{ file = %q }", s.File)
	}
	return fmt.Sprintf("{ env = %q }", s.Env)
}

// Validate reports why s cannot be read. It quotes nothing, since a common
// mistake is to put the value itself in place of its name.
func (s Secret) Validate() error {
	switch {
	case (s.Env == "") == (s.File == ""):
		return errors.New("a secret has either env or file")
	case s.File != "":
		return validatePath(s.File)
	case strings.ContainsFunc(s.Env, isNotInName):
		return errors.New("a secret's env is the bare name of a variable, such as API_TOKEN")
	}
	return nil
}

func isNotInName(r rune) bool {
	isAlphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !isAlphanumeric && !strings.ContainsRune("_.-", r)
}

// validatePath refuses a path whose meaning depends on where the scheduler was started.
func validatePath(path string) error {
	isRooted := filepath.IsAbs(path) || strings.HasPrefix(path, "~/")
	if !isRooted || !isText(path) || strings.ContainsRune(path, 0) {
		return errors.New("a file's path must be text that is absolute or starts with ~/")
	}
	return nil
}

// Secrets returns every reference that j holds, in no order.
func (j *Job) Secrets() []Secret {
	if j.Command == nil && j.Request == nil && len(j.Notify) == 0 && j.SecretPing.IsZero() {
		return nil
	}
	all := appendSecrets(j.Command.secrets(), j.SecretPing, nil)
	if j.Request != nil {
		all = appendSecrets(all, j.Request.SecretURL, j.Request.SecretHeaders)
	}
	for _, alert := range j.Notify {
		all = append(all, alert.Command.secrets()...)
		all = appendSecrets(all, alert.SecretURL, alert.SecretHeaders)
	}
	return all
}

func (c *Command) secrets() []Secret {
	if c == nil {
		return nil
	}
	return slices.Collect(maps.Values(c.SecretEnv))
}

func appendSecrets(all []Secret, url Secret, headers map[string]Secret) []Secret {
	if !url.IsZero() {
		all = append(all, url)
	}
	return slices.AppendSeq(all, maps.Values(headers))
}

// secretsProblem names a reference or an env file that cannot be read.
func (j *Job) secretsProblem() string {
	for _, secret := range j.Secrets() {
		if err := secret.Validate(); err != nil {
			return err.Error()
		}
	}
	if j.Command == nil {
		return ""
	}
	for _, path := range j.Command.EnvFiles {
		if err := validatePath(path); err != nil {
			return err.Error()
		}
	}
	return ""
}
