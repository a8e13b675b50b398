package httpjob

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/internal/printable"
	"github.com/belfry-scheduler/belfry/internal/redact"
)

// maxAnswer is how many bytes of an answer's body are read.
const maxAnswer = 16 << 10

// An Answer is a response, with the start of its body and none of its request's secrets there.
type Answer struct {
	Code   int
	Status string // as in "HTTP 404 Not Found"
	Header http.Header
	Body   string
}

// Ask is [Do] for a caller that judges the status itself. It also hides the values in hidden.
func Ask(ctx context.Context, r *job.Request, hidden redact.Values) (Answer, error) {
	request, secrets, err := prepare(ctx, r)
	if err != nil {
		return Answer{}, err
	}
	secrets = append(secrets, hidden...)
	response, err := client.Do(request)
	if err != nil && response != nil { // a redirect that is not to be followed
		return Answer{Code: response.StatusCode, Status: explain(err, request, secrets).Error()}, nil
	}
	if err != nil {
		return Answer{}, explain(err, request, secrets)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswer)) // the status stands without it
	return Answer{response.StatusCode, statusLine(response.StatusCode), response.Header, secrets.Hide(string(body))}, nil
}

// explain returns why a request failed, safe to show.
func explain(err error, request *http.Request, secrets redact.Values) error {
	ctx := request.Context()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.New(printable.Line(redact.Text(secrets.Hide(withoutURL(err, request.URL)))))
}
