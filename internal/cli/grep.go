package cli

import (
	"context"
	"time"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
	"github.com/belfry-scheduler/belfry/internal/plural"
)

type hitJSON struct {
	Run     job.RunID  `json:"run"`
	Job     job.Key    `json:"job"`
	Started *time.Time `json:"started"`
	Line    *int       `json:"line"` // null after a gap
	Text    string     `json:"text"`
}

// grep prints the lines that a search finds, and fails if there are none, as grep does.
func (a *app) grep(ctx context.Context, v core.Viewer, search core.Search) error {
	table, clock := a.out.table(), clockAt(time.Now())
	var hits, searched, partial int
	for {
		found, err := v.Search(ctx, search)
		if err != nil {
			return err
		}
		for _, hit := range found.Hits {
			if !a.json {
				table.add(idCell(hit.Run), quiet(clock.Time(hit.Started)), plain(string(hit.Job)), plain(plainText(hit.Line)))
			} else if err := a.out.object(hitJSON{hit.Run, hit.Job, timeOrNull(hit.Started), orNull(hit.Number), hit.Line}); err != nil {
				return err
			}
		}
		table.print()
		if err := a.out.Flush(); err != nil {
			return err
		}
		hits, searched, partial = hits+len(found.Hits), searched+found.Searched, partial+found.Partial
		if found.Before == 0 {
			break
		}
		search.Runs.Before = found.Before
	}
	if partial > 0 {
		a.say("warning: of the output of %s, only the start and the end are kept and were searched.", plural.Count(partial, "run"))
	}
	if hits == 0 {
		a.say("It is not in the output of %s.", plural.Count(searched, "run"))
		return &exitError{code: exitFailure}
	}
	return nil
}

// narrowSearch limits q to the run or the key in args, if there is one.
func narrowSearch(ctx context.Context, v core.Viewer, q *journal.Query, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if id, ok := parseRunID(args[0]); ok {
		q.ID = id
		_, err := runByID(ctx, v, id)
		return err
	}
	return narrowToKey(ctx, v, q, args[0])
}
