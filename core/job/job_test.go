package job_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry-scheduler/belfry/core/job"
)

func TestKeySpellings(t *testing.T) {
	for key, want := range map[job.Key]string{
		"x":                   "x DEFAULT x DEFAULT/x",
		"DEFAULT/x":           "x DEFAULT x DEFAULT/x",
		job.NewKey("", "x"):   "x DEFAULT x DEFAULT/x",
		job.NewKey("g", "备份"): "g/备份 g 备份 g/备份",
	} {
		if got := fmt.Sprintln(string(key.Canonical()), key.Group(), key.Name(), key); got != want+"\n" {
			t.Errorf("%q gives %q, want %q", string(key), got, want)
		}
	}
}

func TestKeysSortWithTheDefaultGroupFirst(t *testing.T) {
	want := []job.Key{"T", "z", "A/z", "a/b", "a/c", "a-/a"}
	got := slices.Clone(want)
	slices.Reverse(got)
	if slices.SortFunc(got, job.Key.Compare); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestInvalidJobsNameTheCause(t *testing.T) {
	for cause, j := range map[string]job.Job{
		"name is empty":      {Key: "DEFAULT/"},
		"group is empty":     {Key: "/x"},
		"one slash":          {Key: "DEFAULT/a/b"},
		"control character":  {Key: "x\x1b[2J"},
		"not UTF-8":          {Key: "\xff"},
		"longer than 512":    {Key: job.Key(strings.Repeat("x", 513))},
		"cannot be negative": {Key: "x", Retries: -1},
		"command is empty":   {Key: "x", Command: &job.Command{Line: " "}},
		"both a shell line":  {Key: "x", Command: &job.Command{Line: "a", Args: []string{"b"}}},
		"both a command":     {Key: "x", Command: &job.Command{Line: "a"}, Request: &job.Request{}},
		"full http://":       {Key: "x", Request: &job.Request{URL: "ftp://me:hunter2@host"}},
	} {
		err := j.Validate()
		if text := fmt.Sprint(err); !errors.Is(err, job.ErrInvalid) || !strings.Contains(text, cause) || strings.ContainsAny(text, "\x1b@") {
			t.Errorf("got %q, want it to say %q", text, cause)
		}
	}
}

func TestRetryDelay(t *testing.T) {
	for _, c := range []struct {
		backoff time.Duration
		attempt int
		want    time.Duration
	}{{0, 1, 10 * time.Second}, {time.Second, 4, 8 * time.Second}, {time.Second, 1 << 30, time.Hour}, {3 * time.Hour, 5, 3 * time.Hour}} {
		if got := (&job.Job{Backoff: c.backoff}).RetryDelay(c.attempt); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestSummaryHoldsNoSecret(t *testing.T) {
	for _, j := range []job.Job{
		{Command: &job.Command{Line: "pg_dump postgres://me:hunter2@db/shop", Env: map[string]string{"A": "hunter2"}}},
		{Request: &job.Request{URL: "https://me:hunter2@db/shop", Headers: map[string]string{"A": "hunter2"}}},
	} {
		if summary := j.Summary(); strings.Contains(summary, "hunter2") || !strings.Contains(summary, "db/shop") {
			t.Errorf("got %q", summary)
		}
	}
}

func TestOutputKeepsItsHeadAndTail(t *testing.T) {
	for _, size := range []int{0, 10, job.OutputHead, job.OutputHead + job.OutputTail, 3 << 20} {
		written := make([]byte, size)
		for i := range written {
			written[i] = byte(i % 251)
		}
		var output job.Output
		for piece := range slices.Chunk(written, 7001) {
			if n, err := output.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		kept := 0
		for offset := int64(0); offset < output.Total; {
			chunk := output.From(offset)
			if !bytes.Equal(chunk.Data, written[offset+chunk.Skipped:chunk.Next]) {
				t.Fatalf("%d bytes: wrong data from %d", size, offset)
			}
			offset, kept = chunk.Next, kept+len(chunk.Data)
		}
		if kept != min(size, job.OutputHead+job.OutputTail) {
			t.Errorf("%d of %d bytes are kept", kept, size)
		}
	}
}
