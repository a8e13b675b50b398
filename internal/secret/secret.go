// Package secret reads what a definition gives by reference: its secrets and its
// env files.
//
// Nothing is cached, so a secret that is replaced counts from the next run. No
// error quotes a value. Each reading comes with the texts that the caller must
// hide in whatever it then stores or shows.
package secret

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/lazy"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// Command returns c with its env files and its secrets read into Env. If c names
// a user, exec reads the files with that user's rights. C itself is not changed.
func Command(ctx context.Context, c *job.Command, exec Exec) (*job.Command, redact.Values, error) {
	if len(c.EnvFiles)+len(c.SecretEnv) == 0 {
		return c, nil, nil
	}
	r := reader{open: openerFor(ctx, c.User, exec)}
	env := map[string]string{}
	for _, path := range c.EnvFiles {
		vars, err := r.envFile(path)
		if err != nil {
			return nil, nil, fmt.Errorf("env_file %q: %w", path, err)
		}
		maps.Copy(env, vars)
	}
	maps.Copy(env, c.Env)
	for _, name := range slices.Sorted(maps.Keys(c.SecretEnv)) {
		value, err := r.secret(c.SecretEnv[name])
		if err != nil {
			return nil, nil, fmt.Errorf("secret %s for %s: %w", c.SecretEnv[name], name, err)
		}
		env[name] = value
	}
	plain := *c
	plain.Env, plain.SecretEnv, plain.EnvFiles = env, nil, nil
	return &plain, r.values(), nil
}

// Request returns request with its secrets read into URL and Headers. Request itself is not changed.
func Request(request *job.Request) (*job.Request, redact.Values, error) {
	if request.SecretURL.IsZero() && len(request.SecretHeaders) == 0 {
		return request, nil, nil
	}
	r := reader{open: readOwn}
	plain := *request
	plain.Headers, plain.SecretURL, plain.SecretHeaders = map[string]string{}, job.Secret{}, nil
	if !request.SecretURL.IsZero() {
		address, err := r.url(request.SecretURL)
		if err != nil {
			return nil, nil, fmt.Errorf("secret %s for the URL: %w", request.SecretURL, err)
		}
		plain.URL = address
	}
	maps.Copy(plain.Headers, request.Headers)
	for _, name := range slices.Sorted(maps.Keys(request.SecretHeaders)) {
		value, err := r.header(request.SecretHeaders[name])
		if err != nil {
			return nil, nil, fmt.Errorf("secret %s for %s: %w", request.SecretHeaders[name], name, err)
		}
		maps.DeleteFunc(plain.Headers, func(other, _ string) bool { return strings.EqualFold(other, name) })
		plain.Headers[name] = value
	}
	return &plain, r.values(), nil
}

// InVariables returns what to hide of the values that these variables have in the environment.
func InVariables(names []string) redact.Values {
	var r reader
	for _, name := range names {
		r.hide(os.Getenv(name))
	}
	return r.values()
}

// A reader reads references, and collects what is to be hidden.
type reader struct {
	open   opener
	hidden redact.Values
}

func (r *reader) hide(value string) { r.hidden = append(r.hidden, forms(value)...) }

func (r *reader) values() redact.Values {
	slices.Sort(r.hidden)
	return slices.DeleteFunc(slices.Compact(r.hidden), func(value string) bool { return value == "" })
}

func (r *reader) secret(ref job.Secret) (string, error) {
	value, err := r.lookUp(ref)
	switch {
	case err != nil:
		return "", err
	case value == "": // as when a template had nothing to fill in
		return "", errors.New("it is empty")
	case len(value) > maxValue:
		return "", fmt.Errorf("it is longer than %d KiB", maxValue>>10)
	}
	r.hide(value)
	return value, checkText(value)
}

var outerBlankLines = lazy.Regexp(`^([ \t]*\n)+|(\n[ \t]*)+$`)

func (r *reader) lookUp(ref job.Secret) (string, error) {
	if ref.File != "" {
		text, err := r.text(ref.File)
		return outerBlankLines().ReplaceAllString(text, ""), err
	}
	value, isSet := os.LookupEnv(ref.Env)
	if !isSet {
		return "", errors.New("it is not set in the scheduler's environment")
	}
	return value, nil
}

func (r *reader) url(ref job.Secret) (string, error) {
	value, err := r.secret(ref)
	if err != nil {
		return "", err
	}
	address := strings.TrimSpace(value)
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", errors.New("it is not a full http:// or https:// address")
	}
	r.hidden = append(r.hidden, u.Hostname()) // errors of the network quote it
	return address, nil
}

func (r *reader) header(ref job.Secret) (string, error) {
	value, err := r.secret(ref)
	if err != nil {
		return "", err
	}
	value = strings.TrimSpace(value)
	if !httpguts.ValidHeaderFieldValue(value) {
		return "", errors.New("a header's value must be one line")
	}
	_, token, _ := strings.Cut(value, " ") // as in "Bearer token"
	r.hide(token)
	return value, nil
}
