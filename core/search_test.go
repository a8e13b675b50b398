package core_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/belfry-scheduler/belfry/core"
	"github.com/belfry-scheduler/belfry/core/job"
	"github.com/belfry-scheduler/belfry/core/journal"
)

func TestSearchGoesOnInPagesAndPastGaps(t *testing.T) {
	const runs = 2500
	batch := journal.Batch{Outputs: map[job.RunID]*job.Output{}}
	for id := job.RunID(1); id <= runs; id++ {
		batch.Runs, batch.Outputs[id] = append(batch.Runs, job.Run{ID: id, Job: "a", Outcome: job.OK}), &job.Output{}
		fmt.Fprintln(batch.Outputs[id], "a needle")
	}
	fmt.Fprint(batch.Outputs[1], strings.Repeat("hay\n", 100_000), "a needle\n")
	fmt.Fprintln(batch.Outputs[runs], "\xff Οδός Straße")
	history := &journal.Memory{}
	if err := history.Commit(t.Context(), &batch); err != nil {
		t.Fatal(err)
	}
	s, err := core.Open(t.Context(), history, core.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Shutdown(t.Context()) //nolint:errcheck // it ran nothing

	var hits []core.Hit
	search, pages, partial := core.Search{Text: "needle"}, 0, 0
	for more := true; more; pages++ {
		found, err := s.Search(t.Context(), search)
		if err != nil {
			t.Fatal(err)
		}
		hits, partial = append(hits, found.Hits...), partial+found.Partial
		search.Runs.Before, more = found.Before, found.Before != 0
	}
	want := core.Hit{Run: 1, Job: "a", Offset: 400_009, Line: "a needle"}
	if len(hits) != runs+1 || pages != 3 || partial != 1 || hits[runs] != want {
		t.Errorf("%d hits in %d pages, with %d gaps, and the last is %+v", len(hits), pages, partial, hits[len(hits)-1])
	}

	found, err := s.Search(t.Context(), core.Search{Text: "ΟΔΌΣ STRAẞE", IgnoreCase: true})
	if err != nil || len(found.Hits) != 1 || found.Hits[0].Number != 2 {
		t.Errorf("in any case, it finds %+v, %v", found.Hits, err)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Search(cancelled, search); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search returns %v", err)
	}
}
