// Package httpjob makes HTTP requests as jobs.
//
// A request is sent once, and any status but 2xx is a failure. Only so much of a
// response is read. The request's secrets appear in no error and no output, even
// if the server repeats them, and its headers follow no redirect to another origin.
package httpjob

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/human"
)

const (
	// maxBody is how much of a response is read, so that an endless one ends its run.
	maxBody      = 16 << 20
	maxRedirects = 10
)

// client gives each request a connection of its own. On one that it has used
// before, net/http sends a GET again if no answer comes, which would run a job twice.
var client = &http.Client{
	CheckRedirect: checkRedirect,
	Transport: func() http.RoundTripper {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.DisableKeepAlives = true
		return transport
	}(),
}

// Run is the [job.Func] for jobs that have a [job.Request].
func Run(ctx context.Context, x job.Execution) error {
	if x.Job.Request == nil {
		return errors.New("the job has no HTTP request")
	}
	return Do(ctx, x.Job.Request, x.Recorder)
}

// Do makes a request, and writes the response's status and body to output.
func Do(ctx context.Context, r *job.Request, output io.Writer) error {
	request, err := newRequest(ctx, r)
	if err != nil {
		return err
	}
	secrets := secretsOf(request)
	err = exchange(request, output, secrets)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err // without the URL: a webhook's very path is a secret
	}
	return errors.New(human.Clean(human.Redact(secrets.hide(err.Error()))))
}

func newRequest(ctx context.Context, r *job.Request) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), r.URL, strings.NewReader(r.Body))
	if _, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		return nil, errors.New("the URL is not valid")
	} else if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "belfry")
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, nil
}

func exchange(request *http.Request, output io.Writer, secrets secrets) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	fmt.Fprintln(output, status)
	err = copyBody(output, response.Body, secrets)
	if response.StatusCode/100 != 2 {
		return errors.New(status)
	}
	return err
}

// copyBody copies line by line, so that progress can be followed.
func copyBody(output io.Writer, body io.Reader, secrets secrets) error {
	limited := &io.LimitedReader{R: body, N: maxBody}
	lines := bufio.NewReader(limited)
	for {
		line, err := lines.ReadString('\n')
		fmt.Fprint(output, secrets.hide(line))
		switch {
		case err == nil:
			continue
		case !errors.Is(err, io.EOF):
			return fmt.Errorf("reading the response: %w", err)
		case limited.N == 0:
			fmt.Fprintf(output, "\n[stopped reading after %s]\n", human.Bytes(maxBody))
		}
		return nil
	}
}

// checkRedirect is stricter than net/http, which carries all but a few
// well-known headers anywhere, and the old URL too.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first, last := via[0], via[len(via)-1]
	switch {
	case len(via) > maxRedirects:
		return fmt.Errorf("more than %d redirects", maxRedirects)
	case next.Method != last.Method && next.Response.StatusCode == http.StatusMovedPermanently:
		return http.ErrUseLastResponse // the GET that follows would succeed, with nothing done
	}
	next.Header.Del("Referer")
	for _, hop := range append(via[1:len(via):len(via)], next) {
		if !sameOrigin(first.URL, hop.URL) {
			maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return !isPublic(name) })
		}
	}
	return nil
}

// sameOrigin also accepts a step up from http to https, on their default ports.
func sameOrigin(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}
