package job

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/belfry-scheduler/belfry/internal/redact"
)

// A Command is a program to run: a shell Line, or an argument vector in Args.
type Command struct {
	Line  string   `json:"line,omitzero"`
	Args  []string `json:"args,omitempty"`
	Shell string   `json:"shell,omitzero"` // reads Line; /bin/sh if empty
	Dir   string   `json:"dir,omitzero"`   // "~" is the home folder of the user who runs it
	Stdin string   `json:"stdin,omitzero"`
	User  string   `json:"user,omitzero"` // the command runs as this user or not at all

	// Env is added to the scheduler's environment or, with CleanEnv, to the
	// minimal one that cron provides.
	Env      map[string]string `json:"env,omitempty"`
	CleanEnv bool              `json:"clean_env,omitzero"`
	// EnvFiles are dotenv files whose variables lie under Env, and SecretEnv lies
	// over it. Both are read at each run, with the rights of User. A path is
	// absolute, or starts with "~/".
	EnvFiles  []string          `json:"env_files,omitempty"`
	SecretEnv map[string]Secret `json:"secret_env,omitempty"`

	// Mail, if set, has the command's output sent through sendmail.
	Mail *Mail `json:"mail,omitzero"`
}

// Mail says who is sent a command's output.
type Mail struct {
	To          string `json:"to,omitzero"` // the command's user if empty
	FailureOnly bool   `json:"failure_only,omitzero"`
}

// String returns the command line without the secrets that it visibly holds.
func (c *Command) String() string {
	if len(c.Args) > 0 {
		return redact.Args(c.Args)
	}
	return redact.Text(c.Line)
}

func (c *Command) clone() *Command {
	if c == nil {
		return nil
	}
	own := *c
	own.Args, own.Env = slices.Clone(c.Args), maps.Clone(c.Env)
	own.EnvFiles, own.SecretEnv = slices.Clone(c.EnvFiles), maps.Clone(c.SecretEnv)
	if c.Mail != nil {
		own.Mail = new(*c.Mail)
	}
	return &own
}

func (c *Command) problem() string {
	hasLine, hasArgs := strings.TrimSpace(c.Line) != "", len(c.Args) > 0 && c.Args[0] != ""
	switch {
	case hasLine && hasArgs:
		return "its command is both a shell line and an argument vector"
	case !hasLine && !hasArgs:
		return "its command is empty"
	}
	return ""
}

// A Request is an HTTP call to make. Any status but 2xx is a failure.
type Request struct {
	Method  string            `json:"method,omitzero"` // GET if empty
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitzero"`

	// SecretURL takes the place of URL, and SecretHeaders lie over Headers.
	SecretURL     Secret            `json:"secret_url,omitzero"`
	SecretHeaders map[string]Secret `json:"secret_headers,omitempty"`
}

// String returns the method and the URL without its secrets.
func (r *Request) String() string {
	address := redact.Text(r.URL)
	if !r.SecretURL.IsZero() {
		address = r.SecretURL.String()
	}
	return cmp.Or(r.Method, "GET") + " " + address
}

func (r *Request) clone() *Request {
	if r == nil {
		return nil
	}
	own := *r
	own.Headers, own.SecretHeaders = maps.Clone(r.Headers), maps.Clone(r.SecretHeaders)
	return &own
}

func (r *Request) problem() string {
	if !r.SecretURL.IsZero() {
		return ""
	}
	if u, err := url.Parse(r.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "its URL must be a full http:// or https:// address"
	}
	return ""
}

func (c *Command) isText() bool {
	return isText(c.Line, c.Shell, c.Dir, c.Stdin, c.User) && isText(c.Args...) && Data(c.Env).Validate() == nil
}

func (r *Request) isText() bool { return isText(r.URL, r.Body) && Data(r.Headers).Validate() == nil }
