package core

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

// One call of [Scheduler.Search] ends with the run that takes it to any of these.
const (
	searchRuns  = 2000
	searchBytes = 32 << 20
	searchHits  = 1000
)

const (
	maxSearchText = 1000
	// maxSearchBatch is how many runs' output is read at once.
	maxSearchBatch = 64
	// hitMargin is how many bytes of a long line a hit keeps on each side of the match.
	hitMargin = 500
)

// A Search looks for text in the output that is kept of many runs.
type Search struct {
	// Runs picks the runs. Its limit is not used.
	Runs journal.Query `json:"runs"`
	// Text is literal, and on one line.
	Text       string `json:"text"`
	IgnoreCase bool   `json:"ignore_case,omitzero"`
}

// Found is a page of a search's results.
type Found struct {
	Hits []Hit `json:"hits,omitempty"` // the newest run first, and its lines in order
	// Before goes into [Search.Runs] for the next page. It is 0 after the last.
	Before job.RunID `json:"before,omitzero"`
	// Searched counts the runs that were read, and Partial those of them whose output has a gap.
	Searched int `json:"searched"`
	Partial  int `json:"partial,omitzero"`
}

// A Hit is a line of output that holds the text.
type Hit struct {
	Run     job.RunID `json:"run"`
	Job     job.Key   `json:"job"`
	Started time.Time `json:"started"`
	Offset  int64     `json:"offset"`          // of the line, for [Scheduler.Output]
	Number  int       `json:"number,omitzero"` // of the line, from 1; 0 after a gap
	// Line is valid UTF-8, and may hold control characters. A long one is cut around the match, with ellipses.
	Line string `json:"line"`
}

// Search returns a page of the lines that hold a text. Each page takes bounded
// work, so one may have no hits and not be the last.
func (s *Scheduler) Search(ctx context.Context, search Search) (Found, error) {
	m, err := search.matcher()
	if err != nil {
		return Found{}, err
	}
	search.Runs.HasOutput, search.Runs.Limit = true, searchRuns
	runs, err := s.History(ctx, search.Runs)
	if err != nil {
		return Found{}, err
	}
	var found Found
	read := 0
	err = s.eachOutput(ctx, runs, func(run *job.Run, parts []job.Chunk) bool {
		for _, part := range parts {
			read += len(part.Data)
			found.Hits = m.appendHits(found.Hits, run, part)
		}
		found.Searched++
		if len(parts) > 1 {
			found.Partial++
		}
		if found.Searched == searchRuns || read >= searchBytes || len(found.Hits) >= searchHits {
			found.Before = run.ID
		}
		return found.Before == 0
	})
	return found, err
}

// eachOutput calls visit with the output of each run in turn, while that returns true.
// Its batches start small and grow, so that little is read in vain.
func (s *Scheduler) eachOutput(ctx context.Context, runs []job.Run, visit func(*job.Run, []job.Chunk) bool) error {
	j, err := s.loop.Journal(ctx)
	if err != nil {
		return err
	}
	for size := 1; len(runs) > 0 && ctx.Err() == nil; size = min(2*size, maxSearchBatch) {
		ids := make([]job.RunID, min(size, len(runs)))
		for i := range ids {
			ids[i] = runs[i].ID
		}
		stored, err := j.Outputs(ctx, ids...)
		if err != nil {
			return err
		}
		for i, id := range ids {
			parts, err := s.keptOutput(ctx, &runs[i], stored[id])
			if err != nil || !visit(&runs[i], parts) {
				return err
			}
		}
		runs = runs[len(ids):]
	}
	return ctx.Err()
}

// keptOutput returns what can be read of a run's output, in one chunk for each
// stretch between gaps. It gives up on a run that writes faster than it reads.
func (s *Scheduler) keptOutput(ctx context.Context, run *job.Run, stored *job.Output) ([]job.Chunk, error) {
	if stored == nil { // it has been pruned meanwhile
		return nil, nil
	}
	from := func(offset int64) (job.Chunk, error) { return stored.From(offset), nil }
	if run.Outcome == job.Running {
		from = func(offset int64) (job.Chunk, error) { return s.Output(ctx, run.ID, offset) }
	}
	parts := []job.Chunk{{}}
	for read := 0; read < searchBytes; {
		last := &parts[len(parts)-1]
		chunk, err := from(last.Next)
		if err != nil || len(chunk.Data) == 0 {
			return parts, err
		}
		read += len(chunk.Data)
		if chunk.Skipped > 0 {
			parts = append(parts, chunk)
		} else {
			last.Data, last.Next = append(last.Data, chunk.Data...), chunk.Next
		}
	}
	return append(parts, job.Chunk{}), nil // what was not read counts as a gap
}

// A matcher finds the lines that hold a search's text.
type matcher struct {
	pattern *regexp.Regexp
	// mayMatch rules out most output as a whole, many times faster than the pattern.
	mayMatch func(data []byte) bool
}

func (search *Search) matcher() (m matcher, err error) {
	text := []byte(search.Text)
	if len(text) == 0 || len(text) > maxSearchText || bytes.ContainsRune(text, '\n') || !utf8.Valid(text) {
		return m, fmt.Errorf("%w search: it takes one line of text, of 1 to %d bytes", ErrInvalid, maxSearchText)
	}
	expression := regexp.QuoteMeta(search.Text)
	m.mayMatch = func(data []byte) bool { return bytes.Contains(data, text) }
	if search.IgnoreCase {
		expression, text = "(?i)"+expression, foldCase(text)
		m.mayMatch = func(data []byte) bool { return bytes.Contains(foldCase(data), text) }
	}
	m.pattern, err = regexp.Compile(expression)
	return m, err
}

// foldCase goes through both cases, since a letter may have two forms in one, as σ and ς.
func foldCase(text []byte) []byte { return bytes.ToLower(bytes.ToUpper(text)) }

func (m matcher) appendHits(hits []Hit, run *job.Run, part job.Chunk) []Hit {
	if !m.mayMatch(part.Data) {
		return hits
	}
	offset := part.Next - int64(len(part.Data))
	number := 0
	for line := range bytes.Lines(part.Data) {
		if part.Skipped == 0 {
			number++
		}
		if match := m.pattern.FindIndex(line); match != nil {
			hits = append(hits, Hit{run.ID, run.Job, run.Started, offset, number, around(line, match[0], match[1])})
		}
		offset += int64(len(line))
	}
	return hits
}

// around returns a line without its end, or of a long one the part around a match.
func around(line []byte, from, to int) string {
	line = bytes.TrimRight(line, "\r\n")
	start, end := max(0, from-hitMargin), min(len(line), to+hitMargin)
	text := strings.ToValidUTF8(string(line[min(start, end):end]), "\uFFFD")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}
